/** Counts what an adapter could not read, and notes which transfer it leaves waiting. */
import type { Account } from '../accounts/account.js';
import type { Exchange } from '../accounts/provider-call.js';
import { Throttled } from '../adapter/translate.js';
import type { Gateway } from '../runtime/gateway.js';
import type { Met } from './meanings.js';
import type { Place } from './places.js';
import { keepable, sampleOf } from './sample.js';
import { noteWait, type Waiter } from './waits.js';

type Body = Pick<Exchange, 'status' | 'received'>;

export function countCodes(gateway: Gateway, account: Account, met: Met[], bodies: Body[], transferId?: string): void {
  for (const { code, place } of met) {
    const kept = keepable(code, account.redactor);
    const body = bodies.findLast(({ received }) => received?.includes(code)) ?? bodies.at(-1) ?? {};
    const sample = account.redactor.text(sampleOf(body, kept));
    gateway.signals.emit('unlisted', { account: account.id, code: kept ?? '(free text)', place, sample, transferId });
  }
}

/** Counts a reply or callback that the adapter could not read. */
export function countUnreadable(gateway: Gateway, account: Account, place: Place, body: Body, transferId?: string) {
  const code = body.status === undefined ? '(unreadable)' : `(HTTP ${body.status})`;
  const sample = account.redactor.text(sampleOf(body));
  gateway.signals.emit('unlisted', { account: account.id, code, place, sample, transferId });
}

/** Counts the reply that made an adapter throw. A call that got no reply or was throttled has nothing to count. */
export function countThrown(
  gateway: Gateway,
  account: Account,
  place: Place,
  error: unknown,
  exchanges: Exchange[],
  transferId: string,
): void {
  const last = exchanges.at(-1);
  if (last?.status !== undefined && !(error instanceof Throttled))
    countUnreadable(gateway, account, place, last, transferId);
}

/**
 * Notes that a transfer is waiting on a code. It never throws, because a lost note only delays the transfer until its
 * next query or an operator's decision.
 */
export async function noteWaiting(gateway: Gateway, account: Account, met: Met[], waiter: Waiter): Promise<void> {
  const found = met.find(({ code, waits }) => waits && keepable(code, account.redactor));
  if (!found) return;
  // A send is noted without a meaning, so that the worker judges it later, once every send has been answered.
  const meaning = waiter.channel === 'send' ? undefined : account.meaningOf(found.code);
  await noteWait(gateway.database, account.id, waiter, found, meaning).catch((error: unknown) =>
    gateway.report('Noting an unlisted code', error),
  );
}
