import { listEntries } from '../../float/entries.js';
import { type History, readHistory } from '../../float/history.js';
import { isLow, type Position, readPositions } from '../../float/positions.js';
import { BalanceChart, chartBegins } from '../parts/balance-chart.js';
import { Ago, Badge, Empty, Facts } from '../parts/bits.js';
import { Heading, Live, Page } from '../parts/layout.js';
import { useVisit } from '../parts/visit.js';
import type { Site } from '../site.js';
import { duration, groupedSum } from '../words.js';
import { Approvals, floatEntryActions, Recorded } from './float-entries.js';

const ENTRIES_LISTED = 30;

const dayAndHour = new Intl.DateTimeFormat('en-GB', {
  weekday: 'short',
  day: 'numeric',
  month: 'short',
  hour: '2-digit',
  minute: '2-digit',
  timeZone: 'UTC',
  timeZoneName: 'short',
});

const Noted = ({ value, note }: { value: string; note: string }) => (
  <>
    {value}
    <small>{note}</small>
  </>
);

function TimeLeft({ position: { available, timeLeftMs } }: { position: Position }) {
  const { now } = useVisit();
  if (available === undefined) return <Noted value="Unknown" note="No balance is known" />;
  if (timeLeftMs === undefined) return <Noted value="Over 4 weeks" note="At the usual rate" />;
  if (timeLeftMs === 0) return <Noted value="None" note="Top it up now" />;
  return <Noted value={duration(timeLeftMs)} note={`Until ${dayAndHour.format(now + timeLeftMs)}`} />;
}

function Wallet({ position, history }: { position: Position; history: History }) {
  const { account, wallet, ledger, hasOpening, reading, inFlight, queued } = position;
  const sum = (units: bigint) => groupedSum(units, wallet);
  return (
    <section class={`card wallet ${isLow(position) ? 'bad' : ''}`} aria-label={`${account} ${wallet}`}>
      <div class="spread">
        <h2>
          {account} <small>{wallet}</small>
        </h2>
        <span class="badges">
          {isLow(position) && <Badge tone="bad">Low</Badge>}
          <a href={`/float/proof?${new URLSearchParams({ account })}`}>Proof and journal</a>
        </span>
      </div>
      <Facts
        facts={{
          'Time left': <TimeLeft position={position} />,
          'Our balance': hasOpening ? sum(ledger) : <Noted value="No opening yet" note={`${sum(ledger)} has moved`} />,
          "The provider's": reading ? (
            <>
              {sum(reading.balance)}
              <small>
                <Ago at={reading.at} />
              </small>
            </>
          ) : (
            'Not read'
          ),
          'In flight': sum(inFlight),
          Queued: sum(queued),
        }}
      />
      <BalanceChart position={position} history={history} />
    </section>
  );
}

/** Providers report every currency that they know, and most of those wallets are empty and unused. */
const isInUse = ({ ledger, hasOpening, reading, inFlight, queued, warnBelow }: Position) =>
  hasOpening || [ledger, reading?.balance, inFlight, queued, warnBelow].some(Boolean);

export function floatPage(site: Site): void {
  const { gateway } = site;
  const { database, clock } = gateway;

  site.needing('read_books').page('/float', async () => {
    const accounts = [...gateway.setup.accounts.values()];
    const now = clock();
    const positions = (await readPositions(database, accounts, now)).filter(isInUse);
    const wallets: Parameters<typeof Wallet>[0][] = [];
    for (const position of positions.toSorted((a, b) => Number(isLow(b)) - Number(isLow(a)))) {
      wallets.push({ position, history: await readHistory(database, position, chartBegins(now), now) });
    }
    const entries = await listEntries(database, ENTRIES_LISTED);
    return (
      <Page title="Float" section="Float">
        <Heading title="Float" lead="What you hold at each provider, and how long it lasts at the usual rate." />
        <Approvals entries={entries.filter(({ state }) => state === 'proposed')} />
        <Live id="wallets">
          {wallets.length === 0 && <Empty>No money has moved, and no balance has been read.</Empty>}
          {wallets.map((wallet) => (
            <Wallet {...wallet} />
          ))}
        </Live>
        <Recorded
          entries={entries.filter(({ state }) => state === 'recorded')}
          accounts={accounts.map(({ id }) => id)}
        />
      </Page>
    );
  });
  floatEntryActions(site.needing('keep_books'));
}
