/** Turns the refunds, disputes and returns that a sweep lists into queries about their transfers. */
import type { Account } from '../accounts/account.js';
import type { ListedChange } from '../adapter/lists.js';
import { digest } from '../domain/ids.js';
import { decide } from '../domain/news/decide.js';
import { mentions, type Report } from '../domain/news/report.js';
import { DAY } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';

/** How long a change is remembered. No list looks back this far, so a change brings only one query. */
const REMEMBERED = 200 * DAY;

/**
 * Requests one query for each change that has not been seen before. A change that matches no transfer is not
 * remembered, so it is tried again the next time that it is listed.
 */
export async function passOnChanges(gateway: Gateway, account: Account, changes: ListedChange[]): Promise<void> {
  if (changes.length === 0) return;
  const { database, writer } = gateway;
  const unseen = new Map(changes.map(({ id, about }) => [digest(id), about]));
  const seen = await database.query<{ digest: string }>(
    'select digest from swept_changes where account_id = $1 and digest = any($2)',
    [account.id, [...unseen.keys()]],
  );
  for (const row of seen) unseen.delete(row.digest);
  const passed = await Promise.all(
    [...unseen].map(async ([key, about]) => {
      const observations = account.clean([{ about, kind: 'ask' }]);
      const report: Report = { source: 'sweep', account: account.facts, observations };
      const { outcome } = await writer.submit({ ...mentions(report), decide: (draft) => decide(draft, report) });
      return outcome === 'unmatched' ? [] : [key];
    }),
  );
  if (passed.flat().length === 0) return;
  await database.query(
    `with forgotten as (delete from swept_changes where account_id = $1 and seen_at < $4)
     insert into swept_changes select $1, unnest($2::text[]), $3 on conflict do nothing`,
    [account.id, passed.flat(), new Date(gateway.clock()), new Date(gateway.clock() - REMEMBERED)],
  );
}
