/** The banks and networks that an app's accounts reach in one country. */
import type { Account } from '../accounts/account.js';
import { reachIn } from '../adapter/reach.js';
import { findNetwork } from '../domain/networks.js';

type Entry = { code: string; name: string; providers: string[] };

function listed(accounts: Account[], entriesOf: (account: Account) => Omit<Entry, 'providers'>[]): Entry[] {
  const entries = new Map<string, Entry>();
  for (const account of accounts.filter(({ config }) => config.enabled)) {
    for (const { code, name } of entriesOf(account)) {
      const entry = entries.get(code) ?? { code, name, providers: [] };
      entries.set(code, { ...entry, providers: [...new Set([...entry.providers, account.id])] });
    }
  }
  return [...entries.values()].toSorted((a, b) => a.name.localeCompare(b.name, 'en'));
}

export const banksIn = (accounts: Account[], country: string): Entry[] =>
  listed(
    accounts,
    ({ provider }) => provider.operations.payout?.banks?.filter((bank) => bank.country === country) ?? [],
  );

export const networksIn = (accounts: Account[], country: string): Entry[] =>
  listed(accounts, ({ provider: { operations }, country: home }) =>
    [operations.payout, operations.collection]
      .flatMap((operation) => (operation ? reachIn(operation, country) : []))
      // A network that is declared without a country counts in the account's own country. If the account has none, it
      // counts in every country that is known to have that network.
      .filter((reach) => reach.country !== undefined || (home ? home === country : findNetwork(country, reach.network)))
      .map(({ network }) => ({ code: network, name: findNetwork(country, network)?.name ?? network })),
  );
