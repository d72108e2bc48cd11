/** How each account is doing, with those in trouble first. */
import type { Account } from '../../accounts/account.js';
import type { Pause, Standing } from '../../accounts/standing.js';
import type { Money } from '../../domain/money.js';
import { takesCurrency } from '../../float/wallets.js';
import type { Gateway } from '../../runtime/gateway.js';
import { type Activity, type Period, readActivity } from './activity.js';
import { type Backlog, readBacklog } from './backlog.js';
import { byIndex } from './by-index.js';
import { cached } from './cached.js';

type StoredBalances = { balances: Money[]; at: Date };

export type AccountState = {
  account: Account;
  standing: Standing;
  activity: Activity | undefined;
  balances: StoredBalances | undefined;
  /** Its oldest open transfer, where that is older than `review_after`. */
  stuck: Backlog['open'][number] | undefined;
  cases: number;
};

/**
 * A few declines are normal. An account is failing if most of five or more transfers went unpaid, or if all of them
 * did.
 */
export function isFailing({ activity }: AccountState): boolean {
  const { paid = 0, unpaid = 0 } = activity?.total ?? {};
  return unpaid > paid && (paid === 0 || paid + unpaid >= 5);
}

/** A score for sorting, which is zero if nothing is wrong. Each sign outweighs all that follow it. */
export function troubleOf(state: AccountState): number {
  const { standing, stuck, cases } = state;
  const signs = [
    standing.holds.length > 0,
    isFailing(state),
    stuck,
    standing.paused || standing.pauses.length > 0,
    cases,
  ];
  return signs.reduce<number>((rank, sign) => rank * 2 + (sign ? 1 : 0), 0);
}

/** A corridor's pause applies to every account, but is shown only at those that take its currency. */
const affects = ({ currency }: Pause, account: Account): boolean => !currency || takesCurrency(account, currency);

function figuresOf({ database, clock }: Gateway) {
  const over = (period: Period) =>
    cached(async () => {
      const asOf = clock();
      const activity = await byIndex(database, (sql) => readActivity(sql, asOf, period));
      return { asOf, activity };
    });
  return { '1h': over('1h'), '24h': over('24h'), '7d': over('7d') };
}

const figures = new WeakMap<Gateway, ReturnType<typeof figuresOf>>();

/**
 * The activity is cached for a few seconds, and `asOf` says when it was read. The other figures are read fresh, because
 * they link to lists that must agree with them.
 */
export async function accountStates(gateway: Gateway, period: Period) {
  const { database, setup, gate, clock } = gateway;
  const own = figures.get(gateway) ?? figuresOf(gateway);
  figures.set(gateway, own);
  const [{ asOf, activity }, backlog, stored] = await Promise.all([
    own[period](),
    readBacklog(database),
    database.query<{ id: string; balances: Money[] | null; at: Date; cases: number }>(
      `select id, balances, balances_at as at,
         (select count(*)::int from cases where account_id = accounts.id and closed_at is null) as cases
       from accounts`,
    ),
  ]);
  const overdue = backlog.open.filter(({ oldest }) => clock() - +oldest > setup.policy.reviewAfterMs);
  const accounts = await Promise.all(
    [...setup.accounts.values()].map(async (account): Promise<AccountState> => {
      const row = stored.find(({ id }) => id === account.id);
      const standing = await gate.holds.of(account.id);
      return {
        account,
        standing: { ...standing, pauses: standing.pauses.filter((pause) => affects(pause, account)) },
        activity: activity.get(account.id),
        balances: row?.balances ? { balances: row.balances, at: row.at } : undefined,
        stuck: overdue.find((open) => open.account === account.id),
        cases: row?.cases ?? 0,
      };
    }),
  );
  return { asOf, backlog, accounts: accounts.toSorted((a, b) => troubleOf(b) - troubleOf(a)) };
}
