/** An account's currencies and wallets. */
import type { Account } from '../accounts/account.js';
import { invalidField } from '../domain/problem.js';
import { walletId } from '../domain/transfer/transfer.js';

/** The wallet that receives collections. Nobody has to keep it topped up. */
export const COLLECTION_WALLET = 'collection';
const PAYOUT_WALLET = 'payout';

/** The currencies in which the account collects or pays out. Undefined if it takes any currency. */
export function currenciesOf({ provider: { operations } }: Account): string[] | undefined {
  const offered = [operations.collection, operations.payout].filter((operation) => operation !== undefined);
  if (offered.some(({ currencies }) => !currencies)) return undefined;
  return [...new Set(offered.flatMap(({ currencies = [] }) => currencies))];
}

export const takesCurrency = (account: Account, currency: string): boolean =>
  currenciesOf(account)?.includes(currency) ?? true;

export function walletsOf({ provider }: Account, currency: string): string[] {
  const names = provider.wallets?.names(currency) ?? [];
  return names.length > 0 ? names.map((name) => walletId(currency, name)) : [currency];
}

/** The account's only wallet in the currency, or the one that pays out. */
export function usualWallet(account: Account, currency: string): string | undefined {
  const wallets = walletsOf(account, currency);
  return wallets.length === 1
    ? wallets[0]
    : wallets.find((wallet) => wallet === currency || wallet === walletId(currency, PAYOUT_WALLET));
}

/** `name` may be written with its currency or without: `KES/payout` or `payout`. */
export function chooseWallet(account: Account, currency: string, name: string | undefined): string {
  const wallets = walletsOf(account, currency);
  const isNamed = (wallet: string) =>
    [wallet, wallet.slice(4)].some((one) => one.toLowerCase() === name?.toLowerCase());
  const wallet = name ? wallets.find(isNamed) : usualWallet(account, currency);
  if (wallet) return wallet;
  throw invalidField('wallet', `must name one of the wallets of ${account.id}: ${wallets.join(', ')}.`);
}
