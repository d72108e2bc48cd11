import { z } from 'zod';
import type { Gateway } from '../../runtime/gateway.js';
import { fetchBalances } from '../../transfers/lookups.js';
import { type Activity, PERIODS, type Period, readActivity } from '../figures/activity.js';
import { type Backlog, readBacklog } from '../figures/backlog.js';
import { byIndex } from '../figures/by-index.js';
import { cached } from '../figures/cached.js';
import { read } from '../forms.js';
import {
  AccountCard,
  AccountLink,
  type AccountState,
  Balances,
  StandingBadges,
  type StoredBalances,
} from '../parts/account-card.js';
import { Tile, TransferLink } from '../parts/bits.js';
import { Card, Heading, Page } from '../parts/layout.js';
import { Table } from '../parts/table.js';
import { useVisit } from '../parts/visit.js';
import type { Site } from '../site.js';
import { count, counted, duration, NO_FIGURE } from '../words.js';

const PERIOD_NAMES = Object.keys(PERIODS) as Period[];
const query = z.object({ period: z.enum(PERIOD_NAMES).catch('24h') });

const total = (rows: { count: number }[]) => rows.reduce((sum, row) => sum + row.count, 0);

function Tiles({ open, undelivered, reviewAfterMs }: Backlog & { reviewAfterMs: number }) {
  const { waiting, now } = useVisit();
  const [oldest] = open;
  const [latest] = undelivered;
  const isOverdue = (row: { oldest: Date } | undefined) => row !== undefined && now - +row.oldest > reviewAfterMs;
  return (
    <div class="tiles">
      <Tile label="Open cases" value={count(waiting.cases)} tone={waiting.cases > 0 && 'warn'}>
        <a href="/cases">
          {waiting.decisions > 0 ? `${counted(waiting.decisions, 'decision')} to approve` : 'See the queue'}
        </a>
      </Tile>
      <Tile label="Open transfers" value={count(total(open))}>
        <a href="/transfers?status=open">No outcome yet</a>
      </Tile>
      <Tile
        label="Oldest open transfer"
        value={oldest ? duration(now - +oldest.oldest) : NO_FIGURE}
        tone={isOverdue(oldest) && 'warn'}
      >
        {oldest ? <TransferLink id={oldest.oldestId}>At {oldest.account}</TransferLink> : 'Nothing is waiting'}
      </Tile>
      <Tile label="Delivery backlog" value={count(total(undelivered))} tone={isOverdue(latest) && 'bad'}>
        {latest ? `${latest.app} is ${duration(now - +latest.oldest)} behind` : 'No event is waiting'}
      </Tile>
    </div>
  );
}

function Overview({
  period,
  accounts,
  ...tiles
}: Parameters<typeof Tiles>[0] & { period: Period; accounts: AccountState[] }) {
  const busy = accounts.flatMap(({ activity, ...state }) => (activity ? { activity, ...state } : []));
  const quiet = accounts.filter(({ activity }) => !activity);
  return (
    <Page title="Overview" section="Overview">
      <Heading title="Overview">
        <nav class="switch" aria-label="Period">
          {PERIOD_NAMES.map((name) => (
            <a href={`/?period=${name}`} aria-current={name === period ? 'true' : undefined}>
              {PERIODS[name].label}
            </a>
          ))}
        </nav>
      </Heading>
      <Tiles {...tiles} />
      {busy.length > 0 && (
        <p class="legend">
          <span>Each bar is {duration(PERIODS[period].slotMs)}, with the latest on the right.</span>
          <span class="paid">Paid</span>
          <span class="unpaid">Not paid</span>
          <span class="open">Open</span>
        </p>
      )}
      <div class="accounts">
        {busy.map((state) => (
          <AccountCard {...state} />
        ))}
      </div>
      {(quiet.length > 0 || accounts.length === 0) && (
        <Card title="No transfers in this period">
          <Table
            rows={quiet}
            columns={{ Account: AccountLink, State: StandingBadges, Balance: Balances }}
            empty="No account is configured yet."
          />
        </Card>
      )}
    </Page>
  );
}

async function accountStates(
  { database, setup, gate }: Gateway,
  activity: Map<string, Activity>,
): Promise<AccountState[]> {
  const stored = await database.query<StoredBalances & { id: string }>(
    'select id, balances, balances_at as at from accounts where balances is not null',
  );
  return Promise.all(
    [...setup.accounts.values()].map(async (account) => ({
      account,
      standing: await gate.holds.of(account.id),
      activity: activity.get(account.id),
      balances: stored.find(({ id }) => id === account.id),
    })),
  );
}

export function overviewPage(site: Site): void {
  const { gateway } = site;
  const { database, clock } = gateway;
  const backlog = cached(() => readBacklog(database));
  const activityIn = (period: Period) => cached(() => byIndex(database, (sql) => readActivity(sql, clock(), period)));
  const activity = { '1h': activityIn('1h'), '24h': activityIn('24h'), '7d': activityIn('7d') };

  site.needing('read').page('/', async (ctx) => {
    const { period } = read(query, ctx.query);
    const accounts = await accountStates(gateway, await activity[period]());
    return (
      <Overview
        period={period}
        accounts={accounts}
        reviewAfterMs={gateway.setup.policy.reviewAfterMs}
        {...(await backlog())}
      />
    );
  });

  site.needing('keep_books').action('/accounts/:id/balance', async ({ params: { id = '' } }) => {
    await fetchBalances(gateway, gateway.account(id));
    return `The balance at ${id} is up to date.`;
  });
}
