import type { Decision } from '../../cases/decision-store.js';
import { isOvertaken } from '../../cases/decisions.js';
import { type Action, actionsFor, basisOf, reportedFor, reversible } from '../../cases/rulings.js';
import { formatMinor, minorIn } from '../../domain/money.js';
import { askedOf } from '../../domain/outcomes/amount-mismatch.js';
import { movedOf, type Transfer } from '../../domain/transfer/transfer.js';
import { warningsAbout } from '../warnings.js';
import { minorInWords, rulingInWords } from '../words.js';
import { ApprovalForm } from './approval.js';
import { Ago } from './bits.js';
import { Field, FoldedForm, Form, Hidden, Reason, Tick } from './form.js';
import { Card } from './layout.js';
import { useMayAct, useVisit } from './visit.js';

const TITLES: Record<Action, string> = {
  paid: 'Mark as paid',
  failed: 'Mark as failed',
  reversed: 'Mark as reversed',
  corrected: 'Correct the amount',
  release: 'Release and send',
};

/** The amount that the provider reported if it can be booked in this currency, and otherwise the amount requested. */
function likelyPaid(transfer: Transfer): bigint {
  const reported = reportedFor(transfer);
  return (reported && minorIn(transfer.currency, reported)) || askedOf(transfer);
}

function Terms({ action, transfer }: { action: Action; transfer: Transfer }) {
  const { currency, reversed } = transfer;
  const inWords = (minor: bigint) => minorInWords(minor, currency);
  const amount = (label: string, minor: bigint | false) => (
    <Field
      name="amount"
      kind="amount"
      label={`${label} (${currency})`}
      value={minor ? formatMinor(minor, currency) : undefined}
      required
    />
  );
  switch (action) {
    case 'paid':
      return (
        <>
          {amount('Amount that moved', likelyPaid(transfer))}
          {!transfer.provisional && <Field name="receipt" label="Receipt, if you have it" />}
        </>
      );
    case 'failed':
      return (
        <Tick
          name="confirmed"
          label="The provider confirms that no money moved. Tell the app that it is safe to try again."
        />
      );
    case 'reversed':
      return (
        <>
          <p class="muted">For money that went back. If the provider reports it later, it still counts once.</p>
          {reversed > 0n && (
            <p class="notice warn">
              {inWords(reversed)} is booked as reversed already. Enter only the further amount that went back.
            </p>
          )}
          {amount('Amount that went back', reversed === 0n && reversible(transfer))}
        </>
      );
    case 'corrected':
      return (
        <>
          <p class="muted">
            It is booked for {inWords(movedOf(transfer))}. Enter the total that really moved, before any refund or
            reversal. The app is told the difference.
          </p>
          {amount('The right amount', likelyPaid(transfer) !== movedOf(transfer) && likelyPaid(transfer))}
        </>
      );
    case 'release':
      return <p class="notice warn">This sends the money, although that could pay twice.</p>;
  }
}

export function ProposalForms({ transfer }: { transfer: Transfer }) {
  const actions = actionsFor(transfer);
  if (!useMayAct() || actions.length === 0) return null;
  return (
    <Card title="Decide">
      <p class="muted">Check the provider's own records first. Nothing changes until a second operator approves.</p>
      {actions.map((action) => (
        <FoldedForm
          title={TITLES[action]}
          action={`/transfers/${transfer.id}/propose/${action}`}
          submit="Propose"
          look="primary"
        >
          <Hidden basis={basisOf(transfer)} />
          <Terms action={action} transfer={transfer} />
          <Reason />
        </FoldedForm>
      ))}
    </Card>
  );
}

export function WaitingDecision({ decision, transfer }: { decision: Decision; transfer: Transfer }) {
  const { id, proposedBy, proposedAt, ruling, reason } = decision;
  const isOwn = useVisit().operator.name === proposedBy;
  const overtaken = isOvertaken(decision, transfer);
  return (
    <Card title="Waiting for approval" tone="warn">
      <p>
        {proposedBy} proposed <Ago at={proposedAt} /> to <strong>{rulingInWords(transfer, ruling)}</strong>.
      </p>
      <blockquote>{reason}</blockquote>
      {overtaken && <p class="notice bad">The transfer has changed since, so this can no longer be approved.</p>}
      {isOwn && !overtaken && <p class="muted">Another operator must approve it.</p>}
      {!overtaken && warningsAbout(transfer, ruling).map((warning) => <p class="notice warn">{warning}</p>)}
      {!isOwn && !overtaken && <ApprovalForm action={`/decisions/${id}/approve`} submit="Approve and apply" />}
      {isOwn || overtaken ? (
        <Form action={`/decisions/${id}/reject`} submit={isOwn ? 'Withdraw' : 'Clear it'} />
      ) : (
        <FoldedForm title="Reject it" action={`/decisions/${id}/reject`} submit="Reject">
          <Reason />
        </FoldedForm>
      )}
    </Card>
  );
}
