/** Tells a payment that is to be credited from the merchant's own money moving between its short codes. */
import type { Settings } from './settings.js';

/** `name` and `account` (the kind of M-Pesa account, such as `Merchant Account`) are not always stated. */
export type Party = { number: string | undefined; name: string | undefined; account?: string | undefined };

/** A customer paying a bill or a till. M-Pesa has many spellings for those. */
export const isCustomerPayment = (type: string): boolean =>
  /c2b|pay.?bill|pay.?utility|merchant|buy.?goods/i.test(type) && !/revers|settlement|charge|withdraw/i.test(type);

/** This type covers a payment from a bank or business, but also a till's settlement to its head office. */
export const isBetweenOrganisations = (type: string): boolean =>
  /^organi[sz]ation.to.organi[sz]ation.transfer/i.test(type);

export const isOwnShortcode = (number: string | undefined, { shortcode, till, payout_shortcode }: Settings): boolean =>
  number !== undefined && [shortcode, till, payout_shortcode].includes(number);

const letters = (name = '') => name.toUpperCase().replace(/\b(LTD|LIMITED)\b|[^A-Z0-9]/g, '');

/**
 * A head office may have stores that the settings do not name. A store's settlement is recognised because it comes from
 * a Merchant account, or because the store's name begins with the head office's.
 */
export function mayBeSettlement(payer: Party, ourName: string | undefined): boolean {
  const sharesName = letters(ourName) !== '' && letters(payer.name).startsWith(letters(ourName));
  return !payer.number || sharesName || /merchant/i.test(payer.account ?? '');
}
