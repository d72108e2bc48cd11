/** The mistakes in routes that only the accounts' adapters can show. */
import type { Adapter, Operation } from '../adapter/contract.js';
import { openOffline, reachIn, takes } from '../adapter/reach.js';
import { NETWORKS, networkCode } from '../domain/networks.js';
import type { AccountFile, Route } from './schema.js';
import type { YamlFile } from './yaml-file.js';

/** What the check of a route needs to know of an account. */
export type RoutedAccount = Pick<AccountFile, 'mode'> & {
  id: string;
  adapter: Adapter;
  settings: unknown;
  base_url: string;
};

type Complain = (path: PropertyKey[], message: string) => void;

function operationsOf({ adapter, settings, mode, base_url }: RoutedAccount, { type }: Route): Operation[] {
  const { operations } = openOffline(adapter, settings, mode, base_url);
  return (type ?? (['collection', 'payout'] as const)).flatMap((name) => operations[name] ?? []);
}

const declares = (operation: Operation, name: string, countries: string[] | undefined): boolean =>
  (countries ?? [undefined, ...[...NETWORKS, ...(operation.networks ?? [])].map(({ country }) => country)]).some(
    (country) => reachIn(operation, country).some(({ network }) => network === networkCode(country, name)),
  );

/** An operation that lists no networks passes if it takes a phone or network, since each request is checked later. */
const mayCarry = (operation: Operation, name: string, countries: string[] | undefined): boolean =>
  operation.networks ? declares(operation, name, countries) : takes(operation, 'network') || takes(operation, 'phone');

function checkNetworks(route: Route, accounts: RoutedAccount[], complain: Complain): void {
  const { network: names = [], country: countries } = route;
  const offers = accounts.map((account) => ({ id: account.id, operations: operationsOf(account, route) }));
  const all = offers.flatMap(({ operations }) => operations);
  const local = NETWORKS.filter(({ country }) => countries?.some((code) => code === country) ?? true);
  const isKnown = (name: string) =>
    local.some(({ country, code }) => networkCode(country, name) === code) ||
    all.some((one) => (one.networks ? declares(one, name, countries) : takes(one, 'network')));
  const where = countries ? ` in ${countries.join(' or ')}` : '';
  const unknown = names.find((name) => !isKnown(name));
  if (unknown !== undefined) {
    const codes = [...new Set(local.map(({ code }) => code))].toSorted().join(', ');
    return complain(
      ['network'],
      `"${unknown}" is not a network${where}. ${codes ? `Use one of: ${codes}.` : 'Leave it out.'}`,
    );
  }
  const carries = (operations: Operation[], name: string) => operations.some((one) => mayCarry(one, name, countries));
  const unable = offers.filter(({ operations }) => !names.some((name) => carries(operations, name)));
  for (const { id } of unable) {
    const path = id === route.provider ? ['provider'] : ['fallbacks', route.fallbacks.indexOf(id)];
    complain(path, `${id} cannot carry ${names.join(' or ')}${where}. Name another account, or change the network.`);
  }
  const stranded = unable.length === 0 ? names.find((name) => !carries(all, name)) : undefined;
  if (stranded)
    complain(['network'], `no account of this route can carry ${stranded}${where}. Add one, or take it out.`);
}

export function checkRoutes(yaml: YamlFile, routes: Route[], accounts: RoutedAccount[]): void {
  for (const [index, route] of routes.entries()) {
    const complain: Complain = (path, message) => yaml.complain(['routes', index, ...path], message);
    const ids = new Set([route.provider, ...route.fallbacks]);
    const own = accounts.filter(({ id }) => ids.has(id));
    if (new Set(own.map(({ mode }) => mode)).size > 1)
      complain(['fallbacks'], 'mixes test and live accounts. Keep a route to one mode.');
    for (const id of Object.keys(route.weights ?? {}).filter((weighted) => !ids.has(weighted)))
      complain(['weights', id], 'is not an account of this route. Add it to `fallbacks`, or take it out.');
    // An account whose own file is wrong has been reported already.
    if (route.network && own.length === ids.size) checkNetworks(route, own, complain);
  }
}
