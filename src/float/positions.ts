/** Each wallet's current position. The cost of reading it does not grow with the wallet's history. */
import type { Account } from '../accounts/account.js';
import type { Sql } from '../db/database.js';
import { formatMinor } from '../domain/money.js';
import { DAY, HOUR, iso, SECOND } from '../domain/time.js';
import { walletId } from '../domain/transfer/transfer.js';
import { currencyOf, figureOf, unitsOf } from './figures.js';
import { type Rate, startOfHour, timeLeft, USUAL_OVER, usualRate } from './runway.js';
import { COLLECTION_WALLET } from './wallets.js';

export type Position = {
  account: string;
  wallet: string;
  /** The sum of the postings. Without an opening balance this is only the net movement, not a balance. */
  ledger: bigint;
  hasOpening: boolean;
  reading: { balance: bigint; at: number } | undefined;
  /** Open payouts and refunds: `inFlight` have been sent to the provider, and `queued` have not. */
  inFlight: bigint;
  queued: bigint;
  /** The estimated balance, minus `inFlight` and `queued`. Undefined if no balance is known. */
  available: bigint | undefined;
  rate: Rate;
  timeLeftMs: number | undefined;
  warnBelow: bigint | undefined;
};

/** Once the provider's reading is older than this, the ledger is preferred, provided that it has an opening balance. */
const READING_TRUSTED_FOR = HOUR;

type Row = Record<'account' | 'wallet' | 'ledger' | 'in_flight' | 'queued', string> & {
  has_opening: boolean;
  reading: string | null;
  read_at: Date | null;
  moved_since: string | null;
  history: [hour: number, amount: string][];
};

/**
 * The recursive part lists the wallets that have readings by skipping along the index, instead of reading every row.
 */
const POSITIONS = `
  with recursive read as (
    (select account_id, wallet from wallet_readings order by 1, 2 limit 1)
    union all
    select following.* from read, lateral (
      select account_id, wallet from wallet_readings
      where (account_id, wallet) > (read.account_id, read.wallet) order by 1, 2 limit 1
    ) following
  ), outgoing as (
    select account_id, wallet, sum(amount) filter (where status = 'pending') as in_flight,
      sum(amount) filter (where status = 'initiated') as queued
    from transfers where status in ('initiated', 'pending') and type <> 'collection' group by 1, 2
  ), opened as (
    select account_id, wallet, true as has_opening from float_entries where kind = 'opening' and state = 'recorded'
    union
    select account_id, wallet, true from wallet_statements
  )
  select account_id as account, wallet, coalesce(w.amount, 0) as ledger, coalesce(has_opening, false) as has_opening,
    coalesce(in_flight, 0) as in_flight, coalesce(queued, 0) as queued,
    last.balance as reading, last.at as read_at, coalesce(w.turnover, 0) - last.turnover as moved_since,
    (select coalesce(json_agg(json_build_array(extract(epoch from hour)::bigint * 1000, turnover::text)), '[]')
     from wallet_hours h where (h.account_id, h.wallet) = (w.account_id, w.wallet) and hour >= $2 and turnover <> 0) as history
  from (
    (wallet_balances full join read using (account_id, wallet))
    full join outgoing using (account_id, wallet) full join opened using (account_id, wallet)
  ) w
  left join lateral (
    select balance, at, turnover from wallet_readings r where (r.account_id, r.wallet) = (w.account_id, w.wallet)
    order by hour desc limit 1
  ) last on true
  where account_id = any($1) order by 1, 2`;

const isForCollections = (wallet: string) => wallet === walletId(currencyOf(wallet), COLLECTION_WALLET);

function warnBelowOf({ config: { float } }: Account, wallet: string): bigint | undefined {
  const level = float[wallet] ?? (isForCollections(wallet) ? undefined : float[currencyOf(wallet)]);
  return level && unitsOf(level.warn_below);
}

/** The provider's last reading plus what transfers have moved since, or else the ledger's balance. */
function estimatedBalance(row: Row, now: number): bigint | undefined {
  const { reading, read_at, moved_since, has_opening, ledger } = row;
  const isTrusted = read_at && (!has_opening || now - +read_at < READING_TRUSTED_FOR);
  if (isTrusted && reading !== null) return unitsOf(reading) + unitsOf(moved_since ?? '0');
  return has_opening ? unitsOf(ledger) : undefined;
}

function toPosition(account: Account, row: Row, now: number): Position {
  const { wallet, reading, read_at } = row;
  const ofMinor = (minor: string) => (minor === '0' ? 0n : unitsOf(formatMinor(BigInt(minor), currencyOf(wallet))));
  const [inFlight, queued] = [ofMinor(row.in_flight), ofMinor(row.queued)];
  const balance = estimatedBalance(row, now);
  const available = balance === undefined ? undefined : balance - inFlight - queued;
  const history = row.history.map(([hour, amount]) => ({ hour, amount: unitsOf(amount) }));
  const rate = usualRate(history, now);
  return {
    account: account.id,
    wallet,
    ledger: unitsOf(row.ledger),
    hasOpening: row.has_opening,
    reading: reading !== null && read_at ? { balance: unitsOf(reading), at: +read_at } : undefined,
    inFlight,
    queued,
    available,
    rate,
    timeLeftMs: available === undefined ? undefined : timeLeft(available, rate, now),
    warnBelow: warnBelowOf(account, wallet),
  };
}

export async function readPositions(sql: Sql, accounts: Account[], now: number): Promise<Position[]> {
  const rows = await sql.query<Row>(POSITIONS, [accounts.map(({ id }) => id), new Date(startOfHour(now) - USUAL_OVER)]);
  return accounts.flatMap((account) =>
    rows.filter((row) => row.account === account.id).map((row) => toPosition(account, row, now)),
  );
}

/**
 * A wallet that was low recovers only 10% above the threshold, so that one which hovers there does not alert at every
 * payout.
 */
export function isLow({ wallet, available, warnBelow, timeLeftMs }: Position, wasLow = false): boolean {
  if (available === undefined) return false;
  if (warnBelow !== undefined) return available < warnBelow + (wasLow ? warnBelow / 10n : 0n);
  return !isForCollections(wallet) && timeLeftMs !== undefined && timeLeftMs < DAY + (wasLow ? DAY / 10 : 0);
}

/** A position as it appears in `float show --json` and in alerts. */
export function presentPosition(position: Position) {
  const { account, wallet, reading, timeLeftMs } = position;
  const figure = (units: bigint | undefined) => (units === undefined ? null : figureOf(units, wallet));
  return {
    provider: account,
    wallet,
    currency: currencyOf(wallet),
    balance: figureOf(position.ledger, wallet),
    has_opening: position.hasOpening,
    provider_balance: figure(reading?.balance),
    provider_balance_at: reading ? iso(reading.at) : null,
    in_flight: figureOf(position.inFlight, wallet),
    queued: figureOf(position.queued, wallet),
    available: figure(position.available),
    seconds_left: timeLeftMs === undefined ? null : Math.floor(timeLeftMs / SECOND),
    warn_below: figure(position.warnBelow),
  };
}
