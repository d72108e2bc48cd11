/** Joins each row to its transfer, passes the pairs through rules.ts a chunk at a time, and stores the verdicts. */
import { ALL_EVENTS } from '../store/all-events.js';
import { quoted, StatementError } from './errors.js';
import { EARLIEST, LATEST, OUR_MINOR, THEIR_MINOR } from './link.js';
import { REASONS } from './reasons.js';
import { feesAmong, type Judged, judgeRows, type Ours, type Row, roleOf, type Terms } from './rules.js';
import type { Workspace } from './staging.js';

const AT_ONCE = 2000;
/** The rows of one transfer are held in memory together. */
const MOST_IN_GROUP = 10_000;

/** Amounts are compared in millionths of the minor unit, because a file can have more decimals than its currency. */
const sqlMillionths = (minor: string) => `round((${minor})::numeric * 1000000)`;
const epochMs = (time: string) => `date_part('epoch', ${time}) * 1000`;

/** `$1` is the account and `$2` the period's end. Rows with the same `key` come together, in the order of `place`. */
const pairsQuery = ({ rows, links }: Workspace, key: string, where: string) => `
  select (row_number() over (order by ${key}, r.n))::int as place, ${key} as key,
    r.n, r.id, r.at as their_time, r.amount as their_amount, t.id as transfer_id, ${OUR_MINOR} as our_minor,
    r.kind, r.inward, r.state, r.currency, ${epochMs('r.at')} as at, ${epochMs('r.until')} as until,
    ${sqlMillionths(THEIR_MINOR)} as amount, ${sqlMillionths('r.refunded * 10::numeric ^ r.scale')} as refunded,
    link.rank, t.type, t.status, t.currency as our_currency, t.settled, t.refunded as our_refunded, t.reversed,
    ${epochMs('t.settled_at')} as settled_at, ${epochMs(EARLIEST)} as earliest, ${epochMs(LATEST)} as latest,
    t.account_id = $1 as is_here, t.receipt is not null as has_receipt, t.disputed, t.awaits_payer,
    case when r.refunded is not null and t.refunded > 0 then (
      select sum(settled) from transfers where parent_id = t.id and settled_at < $2) end as refunded_by_end,
    t.status = 'reversed' and (
      select true from ${ALL_EVENTS} e where transfer_id = t.id and delta < 0 and created_at < $2 limit 1) as reversed_by_end
  from ${rows} r left join ${links} link using (n) left join transfers t on t.id = link.transfer_id
  where ${where}`;

type Pair = Pick<Row, 'n' | 'kind' | 'inward' | 'state' | 'currency' | 'at' | 'until'> &
  Pick<Ours, 'rank' | 'status' | 'earliest' | 'latest' | 'disputed'> &
  Record<'key' | 'amount' | 'our_currency' | 'our_minor' | 'settled' | 'our_refunded' | 'reversed', string> &
  Record<'is_here' | 'has_receipt' | 'awaits_payer', boolean> &
  Record<'refunded' | 'refunded_by_end', string | null> & {
    place: number;
    type: Ours['type'] | null;
    settled_at: number | null;
    reversed_by_end: boolean | null;
  };

const READ = `place, key, n, kind, inward, state, currency, at, until, amount, refunded, rank, type, status, our_currency,
  our_minor, settled, our_refunded, reversed, settled_at, earliest, latest, is_here, has_receipt, disputed, awaits_payer,
  refunded_by_end, reversed_by_end`;

const millionths = (minor: string | null) => BigInt(minor ?? 0) * 1_000_000n;

function toRow(pair: Pair): Row {
  const { n, kind, inward, state, currency, at, until, type, status, rank, earliest, latest, disputed } = pair;
  const ours: Ours | null = type && {
    type,
    status,
    rank,
    earliest,
    latest,
    disputed,
    currency: pair.our_currency,
    amount: millionths(pair.our_minor),
    settled: millionths(pair.settled),
    refunded: millionths(pair.our_refunded),
    reversed: millionths(pair.reversed),
    settledAt: pair.settled_at,
    isHere: pair.is_here,
    hasReceipt: pair.has_receipt,
    awaitsPayer: pair.awaits_payer,
    refundedByEnd: millionths(pair.refunded_by_end),
    reversedByEnd: pair.reversed_by_end === true,
  };
  const refunded = pair.refunded === null ? null : BigInt(pair.refunded);
  return { n, kind, inward, state, currency, at, until, amount: BigInt(pair.amount), refunded, ours };
}

const store = (pairs: string) => `
  insert into statement_rows (import_id, verdict, n, reason, transfer_id, is_reversal, their_id, their_time, their_state,
    their_amount, their_currency, our_status, our_amount, our_currency)
  select $1, verdict, n, reason, transfer_id, is_reversal, id, their_time, state, their_amount, currency, status,
    our_minor, our_currency
  from json_to_recordset($2) judged (n int, verdict text, reason text, is_reversal boolean) join ${pairs} using (n)
  where place between $3 and $4`;

type Pass = { key: string; where: string; rule: (group: Row[]) => Judged[] };

async function runPass(workspace: Workspace, terms: Terms, { key, where, rule }: Pass): Promise<void> {
  const { sql, importId, account, pairs } = workspace;
  await sql.query(`drop table if exists ${pairs}`);
  const create = `create unlogged table ${pairs} with (autovacuum_enabled = false) as ${pairsQuery(workspace, key, where)}`;
  await sql.query(create, [account, new Date(terms.to)]);
  await sql.query(`create index on ${pairs} (place)`);
  await sql.query(`analyze ${pairs} (place, n)`);

  const group: Pair[] = [];
  for (let after = 0, isLast = false; !isLast; after += AT_ONCE) {
    const first = group[0]?.place ?? after + 1;
    const text = `select ${READ} from ${pairs} where place > $1 and place <= $2 order by place`;
    const batch = await sql.query<Pair>(text, [after, after + AT_ONCE]);
    isLast = batch.length < AT_ONCE;
    const groups: Pair[][] = [];
    for (const pair of batch) {
      if (group[0] && group[0].key !== pair.key) groups.push(group.splice(0));
      if (group.push(pair) > MOST_IN_GROUP) throw tooMany(pair);
    }
    if (isLast) groups.push(group);
    const verdicts = groups
      .flatMap((whole) => rule(whole.map(toRow)))
      .map(({ n, role, reason }) => ({ n, reason, verdict: REASONS[reason][0], is_reversal: role !== 'payment' }));
    if (verdicts.length > 0)
      await sql.query(store(pairs), [importId, JSON.stringify(verdicts), first, after + AT_ONCE]);
  }
}

const tooMany = ({ key }: Pair) =>
  new StatementError(
    `Over ${MOST_IN_GROUP.toLocaleString('en')} rows are about ${quoted(key)}. Check statement.columns.id and references in the account's file.`,
  );

export async function judge(workspace: Workspace, terms: Terms, feesShareId: boolean): Promise<void> {
  const { sql, rows, importId } = workspace;
  if (feesShareId) {
    await runPass(workspace, terms, {
      key: 'r.id',
      where: `r.id in (select id from ${rows} group by id having count(*) > 1)`,
      rule: (group) => feesAmong(group).map((row) => ({ n: row.n, role: roleOf(row, terms), reason: 'fees' })),
    });
    await sql.query('analyze (skip_locked) statement_rows');
  }
  await runPass(workspace, terms, {
    key: 'coalesce(t.id, r.id)',
    where: `not exists (select from statement_rows fee where (fee.import_id, fee.verdict, fee.n) = (${importId}, 'fees', r.n))`,
    rule: (group) => judgeRows(group, terms),
  });
}
