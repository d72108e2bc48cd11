import type { Decision } from '../../cases/decision-store.js';
import { type Action, actionsFor, basisOf } from '../../cases/rulings.js';
import { formatMinor, minorIn } from '../../domain/money.js';
import type { Transfer } from '../../domain/transfer/transfer.js';
import { rulingInWords } from '../words.js';
import { ApprovalForm } from './approval.js';
import { Ago } from './bits.js';
import { Field, FoldedForm, Form, Hidden, Reason, Tick } from './form.js';
import { Card } from './layout.js';
import { useMayAct, useVisit } from './visit.js';

const TITLES: Record<Action, string> = {
  paid: 'Mark as paid',
  failed: 'Mark as failed',
  reversed: 'Mark as reversed',
  release: 'Release and send',
};

/** The provider's own figure, where it has given one that can be booked. */
function likelyPaid({ facts, incoming, currency, amount }: Transfer): bigint {
  const reported = facts.mismatch ?? incoming?.vouched;
  return (reported && minorIn(currency, reported)) || amount;
}

function Terms({ action, transfer }: { action: Action; transfer: Transfer }) {
  const { currency } = transfer;
  const amount = (label: string, minor: bigint) => (
    <Field name="amount" kind="amount" label={`${label} (${currency})`} value={formatMinor(minor, currency)} required />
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
          {amount('Amount that went back', transfer.settled)}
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

export const isOvertaken = (decision: Decision, transfer: Transfer): boolean => decision.basis !== basisOf(transfer);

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
      <div class="buttons">
        {!isOwn && !overtaken && <ApprovalForm action={`/decisions/${id}/approve`} submit="Approve and apply" />}
        <Form action={`/decisions/${id}/reject`} submit={isOwn ? 'Withdraw' : 'Reject'} />
      </div>
    </Card>
  );
}
