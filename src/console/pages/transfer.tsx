import { type Decision, decisionsOn } from '../../cases/decision-store.js';
import { mayCancel, mayQuery } from '../../cases/interventions.js';
import { type Case, nextInGroup, openCasesOf } from '../../cases/queue.js';
import { CASE_KINDS } from '../../domain/transfer/case-kinds.js';
import type { Transfer } from '../../domain/transfer/transfer.js';
import type { Gateway } from '../../runtime/gateway.js';
import { annotatedTimeline } from '../annotated-timeline.js';
import { documentsOf, withoutDocuments } from '../documents.js';
import { Ago, TransferLink, WithTimes } from '../parts/bits.js';
import { CloseCase } from '../parts/close-case.js';
import { ProposalForms, WaitingDecision } from '../parts/decision-forms.js';
import { FoldedForm, Form, Reason } from '../parts/form.js';
import { Card, Live, Page } from '../parts/layout.js';
import { Timeline } from '../parts/timeline.js';
import { TransferFacts, TransferHeading } from '../parts/transfer-summary.js';
import { TransferTable, titleOf } from '../parts/transfer-table.js';
import { useMay, useMayAct } from '../parts/visit.js';
import { existingTransfer, refundsOf } from '../read-transfers.js';
import type { Site } from '../site.js';
import { capitalised, rulingInWords } from '../words.js';

const OpenCase = ({ found, transfer }: { found: Case; transfer: Transfer }) => (
  <Card title={CASE_KINDS[found.kind]} tone="warn">
    <p>
      <WithTimes text={found.summary} />
    </p>
    <small>
      Case {found.id}, opened <Ago at={found.opened_at} />
    </small>
    <CloseCase found={found} transfer={transfer} />
  </Card>
);

function Actions({ gateway, transfer }: { gateway: Gateway; transfer: Transfer }) {
  const [query, cancel] = [mayQuery(gateway, transfer), mayCancel(gateway, transfer)];
  if (!useMayAct() || !(query || cancel)) return null;
  return (
    <Card title="Actions">
      {query && <Form action={`/transfers/${transfer.id}/ask`} submit="Query the provider now" />}
      {cancel && (
        <FoldedForm
          title="Cancel the transfer"
          action={`/transfers/${transfer.id}/cancel`}
          submit="Cancel it"
          look="danger"
        >
          <Reason />
        </FoldedForm>
      )}
    </Card>
  );
}

const DocumentsLink = ({ transfer }: { transfer: Transfer }) =>
  useMay('documents') && documentsOf(transfer).length > 0 ? (
    <p>
      <a href={`/transfers/${transfer.id}/documents`}>Show document numbers</a> <small>This is audited.</small>
    </p>
  ) : null;

const EarlierDecisions = ({ decisions, transfer }: { decisions: Decision[]; transfer: Transfer }) => (
  <Card title="Earlier decisions">
    {decisions.map(({ state, endedBy, proposedBy, ruling, reason }) => (
      <>
        <p>
          <strong>{state === 'outdated' ? 'Lapsed' : `${capitalised(state)} by ${endedBy}`}</strong>
          {`: ${proposedBy}'s proposal to ${rulingInWords(transfer, ruling)}.`}
        </p>
        <blockquote>{reason}</blockquote>
      </>
    ))}
  </Card>
);

export function transferPage(site: Site): void {
  const { gateway } = site;
  const { database } = gateway;
  site.needing('read').page('/transfers/:id', async (ctx) => {
    const stored = await existingTransfer(gateway, ctx.params.id);
    const transfer = { ...stored, failure: withoutDocuments(stored, stored.failure) };
    const { id, appId } = transfer;
    const entries = withoutDocuments(stored, await annotatedTimeline(gateway, stored));
    const [cases, decisions, refunds, next] = await Promise.all([
      openCasesOf(database, id),
      decisionsOn(database, id),
      refundsOf(database, id),
      nextInGroup(database, id),
    ]);
    const waiting = decisions.find(({ state }) => state === 'proposed');
    const earlier = decisions.filter((decision) => decision !== waiting);
    const redeliverAt = gateway.setup.apps.get(appId)?.webhook && `/transfers/${id}/redeliver`;
    return (
      <Page title={titleOf(transfer)} section="Transfers">
        <Live id="transfer">
          <TransferHeading transfer={transfer} refunds={refunds} />
          <div class="columns">
            <div class="stack side">
              {waiting && <WaitingDecision decision={waiting} transfer={transfer} />}
              {withoutDocuments(stored, cases).map((found) => (
                <OpenCase found={found} transfer={transfer} />
              ))}
              {!waiting && <ProposalForms transfer={transfer} />}
              <Actions gateway={gateway} transfer={transfer} />
              {next && <TransferLink id={next}>Next transfer with the same case</TransferLink>}
            </div>
            <div id="story" class="stack">
              <Card title="Details">
                <TransferFacts transfer={transfer} />
                {transfer.settled > 0n && <a href={`/transfers/${id}/proof`}>Proof of payment</a>}
                <DocumentsLink transfer={transfer} />
              </Card>
              {refunds.length > 0 && (
                <Card title="Refunds">
                  <TransferTable transfers={refunds} more={false} empty="" />
                </Card>
              )}
              {earlier.length > 0 && <EarlierDecisions decisions={earlier} transfer={transfer} />}
              <Card title="What happened">
                <Timeline entries={entries} redeliverAt={redeliverAt} />
              </Card>
            </div>
          </div>
        </Live>
      </Page>
    );
  });
}
