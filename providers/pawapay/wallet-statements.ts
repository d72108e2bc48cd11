/** pawaPay makes a statement for one wallet on request, and it is ready to download a little later. */
import { HOUR, path, required, SECOND, type StatementFeed, text } from '../../src/adapter/index.js';
import { type Account, get, post } from './account.js';
import { listWallets } from './balances.js';
import { walletNameOf } from './networks.js';
import { unanswered } from './statuses.js';

type Wallet = { country: string; currency: string; provider?: string | undefined };

/** The wallets that are left, and the statement that was ordered for the first of them. */
type Cursor = { wallets: Wallet[]; ordered?: string };

const cursorOf = (cursor: Cursor) => (cursor.wallets.length > 0 ? JSON.stringify(cursor) : undefined);

/** UTC, to the second and with no zone. */
const timeOf = (time: number) => new Date(time).toISOString().slice(0, 19);

async function walletsOf(account: Account): Promise<Wallet[]> {
  return (await listWallets(account)).map((wallet) => ({
    country: required(wallet, 'country'),
    currency: required(wallet, 'currency'),
    provider: text(wallet, 'provider'),
  }));
}

async function order(account: Account, wallet: Wallet, from: Date, to: Date): Promise<string> {
  const reply = await post(account, '/v2/statements', {
    wallet,
    startDate: timeOf(+from),
    endDate: timeOf(+to + SECOND - 1),
    callbackUrl: account.kit.callbackUrl,
    compressed: true,
  });
  if (text(reply.json, 'status') !== 'ACCEPTED') throw unanswered(reply);
  return required(reply.json, 'statementId');
}

export const walletStatements = (account: Account): StatementFeed => ({
  name: 'pawaPay wallet statement',
  covers: ['collection', 'payout', 'refund'],
  // pawaPay gives both 20 and 60 minutes.
  lagMs: 2 * HOUR,
  async page(from, to, cursor) {
    const { wallets, ordered }: Cursor = cursor ? JSON.parse(cursor) : { wallets: await walletsOf(account) };
    const [wallet, ...rest] = wallets;
    if (!wallet || !cursor) return { next: cursorOf({ wallets }) };
    if (!ordered) return { next: cursorOf({ wallets, ordered: await order(account, wallet, from, to) }) };

    const found = await get(account, path`/v2/statements/${ordered}`);
    const status = text(found, 'data.status', 'status');
    if (status === 'PROCESSING') return { next: cursor, waitMs: 2 * SECOND };
    if (status !== 'COMPLETED') throw new Error(`pawaPay's statement of the ${wallet.country} wallet is ${status}`);
    const name = walletNameOf(account.settings.networks, wallet.country);
    return {
      // No transfer of ours can be in a wallet that no network reaches.
      ...(name && {
        file: required(found, 'data.downloadUrl', 'downloadUrl'),
        wallet: { currency: wallet.currency, name },
      }),
      next: cursorOf({ wallets: rest }),
    };
  },
});
