import { z } from 'zod';
import { waitingOn } from '../../cases/decision-store.js';
import { closeGroup, countClosable, MOST_CLOSED_AT_ONCE, queryGroup, redeliverGroup } from '../../cases/groups.js';
import { casesIn, causeOf, type GroupSummary, openGroups } from '../../cases/queue.js';
import { CASE_KINDS, type CaseKind } from '../../domain/transfer/case-kinds.js';
import { read, reason, rowId } from '../forms.js';
import { NextPage } from '../parts/bits.js';
import { CaseRows } from '../parts/case-rows.js';
import { FoldedForm, Form, Hidden, Reason } from '../parts/form.js';
import { Card, Heading, Page } from '../parts/layout.js';
import { useMayAct } from '../parts/visit.js';
import { transfersById } from '../read-transfers.js';
import type { Site } from '../site.js';
import { count, counted } from '../words.js';

const PAGE = 50;

const groupName = z.object({
  kind: z.enum(Object.keys(CASE_KINDS) as CaseKind[]),
  account: z.string().default(''),
  code: z.string().default(''),
});
const groupAsSeen = groupName.extend({ upTo: rowId });

function GroupActions({
  group,
  closable,
  hasTransfers,
}: {
  group: GroupSummary;
  closable: number;
  hasTransfers: boolean;
}) {
  const { kind, account, code, upTo } = group;
  const which = <Hidden kind={kind} account={account} code={code} upTo={upTo} />;
  if (!useMayAct()) return null;
  return (
    <Card title="The whole group">
      {kind === 'delivery_failed' && (
        <Form action="/case-groups/redeliver" submit="Redeliver all their events">
          {which}
        </Form>
      )}
      {hasTransfers && !['delivery_failed', 'held'].includes(kind) && (
        <Form action="/case-groups/ask" submit="Query the provider about all">
          {which}
        </Form>
      )}
      {closable === 0 ? (
        <p class="muted">None can be closed from here: each is the only case on a transfer that has no outcome.</p>
      ) : (
        <FoldedForm
          title="Close all with one reason"
          action="/case-groups/close"
          submit={`Close ${counted(closable, 'case')}`}
        >
          {which}
          <p class="muted">
            No money changes. A case stays open if it is the only one on a transfer without an outcome.
          </p>
          <Reason />
        </FoldedForm>
      )}
    </Card>
  );
}

function groupActions(site: Site): void {
  const { gateway } = site;
  site.action('/case-groups/ask', async ({ values, by }) => {
    const queried = await queryGroup(gateway, read(groupAsSeen, values), by);
    return `The provider is being queried about ${counted(queried, 'transfer')}. Each case closes as its answer settles it.`;
  });
  site.action('/case-groups/redeliver', async ({ values, by }) => {
    return `${counted(await redeliverGroup(gateway, read(groupAsSeen, values), by), 'event')} will be sent again.`;
  });
  site.action('/case-groups/close', async ({ values, by }) => {
    const { reason: why, ...group } = read(groupAsSeen.extend({ reason }), values);
    const { closed, would_abandon: kept } = await closeGroup(gateway, group, { by, reason: why });
    return [
      `Closed ${counted(closed, 'case')}.`,
      kept > 0
        ? ` Left ${count(kept)} open, each the only case on a transfer without an outcome: decide those one by one.`
        : '',
      closed === MOST_CLOSED_AT_ONCE ? ' That is the most at one time, so send the form again for any others.' : '',
    ].join('');
  });
}

export function caseGroupPage(site: Site): void {
  const { database } = site.gateway;
  groupActions(site);
  site.needing('read').page('/cases/:kind', async (ctx) => {
    const { kind, account, code, after } = read(groupName.extend({ after: rowId.default('0') }), {
      ...ctx.query,
      ...ctx.params,
    });
    const group = (await openGroups(database)).find(
      (open) => open.kind === kind && open.account === account && open.code === code,
    );
    if (!group) return '/cases';
    const found = await casesIn(database, group, after, PAGE + 1);
    const cases = found.slice(0, PAGE);
    const transfers = await transfersById(
      database,
      cases.flatMap(({ transfer_id }) => transfer_id ?? []),
    );
    const [proposals, closable] = await Promise.all([
      waitingOn(database, [...transfers.keys()]),
      countClosable(site.gateway, group),
    ]);
    const rows = cases.map((one) => ({
      ...one,
      transfer: transfers.get(one.transfer_id ?? ''),
      proposal: proposals.find(({ transferId }) => transferId === one.transfer_id),
    }));
    return (
      <Page title={causeOf(group)} section="Cases">
        <Heading
          title={causeOf(group)}
          lead={`${counted(group.count, 'open case')} at ${account || 'an unknown account'}, oldest first.`}
        />
        <div class="stack">
          {code && (
            <Card title="An unlisted code">
              <p>
                These transfers met a code that the adapter does not list.{' '}
                <a href="/codes">See where, and give it a meaning.</a>
              </p>
            </Card>
          )}
          <GroupActions group={group} closable={closable} hasTransfers={transfers.size > 0} />
          <div class="card">
            <CaseRows rows={rows} />
            {found.length > PAGE && <NextPage label="Later cases" after={cases.at(-1)?.id ?? after} />}
          </div>
        </div>
      </Page>
    );
  });
}
