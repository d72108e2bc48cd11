/** Reads the balances of pawaPay's wallets. */
import {
  type Balance,
  balanceOf,
  type Json,
  list,
  type Money,
  required,
  totalsByCurrency,
} from '../../src/adapter/index.js';
import { type Account, get } from './account.js';
import { walletNameOf } from './networks.js';

export const listWallets = async (account: Account): Promise<Json[]> =>
  list(await get(account, '/v2/wallet-balances'), 'balances');

const totalsOf = (wallets: Json[]): Money[] =>
  totalsByCurrency(wallets.map((each) => balanceOf(required(each, 'balance'), required(each, 'currency'))));

export async function walletBalances(account: Account): Promise<Balance[]> {
  const wallets = await listWallets(account);
  return [...new Set(wallets.map((each) => required(each, 'country')))].flatMap((country) => {
    const wallet = walletNameOf(account.settings.networks, country);
    const totals = totalsOf(wallets.filter((each) => required(each, 'country') === country));
    return wallet ? totals.map((total) => ({ ...total, wallet })) : [];
  });
}

/** pawaPay keeps a wallet for each country, and several countries share a currency. */
export const balance = async (account: Account): Promise<Money[]> => totalsOf(await listWallets(account));
