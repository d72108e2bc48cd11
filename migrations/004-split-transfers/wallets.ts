/** The wallet that an adapter would name for an old attempt, as far as the database tells. */
import type { Knex } from 'knex';
import { parsePhoneNumberFromString } from 'libphonenumber-js';
import type { Placement, Transfer } from './format-1.js';
import { mainAttempt } from './format-1.js';

/** `isSplit`: M-Pesa collects and pays out through two balances, or MTN remits from another than it disburses from. */
export type Account = { id: string; adapter: string; isSplit: boolean };

export type WalletOf = (operation: string, placement: Placement) => string | undefined;

/** pawaPay's provider codes end in these. They are the only trace of a country once a phone number is erased. */
const COUNTRIES = new Map(
  `BEN:BJ BFA:BF CIV:CI CMR:CM COD:CD COG:CG ETH:ET GAB:GA GHA:GH KEN:KE LSO:LS MOZ:MZ MWI:MW NGA:NG RWA:RW SEN:SN
   SLE:SL TZA:TZ UGA:UG ZMB:ZM`
    .split(/\s+/)
    .map((pair) => [pair.slice(0, 3), pair.slice(4)]),
);

/** A field of the latest request to M-Pesa that is still on record. */
async function lastSent(knex: Knex, account: string, type: string, field: string): Promise<string | undefined> {
  const { rows } = await knex.raw(
    `select value from (
       select id, created_at from old_transfers where account_id = :account and type = :type order by created_at desc limit 1000
     ) latest, lateral (
       select substring(detail::text from :pattern) as value from history where transfer_id = latest.id and kind = 'reply'
     ) sent where value is not null order by created_at desc limit 1`,
    { account, type, pattern: `${field}\\W+(\\w+)` },
  );
  return rows[0]?.value;
}

/** The settings that decide this are in the account's file, so it is read from what the account has done. */
async function isSplit(knex: Knex, id: string, adapter: string): Promise<boolean> {
  if (adapter === 'mtn-momo') {
    const disbursed = `state::text ~ '"route":"(disbursement|refund)"'`;
    return (await knex('old_transfers').where({ account_id: id }).whereRaw(disbursed).first('id')) !== undefined;
  }
  if (adapter !== 'mpesa') return false;
  if ((await lastSent(knex, id, 'collection', 'TransactionType')) === 'CustomerBuyGoodsOnline') return true;
  const collectsAt = await lastSent(knex, id, 'collection', 'BusinessShortCode');
  const paysFrom = await lastSent(knex, id, 'payout', 'PartyA');
  return collectsAt !== undefined && paysFrom !== undefined && collectsAt !== paysFrom;
}

export async function readAccounts(knex: Knex): Promise<Account[]> {
  const accounts: Account[] = [];
  for (const { id, adapter } of await knex('accounts').select('id', 'adapter')) {
    accounts.push({ id, adapter, isSplit: await isSplit(knex, id, adapter) });
  }
  return accounts;
}

function pawapayCountry({ phone, collection }: Transfer, placement: Placement): string | undefined {
  const number = collection ? collection.phone : phone;
  const { saved } = collection ? mainAttempt(collection.state) : placement;
  return COUNTRIES.get(saved?.provider?.slice(-3) ?? '') ?? parsePhoneNumberFromString(number ?? '')?.country;
}

export const walletsOf =
  (transfer: Transfer, accounts: Account[]): WalletOf =>
  (operation, placement) => {
    if (operation === 'capture' || operation === 'cancel') return undefined;
    const account = accounts.find(({ id }) => id === placement.account);
    const side = operation === 'payout' ? 'payout' : 'collection';
    const route = placement.saved?.route;
    switch (account?.adapter) {
      case 'airtel-money':
        return side;
      case 'mpesa':
        return account.isSplit ? side : undefined;
      case 'mtn-momo':
        if (route === 'cashTransfer' && account.isSplit) return 'remittance';
        return route === 'refund' ? 'payout' : side;
      case 'pawapay':
        return pawapayCountry(transfer, placement);
      default:
        return undefined;
    }
  };

export const walletId = (currency: string, name: string | undefined): string =>
  name ? `${currency}/${name}` : currency;
