/** Reads each account's balances on a schedule, and keeps them. */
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

/** While a wallet is low or empty, somebody is waiting to see a top-up arrive. */
const WHILE_LOW = 15 * SECOND;

/** A quarter of the time for which payouts have been held, within bounds: a short hold ends soon after its top-up. */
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

const KEEP = `
  insert into wallet_readings as r
  select $1, $2, date_trunc('hour', $3::timestamptz, 'UTC'), $3, $4,
    coalesce((select turnover from wallet_balances where account_id = $1 and wallet = $2), 0) - coalesce(sum(amount), 0)
  from postings where account_id = $1 and wallet = $2 and occurred_at > $3 and transfer_id is not null and line_id is null
  on conflict (account_id, wallet, hour) do update set at = excluded.at, balance = excluded.balance, turnover = excluded.turnover
  where r.at < excluded.at`;

// The smallest that waits or, with none waiting, the last that failed.
const SMALLEST_PAYOUT = `
  select coalesce(
    (select min(amount) from transfers where status = 'initiated' and type <> 'collection' and account_id = $1 and wallet = $2),
    (select amount from transfers where status = 'failed' and type <> 'collection' and account_id = $1 and wallet = $2
       and created_at > now() - interval '7 days' order by created_at desc limit 1),
    1) as minor`;

/** A probe is a real payout, and fails for good. None goes out while the balance shows that it would. */
async function spareProbes({ database, gate }: Gateway, account: string, wallet: string, balance: string, at: number) {
  const { holds } = await gate.holds.of(account);
  const hold = holds.find((one) => one.cause === 'provider_float_low' && one.wallet === wallet);
  if (!hold || at < hold.since) return;
  const [smallest] = await database.query<{ minor: string }>(SMALLEST_PAYOUT, [account, wallet]);
  const needed = unitsOf(formatMinor(BigInt(smallest?.minor ?? 1), currencyOf(wallet)));
  await gate.holds.knownEmptyFor(hold, unitsOf(balance) < needed ? 3 * WHILE_LOW : 0);
}

async function keep(gateway: Gateway, account: Account, balances: Balance[], at: number): Promise<void> {
  for (const { amount, currency, wallet: name } of balances.filter((one) => isCurrency(one.currency))) {
    const wallet = name ? walletId(currency, name) : usualWallet(account, currency);
    if (!wallet) continue;
    await gateway.database.query(KEEP, [account.id, wallet, new Date(at), amount]);
    await spareProbes(gateway, account.id, wallet, amount, at);
  }
}

const unkept = (sql: Sql, accounts: string[]) =>
  sql.query<{ id: string; balances: Money[]; at: Date }>(
    `select id, balances, balances_at as at from accounts a
     where id = any($1) and json_array_length(balances) > 0 and balances_at > now() - interval '1 hour' and not exists (
       select from wallet_readings
       where account_id = a.id and hour = date_trunc('hour', a.balances_at, 'UTC') and at >= a.balances_at)`,
    [accounts],
  );

/** Keeps the balances that came by callback, or that an app or an operator asked for. */
export async function keepStoredBalances(gateway: Gateway): Promise<void> {
  // Where wallets are read one by one, the stored figure may be the sum of several.
  const accounts = [...gateway.setup.accounts.values()].filter(({ provider }) => !provider.wallets?.balances);
  const ids = accounts.map(({ id }) => id);
  for (const { id, balances, at } of await unkept(gateway.database, ids)) {
    await keep(gateway, gateway.account(id), balances, +at);
  }
}

export async function readBalances(gateway: Gateway, account: Account): Promise<void> {
  const permit = await gateway.gate.admit(account.config, 'query', SECOND);
  if (typeof permit === 'string') return;
  const at = gateway.clock();
  const { provider } = account.open();
  const balances = await Promise.resolve(provider.wallets?.balances?.() ?? provider.balance?.())
    .catch((error: unknown) => {
      const sample = gateway.sampler.admit(`balance ${account.id}`);
      if (sample) gateway.log.warn({ account: account.id, why: account.explain(error), ...sample }, 'balance not read');
    })
    .finally(() => permit.done());
  if (!balances || balances === 'by_callback') return;
  await keep(gateway, account, balances, at);
  if (!provider.wallets?.balances) await storeBalances(gateway.database, account.id, balances, at);
}

export function readingWorker(gateway: Gateway): Worker {
  const startedAt = gateway.clock();
  /** An account that nothing alerts on waits one interval, so that its first read does not crowd a start. */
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
