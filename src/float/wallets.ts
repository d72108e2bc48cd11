/** Which of an account's wallets is meant. */
import type { Account } from '../accounts/account.js';
import { invalidField } from '../domain/problem.js';
import { walletId } from '../domain/transfer/transfer.js';

/** The wallet that takes collections in, and that nobody has to keep topped up. */
export const COLLECTION_WALLET = 'collection';
const PAYOUT_WALLET = 'payout';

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
