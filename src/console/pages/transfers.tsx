import { z } from 'zod';
import { DAY } from '../../domain/time.js';
import { STATUSES } from '../../domain/transfer/status.js';
import { byIndex } from '../figures/by-index.js';
import { day, read } from '../forms.js';
import { anyOf, Field, Select } from '../parts/form.js';
import { Heading, Page } from '../parts/layout.js';
import { cursor, TransferTable } from '../parts/transfer-table.js';
import { browse } from '../search.js';
import type { Site } from '../site.js';
import { capitalised, dateOf } from '../words.js';

const DAYS_LISTED = 7;
const STATES = ['open', ...STATUSES] as const;
const TYPES = ['collection', 'payout', 'refund'] as const;

const query = z.object({
  status: z.enum(STATES).optional(),
  type: z.enum(TYPES).optional(),
  account: z.string().optional(),
  until: day.optional(),
  after: cursor,
});

export function transfersPage(site: Site): void {
  const { gateway } = site;
  site.needing('read').page('/transfers', async (ctx) => {
    const { until = dateOf(gateway.clock()), after, ...filter } = read(query, ctx.query);
    const to = new Date(Date.parse(until) + DAY);
    const from = new Date(+to - DAYS_LISTED * DAY);
    const found = await byIndex(gateway.database, (sql) => browse(sql, { ...filter, period: { from, to } }, after));
    const lead =
      filter.status === 'open' ? 'All that have no outcome yet.' : `Started from ${dateOf(from)} to ${until}.`;
    return (
      <Page title="Transfers" section="Transfers">
        <Heading title="Transfers" lead={lead} />
        <div class="card">
          <form class="filters" action="/transfers">
            <Select name="status" label="Status" value={filter.status} options={anyOf(STATES, capitalised)} />
            <Select name="type" label="Type" value={filter.type} options={anyOf(TYPES, capitalised)} />
            <Select
              name="account"
              label="Account"
              value={filter.account}
              options={anyOf(gateway.setup.accounts.keys())}
            />
            <Field name="until" kind="date" label="Seven days up to" value={until} />
            <button type="submit">Show</button>
          </form>
          <TransferTable {...found} empty="No transfer fits these filters." />
        </div>
      </Page>
    );
  });
}
