import { z } from 'zod';
import { withoutInvisible } from '../../domain/text.js';
import { read } from '../forms.js';
import { Heading, Page } from '../parts/layout.js';
import { cursor, TransferTable } from '../parts/transfer-table.js';
import { search } from '../search.js';
import type { Site } from '../site.js';

const query = z.object({
  q: z.string().trim().max(255, 'may have at most 255 characters.').default(''),
  after: cursor,
});

const NOTHING =
  'No transfer has that phone number, reference, receipt or id. Search needs the whole value; for a phone, try it with its country code.';

export function searchPage(site: Site): void {
  site.needing('read').page('/search', async (ctx) => {
    const { q, after } = read(query, ctx.query);
    if (!q) return '/transfers';
    const found = await search(site.gateway, q, after);
    const named = found.transfers.find(({ id }) => id === withoutInvisible(q).trim().toLowerCase());
    if (named) return `/transfers/${named.id}`;
    return (
      <Page title="Search" section="Transfers" query={q}>
        <Heading title={`Transfers for “${q}”`} />
        <div class="card">
          <TransferTable {...found} empty={NOTHING} />
        </div>
      </Page>
    );
  });
}
