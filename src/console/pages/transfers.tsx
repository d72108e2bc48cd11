import { z } from 'zod';
import { TRANSFER_TYPES } from '../../domain/observation.js';
import { DAY } from '../../domain/time.js';
import { STATUSES } from '../../domain/transfer/status.js';
import { readBounds } from '../../statements/period.js';
import { byIndex } from '../figures/by-index.js';
import { day, read } from '../forms.js';
import { anyOf, Field, Filters, Select } from '../parts/form.js';
import { Heading, Page } from '../parts/layout.js';
import { cursor, TransferTable } from '../parts/transfer-table.js';
import { browse, MOST_COUNTED } from '../search.js';
import type { Site } from '../site.js';
import { capitalised, counted, dateOf } from '../words.js';

const DAYS_LISTED = 7;
const STATES = ['open', 'not_paid', ...STATUSES] as const;

const query = z.object({
  status: z.enum(STATES).optional(),
  type: z.enum(TRANSFER_TYPES).optional(),
  account: z.string().optional(),
  from: day.optional(),
  until: day.optional(),
  after: cursor,
});

export function transfersPage(site: Site): void {
  const { gateway } = site;
  site.needing('read').page('/transfers', async (ctx) => {
    const { timeZone } = ctx.state.session;
    const { after, from: first, until: last, ...filter } = read(query, ctx.query);
    const until = last ?? first ?? dateOf(gateway.clock(), timeZone);
    const from = first ?? dateOf(Date.parse(until) - (DAYS_LISTED - 1) * DAY);
    const bounds = readBounds({ from, to: until }, timeZone);
    const period = { from: new Date(bounds.from ?? 0), to: new Date(bounds.to ?? 0) };
    const { total, ...found } = await byIndex(gateway.database, (sql) => browse(sql, { ...filter, period }, after));
    const days = from === until ? `on ${from}` : `from ${from} to ${until}`;
    const which = filter.status === 'open' ? 'with no outcome yet, of any age' : `started ${days}`;
    const lead = `${total === MOST_COUNTED ? 'At least ' : ''}${counted(total, 'transfer')} ${which}.`;
    return (
      <Page title="Transfers" section="Transfers">
        <Heading title="Transfers" lead={lead} />
        <div class="card">
          <Filters action="/transfers">
            <Select name="status" label="Status" value={filter.status} options={anyOf(STATES, capitalised)} />
            <Select name="type" label="Type" value={filter.type} options={anyOf(TRANSFER_TYPES, capitalised)} />
            <Select
              name="account"
              label="Account"
              value={filter.account}
              options={anyOf(gateway.setup.accounts.keys())}
            />
            <Field name="from" kind="date" label="From" value={from} />
            <Field name="until" kind="date" label="To" value={until} />
            <button type="submit">Show</button>
          </Filters>
          <TransferTable {...found} empty="No transfer fits these filters." />
        </div>
      </Page>
    );
  });
}
