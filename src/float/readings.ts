/** Reads each account's balances from its provider on a schedule, and stores the readings. */
import type { Account } from '../accounts/account.js';
import type { Balance } from '../adapter/contract.js';
import type { Sql } from '../db/database.js';
import { formatMinor, isCurrency, type Money } from '../domain/money.js';
import { SECOND } from '../domain/time.js';
import { walletId } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import { storeBalances } from '../transfers/lookups.js';
import { ClaimLoop, type Worker } from '../worker/claim-loop.js';
import { currencyOf, unitsOf } from './figures.js';
import { usualWallet } from './wallets.js';

/** The interval while a wallet is low or empty. It is short because somebody is waiting to see a top-up arrive. */
const WHILE_LOW = 15 * SECOND;

/**
 * While payouts are held, the interval is a quarter of the hold's age, from 1 second up to `WHILE_LOW`. A new hold
 * therefore ends soon after its top-up.
 */
const WHILE_HELD = `least(greatest((now() - since) / 4, interval '1 second'), ${WHILE_LOW} * interval '1 ms')`;

const CLAIM = `
  update accounts a set balance_asked_at = now() from unnest($1::text[], $2::timestamptz[]) wanted (id, first_at)
  where a.id = wanted.id and (
    coalesce(balance_asked_at + $3 * interval '1 ms', wanted.first_at) <= now()
    or coalesce(balance_asked_at, '-infinity') + least(
      (select min(${WHILE_HELD}) from holds where account_id = a.id and cause = 'provider_float_low'),
      (select min(${WHILE_LOW} * interval '1 ms') from alert_conditions where kind = 'float' and data ->> 'provider' = a.id)
    ) <= now())
  returning a.id as lane`;

const STORE_READING = `
  insert into wallet_readings as r
  select $1, $2, date_trunc('hour', $3::timestamptz, 'UTC'), $3, $4,
    coalesce((select turnover from wallet_balances where account_id = $1 and wallet = $2), 0) - coalesce(sum(amount), 0)
  from postings where account_id = $1 and wallet = $2 and occurred_at > $3 and transfer_id is not null and line_id is null
  on conflict (account_id, wallet, hour) do update set at = excluded.at, balance = excluded.balance, turnover = excluded.turnover
  where r.at < excluded.at`;

// The amount of the smallest waiting payout or, if none waits, of the last one that failed.
const SMALLEST_PAYOUT = `
  select coalesce(
    (select min(amount) from transfers where status = 'initiated' and type <> 'collection' and account_id = $1 and wallet = $2),
    (select amount from transfers where status = 'failed' and type <> 'collection' and account_id = $1 and wallet = $2
       and created_at > now() - interval '7 days' order by created_at desc limit 1),
    1) as minor`;

/**
 * A hold for low float ends when a probe, which is a real payout, succeeds. A probe that fails is lost for good, so
 * none is sent while the balance is too low to cover it.
 */
async function deferProbes({ database, gate }: Gateway, account: string, wallet: string, balance: string, at: number) {
  const { holds } = await gate.holds.of(account);
  const hold = holds.find((one) => one.cause === 'provider_float_low' && one.wallet === wallet);
  if (!hold || at < hold.since) return;
  const [smallest] = await database.query<{ minor: string }>(SMALLEST_PAYOUT, [account, wallet]);
  const needed = unitsOf(formatMinor(BigInt(smallest?.minor ?? 1), currencyOf(wallet)));
  await gate.holds.knownEmptyFor(hold, unitsOf(balance) < needed ? 3 * WHILE_LOW : 0);
}

async function storeReadings(gateway: Gateway, account: Account, balances: Balance[], at: number): Promise<void> {
  for (const { amount, currency, wallet: name } of balances.filter((one) => isCurrency(one.currency))) {
    const wallet = name ? walletId(currency, name) : usualWallet(account, currency);
    if (!wallet) continue;
    await gateway.database.query(STORE_READING, [account.id, wallet, new Date(at), amount]);
    await deferProbes(gateway, account.id, wallet, amount, at);
  }
}

const balancesWithoutReading = (sql: Sql, accounts: string[]) =>
  sql.query<{ id: string; balances: Money[]; at: Date }>(
    `select id, balances, balances_at as at from accounts a
     where id = any($1) and json_array_length(balances) > 0 and balances_at > now() - interval '1 hour' and not exists (
       select from wallet_readings
       where account_id = a.id and hour = date_trunc('hour', a.balances_at, 'UTC') and at >= a.balances_at)`,
    [accounts],
  );

/** Stores as readings the balances that came by callback, or that an app or an operator requested. */
export async function keepStoredBalances(gateway: Gateway): Promise<void> {
  // If the adapter reads wallets one by one, the account's stored balance may be the sum of several, so it is not used.
  const accounts = [...gateway.setup.accounts.values()].filter(({ provider }) => !provider.wallets?.balances);
  const ids = accounts.map(({ id }) => id);
  for (const { id, balances, at } of await balancesWithoutReading(gateway.database, ids)) {
    await storeReadings(gateway, gateway.account(id), balances, +at);
  }
}

export async function readBalances(gateway: Gateway, account: Account): Promise<void> {
  const permit = await gateway.gate.acquire(account.config, 'query', SECOND);
  if (typeof permit === 'string') return;
  const at = gateway.clock();
  const read = async () => {
    const { provider } = account.open();
    return provider.wallets?.balances?.() ?? provider.balance?.();
  };
  const balances = await read()
    .catch((error: unknown) => {
      const sample = gateway.sampler.sample(`balance ${account.id}`);
      if (sample) gateway.log.warn({ account: account.id, why: account.explain(error), ...sample }, 'balance not read');
    })
    .finally(() => permit.done());
  if (!balances || balances === 'by_callback') return;
  await storeReadings(gateway, account, balances, at);
  if (!account.provider.wallets?.balances) await storeBalances(gateway.database, account.id, balances, at);
}

export function readingWorker(gateway: Gateway): Worker {
  const startedAt = gateway.clock();
  /** An account without alerts or float levels waits one interval for its first reading, to keep start-up light. */
  const firstReadOf = (id: string) => {
    const { alerts, balance_every } = gateway.setup.config;
    const isWatched = alerts.length > 0 || Object.keys(gateway.account(id).config.float).length > 0;
    return new Date(isWatched ? 0 : startedAt + balance_every);
  };
  return new ClaimLoop({
    lanes: () =>
      [...gateway.setup.accounts.values()].flatMap(({ id, config, provider }) =>
        config.enabled && provider.balance ? { key: id, room: 1 } : [],
      ),
    claim(lanes) {
      const ids = lanes.map(({ key }) => key);
      const values = [ids, ids.map(firstReadOf), gateway.setup.config.balance_every];
      return gateway.database.query<{ lane: string }>(CLAIM, values);
    },
    run: ({ lane }) => readBalances(gateway, gateway.account(lane)),
    onError: (error) => gateway.report('Reading a balance', error),
  });
}
