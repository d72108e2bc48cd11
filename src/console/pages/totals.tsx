import type { Readable } from 'node:stream';
import { z } from 'zod';
import { DAY } from '../../domain/time.js';
import { csvOf } from '../../statements/csv.js';
import { exportTransfers } from '../../statements/export.js';
import { readBounds } from '../../statements/period.js';
import { type DailyTotal, dailyTotals, TOTAL_COLUMNS } from '../../statements/totals.js';
import { byIndex } from '../figures/by-index.js';
import { MOVEMENT_COLUMNS, movementsIn } from '../figures/movements.js';
import { day, read } from '../forms.js';
import { anyOf, Field, Filters, Select, ZoneSelect } from '../parts/form.js';
import { Heading, Page } from '../parts/layout.js';
import { Table } from '../parts/table.js';
import type { ConsoleContext, Site } from '../site.js';
import { capitalised, counted, dateOf, grouped, NO_FIGURE } from '../words.js';

const USUAL_DAYS = 7;
const DOWNLOADS = { totals: 'Totals', movements: 'Movements', transfers: 'Transfers' };

const query = z.object({
  from: day.optional(),
  to: day.optional(),
  account: z.string().optional(),
  timeZone: z.string().optional(),
});

function filterOf(ctx: ConsoleContext, now: number) {
  const { timeZone = ctx.state.session.timeZone, account, ...days } = read(query, ctx.query);
  const { to = dateOf(now, timeZone), from = dateOf(Date.parse(to) - (USUAL_DAYS - 1) * DAY) } = days;
  return { from, to, account, timeZone };
}
type Filter = ReturnType<typeof filterOf>;

const COUNT_OF = { collected: 'collections', paid_out: 'payouts', refunded: 'refunds' } as const;
const SUMS = ['collected', 'paid_out', 'refunded', 'taken_back', 'returned', 'net', 'fees'] as const;

function Fees({ row: { fees, fees_unknown } }: { row: DailyTotal }) {
  if (fees === null) return <span class="muted">Unknown</span>;
  return (
    <>
      {grouped(fees)} {fees_unknown > 0 && <small>unknown for {counted(fees_unknown, 'transfer')}</small>}
    </>
  );
}

function Sum({ row, name }: { row: DailyTotal; name: (typeof SUMS)[number] }) {
  if (name === 'net') return <strong>{grouped(row.net)}</strong>;
  if (name === 'fees') return <Fees row={row} />;
  if (!/[1-9]/.test(row[name])) return <span class="muted">{NO_FIGURE}</span>;
  const transfers = name in COUNT_OF && row[COUNT_OF[name as keyof typeof COUNT_OF]];
  return (
    <>
      {grouped(row[name])} {transfers !== false && <small>{counted(transfers, 'transfer')}</small>}
    </>
  );
}

function Totals({ rows, filter, accounts }: { rows: DailyTotal[]; filter: Filter; accounts: string[] }) {
  const { from, to, account, timeZone } = filter;
  return (
    <Page title="Daily totals" section="Daily totals">
      <Heading
        title="Daily totals"
        lead={`What moved each day in ${timeZone}. A reversal or a correction counts on its own day.`}
      />
      <div class="card">
        <Filters action="/totals">
          <Field name="from" kind="date" label="From" value={from} />
          <Field name="to" kind="date" label="To" value={to} />
          <Select name="account" label="Account" value={account} options={anyOf(accounts)} />
          <ZoneSelect label="Time zone of the days" value={timeZone} />
          <button type="submit">Show</button>
          <div class="buttons downloads">
            {Object.entries(DOWNLOADS).map(([name, label]) => (
              <button type="submit" formaction={`/${name}.csv`}>
                {label} as CSV
              </button>
            ))}
            <small>The movements add up to these totals. The transfers go by the day that they started.</small>
          </div>
        </Filters>
        <div class="wide" role="region" aria-label="Totals" tabindex={0}>
          <Table
            rows={rows.toSorted((a, b) => b.day.localeCompare(a.day))}
            empty="No money moved in this period."
            figures={SUMS.map(capitalised)}
            columns={{
              Day: (row) => row.day,
              Account: (row) => row.account,
              Currency: (row) => row.currency,
              ...Object.fromEntries(
                SUMS.map((name) => [capitalised(name), (row: DailyTotal) => <Sum row={row} name={name} />]),
              ),
            }}
          />
        </div>
      </div>
    </Page>
  );
}

export function totalsPage(site: Site): void {
  const { gateway } = site;
  const { database, clock } = gateway;
  const totalsFor = (filter: Filter) => byIndex(database, (sql) => dailyTotals(sql, filter, clock()));

  site.needing('read_books').page('/totals', async (ctx) => {
    const filter = filterOf(ctx, clock());
    return <Totals rows={await totalsFor(filter)} filter={filter} accounts={[...gateway.setup.accounts.keys()]} />;
  });

  const download = (name: keyof typeof DOWNLOADS, csvFor: (filter: Filter) => Promise<Readable>) =>
    site.needing('read_books').download(
      `/${name}.csv`,
      async (ctx) => {
        const filter = filterOf(ctx, clock());
        const { from, to, account = 'every account' } = filter;
        ctx.body = await csvFor(filter);
        await site.auditExport(ctx, `The ${name} of ${account.slice(0, 64)}, from ${from} to ${to}.`);
        ctx.attachment(`${name}-${from}-to-${to}.csv`);
        ctx.type = 'csv';
      },
      '/totals',
    );
  download('totals', async (filter) => csvOf(TOTAL_COLUMNS, await totalsFor(filter)));
  download('movements', async (filter) => {
    const { timeZone, account } = filter;
    return csvOf(MOVEMENT_COLUMNS, movementsIn(database, readBounds(filter, timeZone), timeZone, account));
  });
  download('transfers', async (filter) => exportTransfers(database, filter));
}
