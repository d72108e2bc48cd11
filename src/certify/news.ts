/** Checks how a trial payment ended, and whether its callback and its status query reported that. */
import type { Failure } from '../domain/failure.js';
import { UNPAID_KINDS } from '../domain/news/report.js';
import { isTurnedAway } from './inbox.js';
import type { Session } from './session.js';
import { failed, notTried, passed, type Verdict } from './terms.js';
import type { Heard, Kind, Trial } from './trial.js';

const PROOFS = {
  content: 'Its signature is right.',
  sender: 'Its token is right. The gateway confirms it by a query.',
  unsigned: 'It is unsigned, and came to a secret URL.',
};

export const inWords = ({ code, certainty, providerCode, message }: Failure): string =>
  `${code}, ${certainty}${providerCode ? ` (${providerCode})` : ''}: ${message}`;

const statusOf = ({ observation }: Heard) =>
  `${observation.kind.replace('_', ' ')}${observation.providerStatus ? ` (${observation.providerStatus})` : ''}`;

/** The reason why the trial was refused or ended unpaid, if it was. */
export function failureOf(trial: Trial): Failure | undefined {
  const end = trial.latest(UNPAID_KINDS);
  return trial.refusal ?? (end && 'failure' in end ? end.failure : undefined);
}

/** Whether the trial reached `wanted`, and if not, what became of it. */
export function outcomeOf(session: Session, trial: Trial, wanted: Kind): Verdict {
  const reached = trial.latest([wanted]);
  if (reached) return passed(`It ${wanted === 'succeeded' ? '' : 'was '}${wanted}.`);
  const failure = failureOf(trial);
  if (failure) return failed(`It ${trial.refusal ? 'was refused' : 'ended unpaid'}: ${inWords(failure)}`);
  const last = trial.heard.findLast(({ observation }) => observation.kind !== 'ask');
  const known = [last && `The last word was ${statusOf(last)}.`, trial.trouble].filter(Boolean).join(' ');
  if (session.stopping.aborted) return notTried(`The run was stopped. ${known}`);
  return failed(`No outcome came in time. ${known}`);
}

export async function checkCallback(session: Session, trial: Trial): Promise<Verdict> {
  if (!session.wants('callbacks')) return notTried('Left out.');
  const goesToGateway = !session.station.hearsAccountUrl && session.account.provider.callbacks === 'signed';
  if (goesToGateway) return notTried('It goes to the running gateway, where it is only counted.');
  const said = () => trial.heard.filter(({ source }) => source === 'callback');
  const isRefused = () => trial.proofs.some(isTurnedAway);
  const tellsOutcome = () => said().some(({ observation }) => observation.kind !== 'pending');
  await session.waitFor(() => tellsOutcome() || isRefused() || trial.unreadable > 0, session.terms.callbackWaitMs);

  const last = said().at(-1);
  if (trial.unreadable > 0) return failed('A callback arrived that the adapter cannot read.');
  if (trial.proofs.length === 0) return notTried('None arrived. Some providers send none for this.');
  if (last && UNPAID_KINDS.includes(last.observation.kind))
    return failed(`The payment succeeded, but its callback reads as ${statusOf(last)}.`);
  return passed(last ? `It arrived, and reads as ${statusOf(last)}.` : 'It arrived.');
}

export function checkProof({ proofs }: Trial): Verdict {
  if (proofs.includes('wrong_source'))
    return failed("It came from outside the account's allowed_sources. Check them, and trusted_proxies.");
  if (proofs.includes('forged'))
    return failed("Its signature is missing or wrong. Check the account's secret against the provider's dashboard.");
  if (proofs.includes('mistimed'))
    return failed("Its signature is right, but its time is not. Check this machine's clock.");
  const best = (['content', 'sender', 'unsigned'] as const).find((proof) => proofs.includes(proof));
  if (best) return { ...passed(PROOFS[best]), proof: best };
  return notTried(proofs.length > 0 ? 'Its proof was not kept. Run this with the gateway stopped.' : 'No callback.');
}

/** A query made after the success must report it too. */
export async function checkQuery(session: Session, trial: Trial): Promise<Verdict> {
  if (!trial.spec.query) return notTried('This provider has no status query for it.');
  const answers = () => trial.heard.filter(({ source }) => source === 'query');
  const agrees = () => answers().some(({ observation }) => observation.kind === 'succeeded');
  if (!agrees()) await trial.query();
  if (await trial.follow(agrees)) return passed('It reports the success.');
  const last = answers().at(-1);
  const got = last ? `reads as ${statusOf(last)}.` : `gave no answer. ${trial.trouble ?? ''}`;
  return session.stopping.aborted
    ? notTried('The run was stopped.')
    : failed(`The payment succeeded, but its query ${got}`);
}
