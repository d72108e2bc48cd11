/** Look-ups: the calls to a provider that are about no transfer, and move no money. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Account } from '../accounts/account.js';
import type { Closure, Provider, Recipient } from '../adapter/contract.js';
import { type Sql, storableJson } from '../db/database.js';
import type { Money } from '../domain/money.js';
import { matchNames, type NameMatch } from '../domain/names.js';
import type { Phone } from '../domain/phone.js';
import { invalidField, Problem } from '../domain/problem.js';
import { SECOND } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { isDown, recordLookUp } from './outages.js';
import type { Counterparty } from './reach.js';

export type Balances = { balances: Money[]; at: Date };

const POLL_MS = 100;
const PREDICTION_MS = 2 * SECOND;

async function lookUp<Result>(
  gateway: Gateway,
  account: Account,
  what: string,
  call: (provider: Provider) => Promise<Result> | undefined,
  deadline?: number,
): Promise<Result> {
  const permit = await gateway.gate.acquire(account.config, 'query', SECOND);
  if (typeof permit === 'string')
    throw new Problem('rate_limited', `Account ${account.id} is at its limit of calls. Try again.`);
  try {
    const answer = call(account.open(deadline).provider);
    if (!answer) throw new Problem('not_supported', `Account ${account.id} offers no ${what}.`);
    return await answer.catch((error: unknown) => {
      throw new Problem('provider_unavailable', account.explain(error));
    });
  } finally {
    await permit.done();
  }
}

export async function storeBalances(sql: Sql, account: string, balances: Money[], now: number): Promise<void> {
  await sql.query('update accounts set balances = $2, balances_at = $3 where id = $1', [
    account,
    storableJson(balances),
    new Date(now),
  ]);
}

export async function fetchBalances(gateway: Gateway, account: Account): Promise<Balances> {
  const { database, clock } = gateway;
  const calledAt = clock();
  const balances = await lookUp(gateway, account, 'balance', (provider) => provider.balance?.());
  if (balances !== 'by_callback') {
    await storeBalances(database, account.id, balances, calledAt);
    return { balances, at: new Date(calledAt) };
  }
  // The callback may come to any instance.
  while (clock() < calledAt + gateway.setup.policy.providerTimeoutMs) {
    await sleep(POLL_MS);
    const [answered] = await database.query<Balances>(
      'select balances, balances_at as at from accounts where id = $1 and balances_at >= $2',
      [account.id, new Date(calledAt)],
    );
    if (answered) return answered;
  }
  throw new Problem(
    'provider_unavailable',
    'The provider sends its balance by callback, and none came in time. Try again.',
  );
}

type Holding = Pick<Counterparty, 'phone' | 'bank' | 'country' | 'network'>;

/** Undefined where the provider has no such call. */
export function lookUpHolder(provider: Provider, { phone, bank, country, network }: Holding, name: string | undefined) {
  if (bank && country) return provider.checkBankAccount?.({ country, bank, name });
  return phone && provider.checkRecipient?.({ phone, network, name });
}

export async function findHolder(
  gateway: Gateway,
  account: Account,
  holding: Holding,
  name: string | undefined,
): Promise<Recipient> {
  const found = await lookUp(gateway, account, 'recipient check', (provider) => lookUpHolder(provider, holding, name));
  if ('unfit' in found) throw invalidField(found.field, found.unfit);
  return found;
}

/** The provider's own comparison counts only if it does not reveal the name. "Could not check" is never a match. */
export function matchOf(expected: string | undefined, { name, nameMatches }: Recipient): NameMatch {
  if (expected && name) return matchNames(expected, name);
  return typeof nameMatches === 'boolean' ? (nameMatches ? 'match' : 'no_match') : 'unavailable';
}

/** Undefined if the provider cannot say in time. After a failure it is not called for a while, so starts stay quick. */
export async function predictNetwork(gateway: Gateway, account: Account, phone: Phone): Promise<string | undefined> {
  if (isDown(account, 'prediction')) return undefined;
  const deadline = gateway.clock() + Math.min(PREDICTION_MS, gateway.setup.policy.providerTimeoutMs);
  try {
    const network = await lookUp(
      gateway,
      account,
      'prediction',
      (provider) => provider.predictNetwork?.(phone),
      deadline,
    );
    recordLookUp(account, 'prediction', true);
    return network;
  } catch {
    recordLookUp(account, 'prediction', false);
    return undefined;
  }
}

export const fetchClosures = (gateway: Gateway, account: Account): Promise<Closure[]> =>
  lookUp(gateway, account, 'list of closures', (provider) => provider.closures?.());
