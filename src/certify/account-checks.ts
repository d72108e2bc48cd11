/** The checks of a run that are about the whole account, and not about one trial payment. */
import { describe } from '../domain/money.js';
import { readBalances } from './amounts.js';
import type { Payments } from './payments.js';
import type { Session } from './session.js';
import { failed, notTried, passed, type Verdict } from './terms.js';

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

export async function checkAccount(session: Session): Promise<void> {
  const { account } = session;
  const attempt = async (id: string, check: (session: Session) => Promise<Verdict>) =>
    session.note(id, await check(session).catch((error: unknown) => failed(account.explain(error))));
  await attempt('credentials', checkCredentials);
  if (session.hasFailed(/^credentials$/)) return;
  if (account.provider.balance && session.wants('balance')) await attempt('balance', checkBalance);
  if (account.provider.checkRecipient && session.wants('recipient')) await attempt('recipient', checkRecipient);
}

/** Providers send no callback for some operations, so a missing callback is a failure only after a paid collection. */
export async function checkCallbacksArrive(
  { checks, station, account, stopping }: Session,
  { trials }: Payments,
): Promise<Verdict> {
  if (trials.some(({ proofs }) => proofs.length > 0)) return passed('Callbacks arrive.');
  const tally = await station.tally?.();
  const goToGateway = !station.hearsAccountUrl && account.provider.callbacks !== 'per_request';
  if (goToGateway && tally?.accepted)
    return passed(`The running gateway accepted ${tally.accepted}, with their proof.`);
  if (tally?.refused) {
    return failed(
      `The running gateway turned away ${tally.refused}. Check the account's secret against the provider's dashboard, and its allowed_sources.`,
    );
  }
  if (stopping.aborted) return notTried('The run was stopped.');
  if (goToGateway && !tally)
    return notTried('They go to the running gateway, which has no admin port to count them by.');
  if (!checks.some(({ id }) => id === 'collection.callback')) return notTried('No collection was paid.');
  return failed(
    'None was accepted. Check public_url, the URL that the provider was given (`momogate providers list`), and the secret.',
  );
}

export function checkCodes({ unlisted }: Session): Verdict {
  if (unlisted.size === 0) return passed('Every status and code that was met has a meaning.');
  const codes = [...unlisted].map((code) => `"${code}"`).join(', ');
  return failed(`The adapter does not list ${codes}. Give each a meaning under "codes" in the account's file.`);
}
