/** Whether a disruption explains why the gateway has no answer to a send. */
import type { Blow, Stage } from '../stage.js';
import type { Dossier } from './dossiers.js';

/** A call on a silent connection fails after 15 seconds. It is then soon tried again, on a new connection. */
export const SILENCE_LASTS_MS = 20_000;
/** A blow's time is noted just before it takes effect. */
const BLOW_TAKES_MS = 500;
/** A reply that is noted this close to the timeout is the timeout. */
const TIMER_SLACK_MS = 50;

/**
 * An instance keeps an answer in memory until the database takes it. On a silent connection that is long after the
 * send, and if that same instance is killed in the meantime, the answer is lost.
 */
function wasKilledInSilence(sentAt: number, blows: Blow[]): boolean {
  const silences = blows.filter(({ kind, at }) => kind === 'silence' && at <= sentAt);
  return silences.some((silence) =>
    blows.some(
      ({ kind, at, instance = silence.instance }) =>
        kind === 'kill' && instance === silence.instance && at >= sentAt && at <= silence.at + SILENCE_LASTS_MS,
    ),
  );
}

/** Whether something was killed, frozen or cut during one of the transfer's sends, or a starved machine timed it out. */
export function wasStruck({ transfer }: Dossier, { blows, timing }: Stage): boolean {
  const near = blows.filter(({ account = transfer.account_id }) => account === transfer.account_id);
  return transfer.sends.some((sent) => {
    const deadline = +sent + timing.providerTimeout;
    if (near.some(({ at }) => at >= +sent - BLOW_TAKES_MS && at <= deadline)) return true;
    const reply = transfer.replies.find((at) => at > sent);
    return reply ? +reply >= deadline - TIMER_SLACK_MS : wasKilledInSilence(+sent, near);
  });
}
