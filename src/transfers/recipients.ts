/** An app's look-up of who holds a wallet or a bank account. */
import { RateLimiterMemory, type RateLimiterRes } from 'rate-limiter-flexible';
import type { Account } from '../accounts/account.js';
import type { AppConfig } from '../config/schema.js';
import { isPayable } from '../domain/names.js';
import { invalidField, Problem } from '../domain/problem.js';
import { SECOND } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { findHolder, matchOf } from './lookups.js';
import { canLookUp, reachRefusal } from './reach.js';
import { checkCounterparty } from './request-rules.js';
import { type Destination, destinationAt, destinationOf, type Wanted } from './routing.js';

type Enquiry = Omit<Wanted, 'type' | 'provider'> & { name?: string | undefined };

const limiters = new WeakMap<AppConfig, RateLimiterMemory>();

/** A look-up turns a number into a name, so a leaked key must not be able to read out a whole directory. */
async function spendLookUp(app: AppConfig): Promise<void> {
  const limiter = limiters.get(app) ?? new RateLimiterMemory({ points: app.look_ups_per_minute, duration: 60 });
  limiters.set(app, limiter);
  await limiter.consume(app.id).catch(({ msBeforeNext }: RateLimiterRes) => {
    const message = `This app may look up ${app.look_ups_per_minute} recipients a minute. Wait, and send it again.`;
    throw new Problem('rate_limited', message, { retry_after: Math.max(1, Math.ceil(msBeforeNext / SECOND)) });
  });
}

/** Tries each account that can look up this payee, until one answers. */
async function firstAnswer(gateway: Gateway, { accounts, other }: Destination, name: string | undefined) {
  const reaching = accounts.filter((account) => !reachRefusal(account, other));
  if (accounts[0] && reaching.length === 0) throw reachRefusal(accounts[0], other);
  const ids = reaching.map(({ id }) => id).join(' or ');
  let problem: unknown = new Problem('not_supported', `Account ${ids} offers no recipient check for this payee.`);
  for (const account of reaching.filter((one) => canLookUp(one, other))) {
    try {
      return { account, found: await findHolder(gateway, account, other, name) };
    } catch (error) {
      problem = error;
    }
  }
  throw problem;
}

/** Looks up the payee at `account`, or by default at the accounts that the routes would choose for a payout. */
export async function lookUpRecipient(gateway: Gateway, app: AppConfig, enquiry: Enquiry, account?: Account) {
  const wanted = { ...enquiry, type: 'payout' as const };
  if (!wanted.phone && !wanted.bank) throw invalidField('phone', 'is required, or else bank_code and account_number.');
  checkCounterparty(wanted);
  await spendLookUp(app);
  const destination = await (account
    ? destinationAt(gateway, account, wanted, true)
    : destinationOf(gateway, app, wanted, true));
  const { account: answering, found } = await firstAnswer(gateway, destination, enquiry.name);
  const { phone, bank, network } = destination.other;
  const match = enquiry.name === undefined ? null : matchOf(enquiry.name, found);
  return {
    provider: answering.id,
    phone: phone?.e164 ?? null,
    network: network ?? null,
    bank: bank ?? null,
    active: found.active,
    name: found.name,
    name_match: match,
    name_matches: match === null || match === 'unavailable' ? null : isPayable(match),
  };
}
