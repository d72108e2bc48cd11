/**
 * Opens and closes the cases of breaks. A break is a difference between a statement and our books. A case's key is made
 * from what the break is about, so the same break in another file opens no second case, and a later row that matches
 * can close it.
 */
import type { Sql } from '../db/database.js';
import { digest } from '../domain/ids.js';
import type { Gateway } from '../runtime/gateway.js';
import { closeAccountCase, openAccountCasesOnce } from '../store/account-cases.js';
import { type Finding, findingPages, inWords } from './findings.js';
import { BREAKS, type Break } from './reasons.js';

const KIND = 'statement_break';
/** The writer also commits live transfers, which must not queue behind a whole statement's cases. */
const AT_ONCE = 50;

type Run = { gateway: Gateway; importId: number; account: string };

/**
 * A case on a transfer has the key `TRANSFER:statement_break:VERDICT:FIGURES:ID`. ID is the id of the statement's row,
 * and is empty if there is no row or the row moved no money.
 */
function subjectOf(verdict: Break, { statement, reason }: Finding): string {
  const figures = digest(reason, statement?.amount ?? '', statement?.currency ?? '').slice(0, 8);
  const moved = statement?.state === 'paid' || statement?.state === 'reversed';
  return `${verdict}:${figures}:${moved ? statement.id : ''}`;
}

function keyOf(account: string, verdict: Break, finding: Finding): string {
  const { transfer_id: id, statement } = finding;
  return id ? `${id}:${KIND}:${subjectOf(verdict, finding)}` : `statement:${account}:${statement?.id}`;
}

/** The key of each of an import's breaks, a page at a time. */
export async function* caseKeysOf(sql: Sql, importId: number, account: string): AsyncGenerator<string[]> {
  for (const verdict of BREAKS) {
    for await (const page of findingPages(sql, importId, verdict))
      yield page.map((one) => keyOf(account, verdict, one));
  }
}

export const closedBy = (importId: number): string => `Statement import ${importId} no longer shows this break.`;

export async function inChunks<Item>(items: Item[], work: (item: Item) => Promise<unknown>): Promise<void> {
  for (let start = 0; start < items.length; start += AT_ONCE) {
    await Promise.all(items.slice(start, start + AT_ONCE).map(work));
  }
}

async function openOnTransfers({ gateway, account }: Run, verdict: Break, findings: Finding[]): Promise<number> {
  const wanted = findings.flatMap((finding) => {
    const { transfer_id: id } = finding;
    const subject = id && subjectOf(verdict, finding);
    return subject ? { id, subject, key: keyOf(account, verdict, finding), summary: inWords(finding) } : [];
  });
  if (wanted.length === 0) return 0;
  const known = await gateway.database.query<{ key: string }>('select key from cases where key = any($1)', [
    wanted.map(({ key }) => key),
  ]);
  const everOpened = new Set(known.map(({ key }) => key));
  let opened = 0;
  await inChunks(
    wanted.filter(({ key }) => !everOpened.has(key)),
    async ({ id, subject, summary }) => {
      const added = await gateway.writer.submit({
        ids: [id],
        decide(draft) {
          draft.openCase(draft.edit(id), KIND, summary, subject);
          return draft.cases.length;
        },
      });
      opened += added;
    },
  );
  return opened;
}

function openOnAccount({ gateway, account }: Run, verdict: Break, findings: Finding[]): Promise<number> | number {
  const cases = findings.flatMap((finding) =>
    finding.transfer_id
      ? []
      : ({
          key: keyOf(account, verdict, finding),
          kind: KIND,
          account,
          summary: inWords(finding),
        } as const),
  );
  return cases.length > 0 ? openAccountCasesOnce(gateway.database, gateway.clock(), cases) : 0;
}

/** Resolves with how many it opened. */
export async function openCases(run: Run, onProgress: (breaksDone: number) => void): Promise<number> {
  let [opened, done] = [0, 0];
  for (const verdict of BREAKS) {
    for await (const page of findingPages(run.gateway.database, run.importId, verdict)) {
      opened += (await openOnTransfers(run, verdict, page)) + (await openOnAccount(run, verdict, page));
      done += page.length;
      onProgress(done);
    }
  }
  return opened;
}

// A row that is now linked to a transfer is no longer missing from the gateway, even if it has another break.
const SETTLED_ON_ACCOUNT = `
  select c.key, c.transfer_id from statement_rows r join cases c on c.key = 'statement:' || $2 || ':' || r.their_id
  where r.import_id = $1 and r.transfer_id is not null and r.verdict <> 'fees' and c.closed_at is null
  group by c.key, c.transfer_id`;

const SETTLED_ON_TRANSFERS = `
  select c.key, c.transfer_id from cases c join statement_rows r on r.transfer_id = c.transfer_id and r.import_id = $1
  where c.kind = '${KIND}' and c.account_id = $2 and c.closed_at is null and case
    when split_part(c.key, ':', 3) = 'missing_in_statement' then r.their_id is not null and not r.is_reversal and r.verdict <> 'fees'
    when c.key like '%:' then not r.is_reversal
    else right(c.key, length(r.their_id) + 1) = ':' || r.their_id end
  group by c.key, c.transfer_id
  having split_part(c.key, ':', 3) = 'missing_in_statement' or (bool_or(r.reason = 'ties') and not bool_or(r.verdict = any($3)))`;

// The case for an unknown refund is on the refunded payment. It closes once the row matches a refund of that payment.
const SETTLED_BY_REFUNDS = `
  select distinct c.key, c.transfer_id from cases c join transfers refund on refund.parent_id = c.transfer_id
  join statement_rows r on r.transfer_id = refund.id and r.import_id = $1 and r.reason = 'ties'
  where c.kind = '${KIND}' and c.account_id = $2 and c.closed_at is null and split_part(c.key, ':', 3) = 'missing_in_gateway'
    and right(c.key, length(r.their_id) + 1) = ':' || r.their_id`;

/** `key` is the case's stored key, which begins with the transfer's id. */
export const closeTransferCase = ({ writer }: Gateway, id: string, key: string, resolution: string) =>
  writer.submit({
    ids: [id],
    decide: (draft) => draft.closeCase(draft.edit(id), key.slice(id.length + 1), resolution),
  });

/** Closes the cases of breaks that this import no longer finds in the same rows. Resolves with how many. */
export async function closeCases({ gateway, importId, account }: Run): Promise<number> {
  const { database } = gateway;
  const resolution = closedBy(importId);
  const close = ({ key, transfer_id: id }: { key: string; transfer_id: string | null }) =>
    id === null
      ? closeAccountCase(database, gateway.clock(), key, resolution)
      : closeTransferCase(gateway, id, key, resolution);
  type Open = Parameters<typeof close>[0];
  const settled = [
    ...(await database.query<Open>(SETTLED_ON_ACCOUNT, [importId, account])),
    ...(await database.query<Open>(SETTLED_ON_TRANSFERS, [importId, account, BREAKS])),
    ...(await database.query<Open>(SETTLED_BY_REFUNDS, [importId, account])),
  ];
  await inChunks(settled, close);
  return settled.length;
}
