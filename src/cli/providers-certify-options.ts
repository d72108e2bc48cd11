/** Reads the options of `providers certify` into the terms of a run. */
import { InvalidArgumentError } from 'commander';
import type { Account } from '../accounts/account.js';
import { parseJson } from '../adapter/json.js';
import { CannotCertify, PARTS, type Part, type Terms } from '../certify/terms.js';
import { duration } from '../config/values.js';
import { isCurrency, type Money, minorIn, money } from '../domain/money.js';
import { networkCode } from '../domain/networks.js';
import { readPhone } from '../domain/phone.js';
import type { Details } from '../domain/request.js';
import { MINUTE, SECOND } from '../domain/time.js';
import { startRequest } from '../transfers/requests.js';
import type { ConfigOptions } from './options.js';

type Texts = 'currency' | 'phone' | 'network' | 'name' | 'email' | 'paymentToken' | 'code' | 'confirm' | 'transcript';
export type Options = ConfigOptions &
  Partial<Record<Texts | 'declinePhone' | 'declineToken', string>> & {
    amount: string;
    fields?: Details;
    skip?: Part[];
    despiteIncoming?: boolean;
    wait: number;
    callbackWait: number;
    json?: boolean;
  };

export function timeLimit(text: string): number {
  const { data } = duration.safeParse(text);
  if (data === undefined || data > 60 * MINUTE)
    throw new InvalidArgumentError('Give up to an hour, such as 90s or 5m.');
  return data;
}

export function parts(text: string, earlier: Part[] = []): Part[] {
  const named = text.split(',').map((name) => PARTS.find((part) => part === name.trim().toLowerCase()));
  if (named.includes(undefined)) throw new InvalidArgumentError(`Choose from ${PARTS.join(', ')}.`);
  return [...earlier, ...(named as Part[])];
}

export function furtherFields(text: string): Details {
  const allowed = startRequest.pick({ sender: true, recipient: true, provider_fields: true });
  const { data, error } = allowed.safeParse(parseJson(text));
  if (data) return data;
  const faults = error.issues.map(({ path, message }) => `${path.join('.')} ${message}`.trim());
  throw new InvalidArgumentError(`Give JSON with any of sender, recipient and provider_fields. ${faults.join(' ')}`);
}

function amountOf({ provider }: Account, options: Options): Money {
  const { collection, payout } = provider.operations;
  const offered = [...new Set([collection, payout].flatMap((operation) => operation?.currencies ?? []))];
  const currency = options.currency?.toUpperCase() ?? (offered.length === 1 ? offered[0] : undefined);
  if (!currency || !isCurrency(currency))
    throw new CannotCertify(`Give --currency, such as ${offered.slice(0, 8).join(', ') || 'GBP'}.`);
  const amount = /^\d{1,13}(\.\d{1,12})?$/.test(options.amount) ? money(options.amount, currency) : undefined;
  if (!amount || !minorIn(currency, amount))
    throw new CannotCertify(`--amount must be above zero, in major units, with no more decimals than ${currency} has.`);
  return amount;
}

export function termsOf(account: Account, options: Options): Terms {
  const phoneIn = (text: string | undefined, flag: string) => {
    const phone = text === undefined ? undefined : readPhone(text, account.country);
    if (text === undefined || phone) return phone;
    throw new CannotCertify(`${flag} is not a phone number. Give it in full, such as +254712000345.`);
  };
  const { name, email, paymentToken, declinePhone, declineToken } = options;
  const phone = phoneIn(options.phone, '--phone');
  const country = phone?.country ?? account.country;
  const network = options.network && networkCode(country, options.network);
  const declining = { phone: phoneIn(declinePhone, '--decline-phone'), payment_token: declineToken };
  return {
    amount: amountOf(account, options),
    party: { ...options.fields, phone, country, name, email, network, payment_token: paymentToken },
    declining: (declinePhone ?? declineToken) ? declining : undefined,
    code: options.code,
    confirmation: options.confirm,
    skip: options.skip ?? [],
    despiteIncoming: options.despiteIncoming ?? false,
    waitMs: options.wait,
    callbackWaitMs: options.callbackWait,
    pollMs: 2 * SECOND,
  };
}
