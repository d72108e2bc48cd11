/** Posts a statement's fees, top-ups and withdrawals, and checks its running balance and its fees against ours. */
import type { Sql } from '../db/database.js';
import { isoDecimals } from '../domain/money.js';
import { iso } from '../domain/time.js';
import { openWithdrawalCases, pairBankLines } from '../float/bank-lines.js';
import { currencyOf, figureOf, sumInWords } from '../float/figures.js';
import { lockLedger, postedWallets, postOpening } from '../float/ledger.js';
import { postLines, statementFee } from '../float/post-lines.js';
import { RUNNING_BALANCE } from '../float/running-balance.js';
import type { Gateway } from '../runtime/gateway.js';
import { closeAccountCase, openAccountCasesOnce } from '../store/account-cases.js';
import type { Period } from './period.js';
import type { Workspace } from './staging.js';
import { buildLines, type WalletChoice } from './wallet-lines.js';

/** The first row at which a wallet's running balance does not follow from the row before. */
export type BalanceBreak = { wallet: string; row: number; id: string; time: string; gap: string };

export type Posted = {
  /** The wallets for which the file has a running balance. */
  wallets: string[];
  balanceBreaks: BalanceBreak[];
  casesOpened: number;
};

type Run = { workspace: Workspace; now: number; period: Period; layout: string; wallet: string };

const IN_PERIOD = 'l.at >= $3 and l.at < $4';

// A file without a running balance can cover several wallets, so each line goes to its transfer's wallet. A top-up or
// withdrawal is skipped if an export in another layout has already listed it, under a different id.
const keepLines = ({ lines }: Workspace) => `
  insert into wallet_lines as kept (
    id, account_id, wallet, kind, at, amount, balance, their_id, transfer_id, face_amount, face_wallet, import_ids, layout, n)
  select l.id, $1, case when l.balance is null and t.currency = l.currency then t.wallet else $2 end, l.kind, l.at, l.amount,
    l.balance, l.their_id, l.transfer_id, l.face_amount, case when l.face_amount is not null then t.wallet end,
    array[$5::int], $6, l.n
  from ${lines} l left join transfers t on t.id = l.transfer_id
  where l.currency = left($2, 3) and ${IN_PERIOD} and (l.kind not in ('top_up', 'withdrawal') or l.balance is not null or not exists (
    select from wallet_lines other
    where other.kind in ('top_up', 'withdrawal') and (other.account_id, other.wallet, other.kind, other.amount) = ($1, $2, l.kind, l.amount)
      and other.layout <> $6 and other.id <> l.id and other.at between l.at - interval '1 day' and l.at + interval '1 day'))
  on conflict (id) do update set wallet = excluded.wallet, kind = excluded.kind, at = excluded.at,
    balance = coalesce(excluded.balance, kept.balance), transfer_id = coalesce(excluded.transfer_id, kept.transfer_id),
    face_amount = excluded.face_amount, face_wallet = excluded.face_wallet,
    entry_id = case when kept.wallet = excluded.wallet then kept.entry_id end,
    import_ids = kept.import_ids || excluded.import_ids, layout = excluded.layout, n = excluded.n`;

const keepStatement = ({ lines }: Workspace) => `
  with lines as materialized (
    select * from ${lines} l where currency = left($2, 3) and balance is not null and ${IN_PERIOD}
  ), ${RUNNING_BALANCE}, kept as (
    insert into wallet_statements select $5, $1, $2, tstzrange($3, $4), opens_at, opening from ends
  )
  select first.* from ends left join (select id, n, their_id, at, gap from jumps order by place limit 1) first on true`;

// Fees that differ by less than one minor unit are no break, because statements round them.
const flagFees = ({ lines }: Workspace) => `
  insert into statement_rows (import_id, verdict, reason, n, transfer_id, their_id, their_time, their_state, their_amount,
    their_currency, our_status, our_amount, our_currency)
  select distinct on (t.id) $1::int, 'amount_mismatch', 'other_fee', l.n, t.id, l.their_id, l.at, 'fee', abs(fee.amount), fee.currency,
    'fee', round(t.fee_amount * $3), t.fee_currency
  from ${lines} l join transfers t on t.id = l.transfer_id, lateral (${statementFee('t.id')}) fee
  where l.kind = 'fee' and l.currency = $2 and t.fee_currency = $2 and fee.currency = $2 and abs(fee.amount + t.fee_amount) * $3 >= 1
  order by t.id, l.n on conflict do nothing`;

type Jump = { id: string; n: number; their_id: string; at: Date; gap: string };

export const balanceBreakInWords = ({ wallet, row, id, gap }: BalanceBreak): string =>
  `The running balance does not add up: at row ${row}${id && ` (${id})`} it is ${sumInWords(gap, wallet)} away from ` +
  'what the row before leads to. A row is missing, or a figure was changed. Export the whole statement again.';

export const mendedBy = (importId: number): string => `The running balance adds up in statement import ${importId}.`;

/** Closes the case of an earlier jump in the running balance, if this file covers that row and the rows before it. */
async function closeMendedJumps(sql: Sql, { workspace, now, wallet }: Run): Promise<void> {
  const mended = await sql.query<{ key: string }>(
    `select key from cases join ${workspace.lines} l on key = 'balance:' || l.id
     where cases.kind = 'statement_break' and account_id = $1 and closed_at is null and l.currency = $2
       and l.at > (select min(at) from ${workspace.lines})`,
    [workspace.account, currencyOf(wallet)],
  );
  for (const { key } of mended) await closeAccountCase(sql, now, key, mendedBy(workspace.importId));
}

async function keepWallet(sql: Sql, run: Run, posted: Posted): Promise<void> {
  const { workspace, now, period, layout, wallet } = run;
  const { account, importId } = workspace;
  const values = [account, wallet, new Date(period.from), new Date(period.to), importId];
  await sql.query(keepLines(workspace), [...values, layout]);
  const [jump] = await sql.query<Jump | { id: null }>(keepStatement(workspace), values);
  if (!jump) return;
  posted.wallets.push(wallet);
  if (jump.id === null) return closeMendedJumps(sql, run);
  const found = { wallet, row: jump.n, id: jump.their_id, time: iso(+jump.at), gap: figureOf(jump.gap, wallet) };
  posted.balanceBreaks.push(found);
  posted.casesOpened += await openAccountCasesOnce(sql, now, [
    { key: `balance:${jump.id}`, kind: 'statement_break', account, summary: balanceBreakInWords(found) },
  ]);
}

/** Posts the statement in one transaction, so that all of it is stored or none. */
export async function postStatement(
  gateway: Gateway,
  workspace: Workspace,
  { period, layout, ...choice }: WalletChoice & { period: Period; layout: string },
): Promise<Posted> {
  const { account, importId } = workspace;
  const wallets = await buildLines(workspace, gateway.account(account), choice);
  const posted: Posted = { wallets: [], balanceBreaks: [], casesOpened: 0 };
  if (wallets.size === 0) return posted;
  const now = gateway.clock();
  await gateway.database.transaction(async (sql) => {
    await lockLedger(sql, account);
    for (const wallet of wallets.values()) await keepWallet(sql, { workspace, now, period, layout, wallet }, posted);
    await sql.query('analyze (skip_locked) wallet_lines');
    await postLines(sql, now, account, { importId, ids: await pairBankLines(sql, now, account) });
    for (const wallet of new Set([...(await postedWallets(sql, account)), ...posted.wallets])) {
      await postOpening(sql, now, { account, wallet, since: period.from, importId });
    }
    for (const currency of wallets.keys()) {
      await sql.query(flagFees(workspace), [importId, currency, `${10 ** isoDecimals(currency)}`]);
    }
    posted.casesOpened += await openWithdrawalCases(sql, now, account, importId);
  });
  return posted;
}
