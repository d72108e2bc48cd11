/** Sends a paid request again under its key, to see whether the provider guards against repeats. */
import { exactUnits } from '../adapter/amounts.js';
import type { Observation } from '../domain/observation.js';
import { watchBalance } from './amounts.js';
import type { Session } from './session.js';
import { failed, type Guard, notTried, passed, type Verdict } from './terms.js';
import { type Heard, pageIn, type Trial } from './trial.js';

type Evidence = { guard: Guard; why: string; harmless?: boolean };

/** The ids that distinguish one payment from another. */
function idsIn(heard: Heard[]): [kind: string, value: string][] {
  const of = (observation: Observation) => [
    ['reference', observation.providerReference],
    ['receipt', observation.kind === 'succeeded' ? observation.receipt : undefined],
    ['page', pageIn(observation)],
  ];
  return heard.flatMap(({ observation }) => of(observation)).filter((id): id is [string, string] => !!id[1]);
}

function secondPayment(first: Heard[], later: Heard[]): [kind: string, value: string] | undefined {
  const known = idsIn(first);
  const isOther = ([kind, value]: [string, string]) =>
    known.some(([each]) => each === kind) && !known.some(([, each]) => each === value);
  return idsIn(later).find(isOther);
}

/** `paidAgain` is undefined where the balance cannot tell. */
function weigh(trial: Trial, first: Heard[], later: Heard[], paidAgain: boolean | undefined): Evidence {
  const replies = later.filter(({ source }) => source === 'reply');
  const second = secondPayment(first, later);
  if (paidAgain) return { guard: 'absent', why: 'the balance moved again' };
  if (second && replies.some(({ observation }) => pageIn(observation)))
    return { guard: 'absent', why: 'it made a second page', harmless: true };
  if (second) return { guard: 'absent', why: `it took the repeat for a new payment, ${second[1]}` };
  if (trial.duplicate) return { guard: 'shown', why: 'the provider knew the key' };
  // Ignore ids that were in our own request, since the provider may only be echoing them.
  const ours = JSON.stringify(trial.send?.attempt);
  const known = idsIn(first).flatMap(([, value]) =>
    ours.includes(value) || value.includes(trial.attempt().key) ? [] : value,
  );
  if (idsIn(replies).some(([, value]) => known.includes(value)))
    return { guard: 'shown', why: 'the provider answered with the first payment' };
  if (paidAgain === false && replies.some(({ observation }) => observation.kind === 'succeeded'))
    return { guard: 'shown', why: 'it succeeded, and the balance did not move again' };
  if (trial.refusal)
    return { guard: 'not_shown', why: `it was refused, but not as a repeat: ${trial.refusal.message}` };
  if (replies.length === 0) return { guard: 'not_shown', why: trial.trouble ?? 'no answer came' };
  return { guard: 'not_shown', why: 'it was taken as if it were new, and no second payment showed' };
}

function verdictOn({ guard, why, harmless }: Evidence, reliedOn: boolean): Verdict {
  const reason = why.replace(/\.$/, '');
  if (guard === 'shown') return passed(`Guard shown: ${reason}.`);
  if (harmless) return passed(`No guard: ${reason}. Nobody can pay a page that they are not shown.`);
  if (guard === 'not_shown') return notTried(`Guard not shown: ${reason}.`);
  return reliedOn
    ? failed(`No guard against repeats: ${reason}. The gateway resends this request, so it could pay twice.`)
    : passed(`No guard against repeats: ${reason}. The gateway never resends this request.`);
}

/** `balanceShows` is true if the first payment visibly moved the balance, so that a second one would too. */
export async function checkRepeat(session: Session, trial: Trial, balanceShows: boolean): Promise<Verdict> {
  const { send, heard } = trial;
  const untried = (why: string): Verdict => ({ ...notTried(why), guard: 'not_shown' });
  if (session.realMoney) return untried('A repeat is never sent with real money.');
  if (heard.some(({ observation }) => observation.mode === 'live'))
    return untried('The provider says that this payment is live, so no repeat was sent.');
  if (!send || !session.wants('repeat') || session.stopping.aborted) return untried('Left out.');

  const moved = balanceShows ? await watchBalance(session, trial) : undefined;
  const first = [...heard];
  const later = () => heard.slice(first.length);
  await trial.repeat(send);
  // After "duplicate" or a refusal, one query is enough. Otherwise keep querying, to give a second payment time to
  // appear.
  if (trial.duplicate || trial.refusal) await trial.query();
  else await trial.follow(() => secondPayment(first, later()) !== undefined, session.terms.callbackWaitMs);
  const further = await moved?.();
  const paidAgain = further === undefined ? undefined : further * 2n > exactUnits(send.attempt.request.amount);

  const evidence = weigh(trial, first, later(), paidAgain);
  trial.refusal = undefined;
  return { ...verdictOn(evidence, typeof trial.spec.steps[send.step]?.resend === 'object'), guard: evidence.guard };
}
