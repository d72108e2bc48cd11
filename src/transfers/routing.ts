/** From a request to the accounts that may carry it, and the wallet or bank account that it means. */
import type { Account } from '../accounts/account.js';
import type { AppConfig, Route } from '../config/schema.js';
import { exactUnits } from '../adapter/amounts.js';
import { money } from '../domain/money.js';
import { carrierOf, networkCode } from '../domain/networks.js';
import { type Phone, readPhone } from '../domain/phone.js';
import { invalidField, Problem } from '../domain/problem.js';
import type { Gateway } from '../runtime/gateway.js';
import type { Setup } from '../runtime/setup.js';
import { predictNetwork } from './lookups.js';
import { type Counterparty, carriersOf, reachRefusal, settleNetwork } from './reach.js';
import type { StartRequest } from './requests.js';

/** A look-up has no amount, and may have no currency. A route's conditions on those then count as met. */
export type Wanted = Pick<StartRequest, 'type' | 'provider' | 'phone' | 'country' | 'network' | 'bank' | 'merchant'> & {
  amount?: string | undefined;
  currency?: string | undefined;
};

/** Without a route, the one account that the request names. */
type Choice = { accounts: Account[]; route?: Route | undefined };
type Routed = Choice & { route: Route };

export type Destination = Choice & { other: Counterparty };

function phoneOf(text: string, country: string | undefined): Phone {
  const phone = readPhone(text, country);
  if (phone) return phone;
  const fix = 'Send it in international form, such as "+254700000001"';
  throw invalidField(
    'phone',
    country
      ? `is not a number of a possible length in ${country}. ${fix}.`
      : `cannot be read. ${fix}, or add "country".`,
  );
}

function namedAccount(setup: Setup, app: AppConfig, id: string): Account {
  const account = app.providers.includes(id) ? setup.accounts.get(id) : undefined;
  if (!account)
    throw new Problem('unknown_provider', `This app has no account "${id}". It may use: ${app.providers.join(', ')}.`);
  if (!account.config.enabled) throw new Problem('provider_disabled', `Account ${id} is disabled. Use another.`);
  return account;
}

const allows = (values: string[] | undefined, value: string | undefined) => !values || values.includes(value ?? '');

function fits(route: Route, { type, amount, currency, bank, merchant }: Wanted): boolean {
  if (!allows(route.type, type) || !allows(route.to, bank ? 'bank' : merchant ? 'merchant' : 'wallet')) return false;
  if (currency === undefined) return true;
  const exact = (decimal: string) => exactUnits(money(decimal, currency));
  return (
    allows(route.currency, currency) &&
    !(amount && route.min_amount && exact(amount) < exact(route.min_amount)) &&
    !(amount && route.max_amount && exact(amount) > exact(route.max_amount))
  );
}

function routesFor(setup: Setup, app: AppConfig, wanted: Wanted): Routed[] {
  const usable = (id: string) => (app.providers.includes(id) ? (setup.accounts.get(id) ?? []) : []);
  return setup.config.routes.flatMap((route) => {
    const ids = fits(route, wanted) ? [...new Set([route.provider, ...route.fallbacks])] : [];
    const accounts = ids.flatMap(usable).filter(({ config }) => config.enabled);
    return accounts.length > 0 ? { route, accounts } : [];
  });
}

/**
 * The country in which to read a national number. The same digits are valid in several, so the routes must agree on
 * one.
 */
function soleCountry(setup: Setup, routes: Routed[]): string | undefined {
  const countries = new Set(
    routes.flatMap(({ route }) => route.country ?? [setup.accounts.get(route.provider)?.country]),
  );
  return countries.size === 1 ? [...countries][0] : undefined;
}

function counterpartyOf(wanted: Wanted, usualCountry: string | undefined): Counterparty {
  const { type, bank, merchant } = wanted;
  const phone = wanted.phone ? phoneOf(wanted.phone, wanted.country ?? usualCountry) : undefined;
  const country = phone?.country ?? wanted.country;
  const network = wanted.network && networkCode(country, wanted.network);
  return { type, phone, bank, merchant, country, network, isStated: network !== undefined };
}

/**
 * The first account that reaches several carriers and can predict which one a number is on. Routes after the first one
 * that takes every network are not considered.
 */
function predictorAmong(choices: Choice[], other: Counterparty): Account | undefined {
  const last = choices.findIndex(({ route }) => !route?.network);
  return choices
    .slice(0, last < 0 ? undefined : last + 1)
    .flatMap(({ accounts }) => accounts)
    .find((account) => account.provider.predictNetwork !== undefined && carriersOf(account, other).length > 1);
}

async function carrierFor(gateway: Gateway, choices: Choice[], other: Counterparty, mayCallProviders: boolean) {
  const { phone, country, isStated } = other;
  if (!phone || isStated) return undefined;
  const predictor = mayCallProviders ? predictorAmong(choices, other) : undefined;
  const predicted = predictor && (await predictNetwork(gateway, predictor, phone));
  return predicted ? networkCode(country, predicted) : carrierOf(phone);
}

function withNetwork(choice: Choice, other: Counterparty, carrier: string | undefined, currency?: string): Destination {
  if (!other.phone || other.isStated) return { ...choice, other };
  const operations = choice.accounts
    .flatMap(({ provider }) => provider.operations[other.type] ?? [])
    .filter(({ currencies }) => currency === undefined || allows(currencies, currency));
  return { ...choice, other: { ...other, network: settleNetwork(operations, other.country, carrier) } };
}

function noRoute(app: AppConfig, { type, amount, currency, bank }: Wanted, other?: Counterparty): Problem {
  const what = [
    `a ${type}`,
    currency && `of ${currency}`,
    amount,
    bank && 'to a bank',
    other?.country && `in ${other.country}`,
    other?.network && `on the network ${other.network}`,
  ];
  const fix = `Name a "provider" (${app.providers.join(', ')}), or have a route added.`;
  return new Problem('no_route', `No route carries ${what.filter(Boolean).join(' ')}. ${fix}`);
}

/** What one account would pay, whether or not it is enabled. */
export async function destinationAt(gateway: Gateway, account: Account, wanted: Wanted, mayCallProviders: boolean) {
  const choice = { accounts: [account] };
  const other = counterpartyOf(wanted, account.country);
  return withNetwork(choice, other, await carrierFor(gateway, [choice], other, mayCallProviders), wanted.currency);
}

/** The account that the request names, or else those of the first route that fits it and reaches its counterparty. */
export async function destinationOf(
  gateway: Gateway,
  app: AppConfig,
  wanted: Wanted,
  mayCallProviders: boolean,
): Promise<Destination> {
  const { setup } = gateway;
  if (wanted.provider !== undefined)
    return destinationAt(gateway, namedAccount(setup, app, wanted.provider), wanted, mayCallProviders);
  const routes = routesFor(setup, app, wanted);
  if (routes.length === 0) throw noRoute(app, wanted);
  const other = counterpartyOf(wanted, soleCountry(setup, routes));
  const local = routes.filter(({ route }) => allows(route.country, other.country));
  const carrier = await carrierFor(gateway, local, other, mayCallProviders);
  const network = other.network ?? carrier;
  const networksOf = (route: Route) => route.network?.map((name) => networkCode(other.country, name));
  const fitting = local
    .filter(({ route }) => allows(networksOf(route), network))
    .map((choice) => withNetwork(choice, other, carrier, wanted.currency));
  const reaches = (one: Destination) => one.accounts.some((account) => !reachRefusal(account, one.other));
  const chosen = fitting.length > 1 ? (fitting.find(reaches) ?? fitting[0]) : fitting[0];
  if (!chosen) throw noRoute(app, wanted, { ...other, network });
  return chosen;
}
