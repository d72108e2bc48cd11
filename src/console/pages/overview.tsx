import { z } from 'zod';
import { fetchBalances } from '../../transfers/lookups.js';
import { type AccountState, accountStates, troubleOf } from '../figures/account-states.js';
import { PERIODS, type Period } from '../figures/activity.js';
import type { Backlog } from '../figures/backlog.js';
import { read } from '../forms.js';
import { AccountCard, AccountLink, Balances, StandingBadges } from '../parts/account-card.js';
import { Tile, TransferLink } from '../parts/bits.js';
import { Card, Heading, Page } from '../parts/layout.js';
import { Table } from '../parts/table.js';
import { useVisit } from '../parts/visit.js';
import type { Site } from '../site.js';
import { capitalised, clockOf, count, counted, duration, NO_FIGURE } from '../words.js';

const PERIOD_NAMES = Object.keys(PERIODS) as Period[];
const query = z.object({ period: z.enum(PERIOD_NAMES).catch('24h') });

const total = (rows: { count: number }[]) => rows.reduce((sum, row) => sum + row.count, 0);

function Tiles({ open, undelivered, reviewAfterMs }: Backlog & { reviewAfterMs: number }) {
  const { waiting, now } = useVisit();
  const toApprove = waiting.decisions + waiting.floatEntries;
  const [oldest] = open;
  const [mostBehind] = undelivered;
  const isOverdue = (row: { oldest: Date } | undefined) => row !== undefined && now - +row.oldest > reviewAfterMs;
  return (
    <div class="tiles">
      <Tile label="Open cases" value={count(waiting.cases)} tone={waiting.cases > 0 && 'warn'}>
        <a href="/cases">{toApprove > 0 ? `${counted(toApprove, 'proposal')} to approve` : 'See the queue'}</a>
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
      <Tile label="Delivery backlog" value={count(total(undelivered))} tone={isOverdue(mostBehind) && 'bad'}>
        {mostBehind ? `${mostBehind.app} is ${duration(now - +mostBehind.oldest)} behind` : 'No event is waiting'}
      </Tile>
    </div>
  );
}

const Causes = ({ activity }: AccountState) =>
  activity?.causes.slice(0, 3).map((cause) => <div>{`${capitalised(cause.code)}: ${count(cause.count)}`}</div>);

const Leads = ({ account: { id }, activity, stuck, cases }: AccountState) => (
  <div class="leads">
    {cases > 0 && <a href={`/cases?account=${id}`}>Its cases</a>}
    {stuck && <a href={`/transfers?status=open&account=${id}`}>{counted(stuck.count, 'open transfer')}</a>}
    {Boolean(activity?.total.unpaid) && <a href={`/transfers?status=not_paid&account=${id}`}>Not paid</a>}
  </div>
);

function Overview({
  period,
  accounts,
  asOf,
  ...tiles
}: Parameters<typeof Tiles>[0] & { period: Period; accounts: AccountState[]; asOf: number }) {
  const { timeZone } = useVisit();
  const troubled = accounts.filter((state) => troubleOf(state) > 0);
  const busy = accounts.flatMap(({ activity, ...state }) => (activity ? { activity, ...state } : []));
  const quiet = accounts.filter(({ activity }) => !activity);
  return (
    <Page title="Overview" section="Overview">
      <Heading title="Overview" lead={`As of ${clockOf(asOf, timeZone)}.`}>
        <nav class="switch" aria-label="Period">
          {PERIOD_NAMES.map((name) => (
            <a href={`/?period=${name}`} aria-current={name === period ? 'true' : undefined}>
              {PERIODS[name].label}
            </a>
          ))}
        </nav>
      </Heading>
      <Tiles {...tiles} />
      {troubled.length > 0 && (
        <Card title="Needs attention" tone="warn">
          <Table
            rows={troubled}
            columns={{ Account: AccountLink, State: StandingBadges, 'Top causes': Causes, 'Look at': Leads }}
            empty=""
          />
        </Card>
      )}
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

export function overviewPage(site: Site): void {
  const { gateway } = site;

  site.needing('read').page('/', async (ctx) => {
    const { period } = read(query, ctx.query);
    const { backlog, ...states } = await accountStates(gateway, period);
    return <Overview period={period} reviewAfterMs={gateway.setup.policy.reviewAfterMs} {...states} {...backlog} />;
  });

  site.needing('keep_books').action('/accounts/:id/balance', async ({ params: { id = '' } }) => {
    await fetchBalances(gateway, gateway.account(id));
    return `The balance at ${id} is up to date.`;
  });
}
