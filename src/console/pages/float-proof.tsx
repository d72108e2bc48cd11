import { z } from 'zod';
import { JOURNAL_COLUMNS, journalRows } from '../../float/journal.js';
import { proveFloat } from '../../float/proof.js';
import { csvOf } from '../../statements/csv.js';
import { readBounds } from '../../statements/period.js';
import { statementZoneOf } from '../../statements/time-zone.js';
import { day, read } from '../forms.js';
import { Empty } from '../parts/bits.js';
import { Field, Filters, optionsOf, Select } from '../parts/form.js';
import { Heading, Page } from '../parts/layout.js';
import { ProofCard } from '../parts/proof-card.js';
import type { ConsoleContext, Site } from '../site.js';
import { dateOf } from '../words.js';

const query = z.object({ account: z.string().optional(), from: day.optional(), to: day.optional() });

export function floatProofPage(site: Site): void {
  const { gateway } = site;
  const { database, clock } = gateway;
  const accountIds = () => [...gateway.setup.accounts.keys()];

  /** By default the month so far. */
  function filterOf(ctx: ConsoleContext) {
    const {
      account = accountIds()[0] ?? '',
      to = dateOf(clock()),
      from = `${to.slice(0, 8)}01`,
    } = read(query, ctx.query);
    const timeZone = statementZoneOf(gateway.account(account));
    return { account, from, to, timeZone, bounds: readBounds({ from, to }, timeZone) };
  }

  site.needing('read_books').page('/float/proof', async (ctx) => {
    const { account, from, to, timeZone, bounds } = filterOf(ctx);
    const { wallets } = await proveFloat(database, account, bounds.from ?? 0, bounds.to ?? clock());
    return (
      <Page title="Float proof" section="Float">
        <Heading title="Float proof" lead={`Our ledger against the statements' balance. Days begin in ${timeZone}.`} />
        <div class="card">
          <Filters action="/float/proof">
            <Select name="account" label="Account" value={account} options={optionsOf(accountIds())} />
            <Field name="from" kind="date" label="From" value={from} />
            <Field name="to" kind="date" label="To" value={to} />
            <button type="submit">Prove</button>
            <button type="submit" formaction="/float/journal.csv">
              Journal as CSV
            </button>
          </Filters>
          {wallets.length === 0 && <Empty>No money moved, and no statement covers this period.</Empty>}
        </div>
        {wallets.map((proof) => (
          <ProofCard proof={proof} />
        ))}
      </Page>
    );
  });

  site.needing('read_books').download(
    '/float/journal.csv',
    async (ctx) => {
      const { account, from, to, timeZone, bounds } = filterOf(ctx);
      await site.auditExport(ctx, `The journal of ${account}, from ${from} to ${to}.`);
      ctx.body = csvOf(JOURNAL_COLUMNS, journalRows(database, { account, timeZone, ...bounds }));
      ctx.attachment(`journal-${account}-${from}-to-${to}.csv`);
      ctx.type = 'csv';
    },
    '/float/proof',
  );
}
