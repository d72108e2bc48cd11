/** What each callback said. Only its body is stored, so the adapter reads it again. */
import { fromStored, ownerOf, readCall, type StoredCall } from '../callbacks/reading.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import { inBrief } from '../transfers/send.js';
import { type TimelineEntry, timelineOf } from '../transfers/timeline.js';

/** The transfer's timeline, as the console tells it. */
export async function storyOf(gateway: Gateway, transfer: Transfer): Promise<TimelineEntry[]> {
  const { setup, database } = gateway;
  const owners = new Map<string, ReturnType<typeof ownerOf>>();

  async function saidIn(stored: StoredCall): Promise<string> {
    const { own: url } = stored;
    const key = `${url?.transferId} ${url?.attempt} ${Boolean(url?.askedAt)}`;
    if (url && !owners.has(key)) owners.set(key, ownerOf(gateway, url));
    const owner = await owners.get(key);
    const account = setup.accounts.get(owner?.account ?? transfer.account);
    if (!account) return '';
    const call = fromStored(setup.urls.publicUrl, stored, owner?.own);
    const { observations } = readCall(account, call, 'content', url, owner?.resent).report;
    return inBrief(observations.filter(({ kind }) => kind !== 'ask'));
  }

  return Promise.all(
    (await timelineOf(database, transfer.id)).map(async (entry) => {
      const stored = entry.detail as StoredCall | null | undefined;
      // Retention and erasure take the body away.
      const said = entry.kind === 'callback' && stored?.body && (await saidIn(stored));
      return said ? { ...entry, summary: `${entry.summary} It says: ${said}.` } : entry;
    }),
  );
}
