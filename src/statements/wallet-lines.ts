/**
 * Turns an import's rows into ledger lines. Each line has a signed amount and a wallet, and each fee gets a line of its
 * own.
 */
import type { Account } from '../accounts/account.js';
import type { TransferType } from '../domain/observation.js';
import { Problem } from '../domain/problem.js';
import { walletId } from '../domain/transfer/transfer.js';
import { COLLECTION_WALLET, chooseWallet, walletsOf } from '../float/wallets.js';
import { StatementError } from './errors.js';
import type { Workspace } from './staging.js';

const transferRows = ({ rows }: Workspace) => `
  select r.n, r.at, r.id as their_id, r.id_hash, r.wallet_currency as currency, r.fee, r.balance, t.id as transfer_id,
    case when s.verdict = 'fees' then 'fee' when s.is_reversal then 'reversal' else 'principal' end as kind,
    way.sign * coalesce(r.settled, r.amount) as amount,
    case when r.settled is not null and t.moved is not null then way.sign * r.amount end as face_amount
  from ${rows} r join statement_rows s on s.import_id = $1 and s.n = r.n and s.their_id is not null
  left join transfers t on t.id = s.transfer_id and t.account_id = $2,
  lateral (
    select case when coalesce(r.inward, (t.type = 'collection') <> s.is_reversal, r.kind = 'payment') then 1 else -1 end as sign
  ) way
  where r.state in ('paid', 'reversed')`;

// A fee's row has the id of its payment's row, or names that among its references.
const asideRows = ({ asides }: Workspace) => `
  select distinct on (a.id, a.at, a.kind, a.amount, a.wallet_currency, a.balance, a.label)
    a.n, a.at, a.id, null, a.wallet_currency, a.fee, a.balance, coalesce(fee_of.transfer_id, (
      select min(id) from transfers where a.kind = 'fee' and receipt = any(a.id || a.refs) and account_id = $2
        and not exists (select from reversed where their_id = a.id))),
    a.kind, a.amount, null::numeric
  from ${asides} a left join (
    select a.n, (array_agg(p.transfer_id order by name.rank))[1] as transfer_id
    from ${asides} a, unnest(a.name_hashes) with ordinality name (hash, rank), listed p
    where a.kind = 'fee' and p.id_hash = name.hash and p.kind = 'principal' and a.id not in (table reversed) group by a.n
  ) fee_of using (n)
  order by a.id, a.at, a.kind, a.amount, a.wallet_currency, a.balance, a.label, a.n`;

// A balance column is used only if it is filled on every row and changes. Otherwise it is not a running balance.
const build = (workspace: Workspace) => `
  insert into ${workspace.lines}
  with listed as materialized (${transferRows(workspace)}), reversed as materialized (
    select their_id from listed where kind = 'reversal'
  ), all_rows as materialized (
    select * from listed union all (${asideRows(workspace)})
  ), running as (
    select currency, bool_and(balance is not null) and (count(*) = 1 or min(balance) < max(balance)) as runs
    from all_rows where amount <> 0 group by currency
  ), split as (
    select n, at, their_id, currency, kind, amount, case when runs then balance + coalesce(fee, 0) end as balance,
      transfer_id, face_amount, false as is_column
    from all_rows join running using (currency) where amount <> 0
    union all
    select n, at, their_id, currency, 'fee', -fee, case when runs then balance end,
      case when kind = 'principal' then transfer_id end, null, true
    from all_rows join running using (currency) where fee <> 0 or (fee = 0 and kind = 'principal' and transfer_id is not null)
  )
  select md5(concat_ws(' ', $2::text, their_id, case when their_id = '' then extract(epoch from at) end, trim_scale(amount), currency,
      is_column, row_number() over (partition by their_id, case when their_id = '' then at end, amount, currency, is_column order by at, n)))::uuid,
    n, at, their_id, currency, kind, amount, balance, transfer_id, face_amount
  from split where balance is not null or face_amount is not null or kind in ('fee', 'top_up', 'withdrawal')`;

export type WalletChoice = { wallet?: string | undefined; only?: TransferType[] | undefined };

/** Each currency of the lines, with the wallet that most of the file's transfers in it went through. */
const currenciesInLines = ({ lines, links }: Workspace) => `
  select currency, (
    select mode() within group (order by t.wallet) from ${links} link join transfers t on t.id = link.transfer_id
    where t.account_id = $1 and t.currency = listed.currency and t.wallet like '%/%'
  ) as commonest
  from (select distinct currency from ${lines}) listed`;

function walletFor(
  account: Account,
  currency: string,
  commonest: string | null,
  { wallet, only }: WalletChoice,
): string {
  const forCollections = walletId(currency, COLLECTION_WALLET);
  const wallets = walletsOf(account, currency);
  if (!wallet && commonest && wallets.includes(commonest)) return commonest;
  if (!wallet && only && !only.includes('payout') && wallets.includes(forCollections)) return forCollections;
  try {
    return chooseWallet(account, currency, wallet);
  } catch (error) {
    throw error instanceof Problem
      ? new StatementError(`Say which wallet the file is from (--wallet): ${wallets.join(', ')}.`)
      : error;
  }
}

/** Fills the workspace's `lines`. Resolves with the wallet of each currency that they are in. */
export async function buildLines(
  workspace: Workspace,
  account: Account,
  choice: WalletChoice,
): Promise<Map<string, string>> {
  const { sql, importId, lines, asides } = workspace;
  await sql.query(`analyze ${asides}`);
  await sql.query(build(workspace), [importId, account.id]);
  await sql.query(`analyze ${lines}`);
  const found = await sql.query<{ currency: string; commonest: string | null }>(currenciesInLines(workspace), [
    account.id,
  ]);
  return new Map(found.map(({ currency, commonest }) => [currency, walletFor(account, currency, commonest, choice)]));
}
