/** The go-live check: takes one account through its provider, and says what was found. */
import type { Config } from '../config/load.js';
import { describe } from '../domain/money.js';
import { SECOND } from '../domain/time.js';
import type { Logger } from '../runtime/log.js';
import { readBalances } from './amounts.js';
import { Payments } from './payments.js';
import { confirmRealMoney, movesRealMoney } from './real-money.js';
import { Session } from './session.js';
import { openStation } from './station.js';
import { Tape } from './tape.js';
import {
  CannotCertify,
  type Check,
  failed,
  type Guard,
  notTried,
  PAYMENTS,
  type PaymentName,
  type Person,
  passed,
  type Terms,
  type Verdict,
} from './terms.js';
import { type Transcript, transcribe } from './transcript.js';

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

export type Run = { config: Config; id: string; terms: Terms; person: Person; log: Logger; stopping: AbortSignal };

const LINGER = 3 * SECOND;
const MOVING = ['collection', 'refund', 'payout'] as const;

async function checkCredentials({ account }: Session): Promise<Verdict> {
  const checking = account.open().provider.checkCredentials?.();
  if (!checking) return notTried('This provider has no call that tries them without moving money.');
  await checking;
  return passed(`${account.config.base_url} accepted them.`);
}

async function checkBalance(session: Session): Promise<Verdict> {
  const balances = await readBalances(session);
  if (!balances) return failed('It comes by callback, and none arrived in time.');
  return passed(`It is ${balances.map(describe).join(', ') || 'empty'}.`);
}

async function checkRecipient({ account, terms }: Session): Promise<Verdict> {
  const { phone, network, name } = terms.party;
  const answer = phone && (await account.open().provider.checkRecipient?.({ phone, network, name }));
  if (!answer) return notTried('It needs --phone.');
  if ('unfit' in answer) return notTried(answer.unfit);
  if (answer.active === false) return failed('The provider says that --phone has no active wallet.');
  return passed(`The provider answered, and gave ${answer.name ? 'a' : 'no'} name.`);
}

async function checkAccount(session: Session): Promise<void> {
  const { account } = session;
  const attempt = async (id: string, check: (session: Session) => Promise<Verdict>) =>
    session.note(id, await check(session).catch((error: unknown) => failed(account.explain(error))));
  await attempt('credentials', checkCredentials);
  if (hasFailed(session, /^credentials$/)) return;
  if (account.provider.balance && session.wants('balance')) await attempt('balance', checkBalance);
  if (account.provider.checkRecipient && session.wants('recipient')) await attempt('recipient', checkRecipient);
}

const hasFailed = ({ checks }: Session, ids = /./) =>
  checks.some(({ id, result }) => result === 'failed' && ids.test(id));

/** The reason to skip this payment because of what has happened so far, if there is one. */
function reasonToStop(session: Session, name: PaymentName): string | undefined {
  if (session.stopping.aborted) return 'The run was stopped.';
  if (hasFailed(session, /^credentials$/)) return 'The credentials were refused.';
  // A refund only returns what was collected, so only a failed check of the amount stops it.
  if (session.realMoney && hasFailed(session, name === 'refund' ? /\.(amount|balance|seen)$/ : /./))
    return 'No more real money is moved after a failed check.';
  return undefined;
}

/** Providers send no callback for some operations, so a missing callback is a failure only after a paid collection. */
async function checkCallbacksArrive(
  { checks, station, account, stopping }: Session,
  { trials }: Payments,
): Promise<Verdict> {
  if (trials.some(({ proofs }) => proofs.length > 0)) return passed('Callbacks arrive.');
  const tally = await station.tally?.();
  const unseen = !station.hearsAccountUrl && account.provider.callbacks !== 'per_request';
  if (unseen && tally?.accepted) return passed(`The running gateway accepted ${tally.accepted}, with their proof.`);
  if (tally?.refused) {
    return failed(
      `The running gateway turned away ${tally.refused}. Check the account's secret against the provider's dashboard, and its allowed_sources.`,
    );
  }
  if (stopping.aborted) return notTried('The run was stopped.');
  if (unseen && !tally) return notTried('They go to the running gateway, which has no admin port to count them by.');
  if (!checks.some(({ id }) => id === 'collection.callback')) return notTried('No collection was paid.');
  return failed(
    'None was accepted. Check public_url, the URL that the provider was given (`momogate providers list`), and the secret.',
  );
}

function checkCodes({ unlisted }: Session): Verdict {
  if (unlisted.size === 0) return passed('Every status and code that was met has a meaning.');
  const codes = [...unlisted].map((code) => `"${code}"`).join(', ');
  return failed(`The adapter does not list ${codes}. Give each a meaning under "codes" in the account's file.`);
}

function findingsOf(session: Session, payments: Payments): Findings {
  const { checks } = session;
  const isComplete = !session.stopping.aborted && payments.trials.length > 0;
  const guardOf = (name: string) => checks.find(({ id }) => id === `${name}.repeat`)?.guard ?? 'not_shown';
  return {
    result: hasFailed(session) ? 'failed' : isComplete ? 'passed' : 'incomplete',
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
      state: trial.latest(['succeeded']) ? 'paid' : trial.isOver ? 'unpaid' : 'open',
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
