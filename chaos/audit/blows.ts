/** Whether a disruption explains why the gateway has no answer to a send. */
import type { Stage } from '../stage.js';
import type { Dossier } from './dossiers.js';

/**
 * An instance keeps an answer in memory until the database takes it, and tries for this long (transfers/dispatch.ts).
 * A kill in the meantime loses the answer.
 */
export const ANSWER_HELD_MS = 60_000;
/** A blow's time is noted just before it takes effect. */
const BLOW_TAKES_MS = 500;
/** A reply that is noted this close to the timeout is the timeout. */
const TIMER_SLACK_MS = 50;

/** Whether something was killed, frozen or cut during one of the transfer's sends, or a starved machine timed it out. */
export function wasStruck({ transfer }: Dossier, { blows, timing }: Stage): boolean {
  const near = blows.filter(({ account = transfer.account_id }) => account === transfer.account_id);
  return transfer.sends.some((sent) => {
    const deadline = +sent + timing.providerTimeout;
    if (near.some(({ at }) => at >= +sent - BLOW_TAKES_MS && at <= deadline)) return true;
    const reply = transfer.replies.find((at) => at > sent);
    if (reply) return +reply >= deadline - TIMER_SLACK_MS;
    return near.some(({ isKill, at }) => isKill && at >= +sent && at <= +sent + ANSWER_HELD_MS);
  });
}
