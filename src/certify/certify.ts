/** The go-live check: takes one account through its provider, and says what was found. */
import type { Config } from '../config/load.js';
import { SECOND } from '../domain/time.js';
import type { Logger } from '../runtime/log.js';
import { checkAccount, checkCallbacksArrive, checkCodes } from './account-checks.js';
import { Payments } from './payments.js';
import { confirmRealMoney, movesRealMoney } from './real-money.js';
import { Session } from './session.js';
import { openStation } from './station.js';
import { Tape } from './tape.js';
import {
  CannotCertify,
  type Check,
  type Guard,
  notTried,
  type PaymentName,
  PAYMENTS,
  type Person,
  type Terms,
} from './terms.js';
import { type Transcript, transcribe } from './transcript.js';
import type { Trial } from './trial.js';

export type Findings = {
  /** `incomplete`: nothing failed, but the run was stopped or no payment was made. */
  result: 'passed' | 'failed' | 'incomplete';
  real_money: boolean;
  checks: Check[];
  /** The duplicate guard of each operation. Only `shown` means that a request is safe to send again. */
  repeat_guard: Record<string, Guard>;
  unlisted_codes: string[];
  /** Every trial payment that was sent. One that is `open` may yet be paid. */
  payments: { name: string; key: string; provider_reference: string | null; state: 'paid' | 'unpaid' | 'open' }[];
};

type Run = { config: Config; id: string; terms: Terms; person: Person; log: Logger; stopping: AbortSignal };

const LINGER = 3 * SECOND;
const MOVING = ['collection', 'refund', 'payout'] as const;

/** The reason to skip this payment because of what has happened so far, if there is one. */
function reasonToStop(session: Session, name: PaymentName): string | undefined {
  if (session.stopping.aborted) return 'The run was stopped.';
  if (session.hasFailed(/^credentials$/)) return 'The credentials were refused.';
  // A refund only returns what was collected, so only a failed check of the amount stops it.
  if (session.realMoney && session.hasFailed(name === 'refund' ? /\.(amount|balance|seen)$/ : /./))
    return 'No more real money is moved after a failed check.';
  return undefined;
}

function resultOf(session: Session, { trials }: Payments): Findings['result'] {
  if (session.hasFailed()) return 'failed';
  return session.stopping.aborted || trials.length === 0 ? 'incomplete' : 'passed';
}

function stateOf(trial: Trial): 'paid' | 'unpaid' | 'open' {
  if (trial.latest(['succeeded'])) return 'paid';
  return trial.isOver ? 'unpaid' : 'open';
}

function findingsOf(session: Session, payments: Payments): Findings {
  const { checks } = session;
  const guardOf = (name: string) => checks.find(({ id }) => id === `${name}.repeat`)?.guard ?? 'not_shown';
  return {
    result: resultOf(session, payments),
    real_money: session.realMoney,
    checks,
    repeat_guard: Object.fromEntries(
      MOVING.filter((name) => payments.offers(name)).map((name) => [name, guardOf(name)]),
    ),
    unlisted_codes: [...session.unlisted],
    payments: payments.trials.map((trial) => ({
      name: trial.name,
      key: trial.attempt().key,
      provider_reference: trial.heard.map(({ observation }) => observation.providerReference).find(Boolean) ?? null,
      state: stateOf(trial),
    })),
  };
}

async function conduct(session: Session): Promise<Findings> {
  const payments = new Payments(session);
  const offered = PAYMENTS.filter((name) => payments.offers(name));
  const obstacles = new Map(offered.map((name) => [name, payments.obstacle(name)]));
  const planned = offered.filter((name) => !obstacles.get(name));
  if (planned.length === 0) {
    const reasons = [...obstacles].map(([name, reason]) => `  ${name}: ${reason}`);
    throw new CannotCertify(['No payment can be tried.', ...reasons].join('\n'));
  }
  if (session.realMoney) await confirmRealMoney(session.terms, planned, session.person);
  session.person.say(session.station.summary);

  await checkAccount(session);
  for (const name of offered) {
    const reason = obstacles.get(name) ?? reasonToStop(session, name);
    if (reason) session.note(name, notTried(reason));
    else await payments.make(name);
  }
  // A provider often sends several callbacks for one payment. Wait for the late ones, or the gateway would open cases
  // for them.
  await session.waitFor(() => false, Math.min(session.terms.callbackWaitMs, LINGER));
  if (session.wants('callbacks')) session.note('callbacks', await checkCallbacksArrive(session, payments));
  if (payments.trials.length > 0) session.note('codes', checkCodes(session));
  return findingsOf(session, payments);
}

export async function certify(run: Run): Promise<{ findings: Findings; transcript: () => Promise<Transcript> }> {
  const { config, id, terms, person, log, stopping } = run;
  const tape = new Tape();
  const accounts = config.accounts.map((each) =>
    each.id === id ? { ...each, adapter: tape.tap(each.adapter) } : each,
  );
  const station = await openStation({ ...config, accounts }, id, log);
  try {
    const session = new Session(station, tape, terms, person, movesRealMoney(station.account.config), stopping);
    const findings = await conduct(session);
    return { findings, transcript: () => transcribe(session) };
  } finally {
    await station.close();
  }
}
