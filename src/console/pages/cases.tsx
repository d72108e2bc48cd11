import { z } from 'zod';
import { closeCase } from '../../cases/closing.js';
import { awaitingApproval, type Decision } from '../../cases/decision-store.js';
import { isOvertaken } from '../../cases/decisions.js';
import { causeOf, type Group, openGroups, readCase } from '../../cases/queue.js';
import { listCodes } from '../../codes/list.js';
import { Problem } from '../../domain/problem.js';
import type { Transfer } from '../../domain/transfer/transfer.js';
import { needsFreshSignIn } from '../approval.js';
import { read, reason, rowIdIn, textFields, ticked } from '../forms.js';
import { ApprovalForm } from '../parts/approval.js';
import { Ago, Badge, TransferLink } from '../parts/bits.js';
import { Names } from '../parts/case-rows.js';
import { RowInput } from '../parts/form.js';
import { Card, Heading, Page } from '../parts/layout.js';
import { Table } from '../parts/table.js';
import { titleOf } from '../parts/transfer-table.js';
import { useMayAct, useVisit } from '../parts/visit.js';
import { transfersById } from '../read-transfers.js';
import type { Site } from '../site.js';
import { count, counted, rulingInWords } from '../words.js';
import { mayApproveInBulk } from './bulk-decisions.js';

const MOST_DECISIONS_LISTED = 200;

const WOULD_ABANDON =
  'This is the only case on a transfer that has no outcome, so closing it leaves nobody watching. Decide the outcome, or tick the box to close it all the same.';

const pathOf = ({ kind, account, code }: Group) =>
  `/cases/${kind}?${new URLSearchParams({ account, ...(code && { code }) })}`;

type Row = Decision & { transfer: Transfer };

const Proposal = (row: Row) => (
  <>
    To {rulingInWords(row.transfer, row.ruling)}{' '}
    {isOvertaken(row, row.transfer) && <Badge tone="bad">Transfer has changed</Badge>}
  </>
);

function Approvals({ rows }: { rows: Row[] }) {
  const visit = useVisit();
  const mayTick = (row: Row) => row.proposedBy !== visit.operator.name && mayApproveInBulk(row, row.transfer);
  const columns = {
    Transfer: ({ transfer }: Row) => <TransferLink id={transfer.id}>{titleOf(transfer)}</TransferLink>,
    For: Names,
    Proposal,
    By: ({ proposedBy, proposedAt, reason: why }: Row) => (
      <>
        {proposedBy}, <Ago at={proposedAt} />
        <blockquote>{why}</blockquote>
      </>
    ),
  };
  const tick = (row: Row) =>
    mayTick(row) && (
      <RowInput type="checkbox" name={`pick_${row.id}`} label={`Approve ${row.transfer.reference ?? row.transferId}`} />
    );
  const isOffered = useMayAct() && rows.some(mayTick);
  const table = <Table rows={rows} columns={{ ...columns, ...(isOffered && { Approve: tick }) }} empty="" />;
  return (
    <Card title="Waiting for approval" tone="warn">
      {(!isOffered || needsFreshSignIn(visit, visit.now, visit.isLive)) && table}
      {isOffered && (
        <ApprovalForm action="/decisions/approve" submit="Approve and apply the ticked">
          {table}
        </ApprovalForm>
      )}
    </Card>
  );
}

function FloatEntries() {
  const { waiting, allows } = useVisit();
  if (waiting.floatEntries === 0) return null;
  const text = `${count(waiting.floatEntries)} to approve`;
  return (
    <Card title="Float entries" tone="warn">
      <p>{allows('GET', '/float') ? <a href="/float">{text}</a> : text}</p>
    </Card>
  );
}

export function casesPage(site: Site): void {
  const { gateway } = site;
  const { database } = gateway;

  site.needing('read').page('/cases', async (ctx) => {
    const { account: only } = textFields(ctx.query);
    const [codes, groups, decisions] = await Promise.all([
      listCodes(gateway),
      openGroups(database),
      awaitingApproval(database, MOST_DECISIONS_LISTED),
    ]);
    const transfers = await transfersById(
      database,
      decisions.map(({ transferId }) => transferId),
    );
    const waiting = decisions.flatMap((decision) => {
      const transfer = transfers.get(decision.transferId);
      return transfer ? { ...decision, transfer } : [];
    });
    return (
      <Page title="Cases" section="Cases">
        <Heading title="Cases" lead="What the rules could not settle. A case closes by itself when the facts arrive." />
        {waiting.length > 0 && <Approvals rows={waiting} />}
        <FloatEntries />
        {codes.length > 0 && (
          <Card title="Unlisted codes">
            <p>
              Providers have used <a href="/codes">{counted(codes.length, 'unlisted code')}</a>, with{' '}
              {count(codes.filter(({ yaml }) => yaml).length)} still to be given a meaning.
            </p>
          </Card>
        )}
        <Card title={`Open cases${only ? ` at ${only}` : ''}, by cause`}>
          <Table
            rows={groups.filter(({ account }) => !only || account === only)}
            empty="No case is open."
            figures={['Cases']}
            columns={{
              Cause: (group) => <a href={pathOf(group)}>{causeOf(group)}</a>,
              Account: ({ account }) => account || 'Unknown',
              Cases: (group) => count(group.count),
              Oldest: ({ oldest }) => <Ago at={oldest} />,
            }}
          />
        </Card>
      </Page>
    );
  });

  site.action('/cases/:id/close', async ({ params, values, by }) => {
    const found = await readCase(database, rowIdIn(params));
    if (!found) throw new Problem('not_found', 'There is no such case.');
    const result = await closeCase(gateway, found, { by, ...read(z.object({ reason, acknowledged: ticked }), values) });
    if (result === 'would_abandon') throw new Problem('invalid_state', WOULD_ABANDON);
    return result === 'closed' ? `Case ${found.id} is closed.` : `Case ${found.id} had closed already.`;
  });
}
