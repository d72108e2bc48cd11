/** Reads the balances of pawaPay's wallets. */
import { balanceOf, list, type Money, required, totalsByCurrency } from '../../src/adapter/index.js';
import { type Account, get } from './account.js';
import { walletNameOf } from './networks.js';

export async function walletBalances(account: Account) {
  const wallets = list(await get(account, '/v2/wallet-balances'), 'balances');
  return [...new Set(wallets.map((each) => required(each, 'country')))].flatMap((country) => {
    const wallet = walletNameOf(account.settings.networks, country);
    const own = wallets.filter((each) => required(each, 'country') === country);
    const totals = totalsByCurrency(
      own.map((each) => balanceOf(required(each, 'balance'), required(each, 'currency'))),
    );
    return wallet ? totals.map((total) => ({ ...total, wallet })) : [];
  });
}

/** pawaPay keeps a wallet for each country, and several countries share a currency. */
export async function balance(account: Account): Promise<Money[]> {
  const wallets = list(await get(account, '/v2/wallet-balances'), 'balances');
  return totalsByCurrency(wallets.map((each) => balanceOf(required(each, 'balance'), required(each, 'currency'))));
}
