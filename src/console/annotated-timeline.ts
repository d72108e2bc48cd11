/**
 * Adds to a transfer's timeline what each callback said. Only a callback's body is stored, so its adapter parses it
 * again.
 */
import { fromStored, ownerOf, readCall, type StoredCall } from '../callbacks/reading.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import { inBrief } from '../transfers/send.js';
import { type TimelineEntry, timelineOf } from '../transfers/timeline.js';

export async function annotatedTimeline(gateway: Gateway, transfer: Transfer): Promise<TimelineEntry[]> {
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
      // The body is missing after retention or erasure.
      const said = entry.kind === 'callback' && stored?.body && (await saidIn(stored));
      return said ? { ...entry, summary: `${entry.summary} It says: ${said}.` } : entry;
    }),
  );
}
