/** The wallets that Paystack reaches, and how it spells their networks and numbers. */
import { lookUp, type Phone, type Unfit } from '../../src/adapter/index.js';

type Market = {
  currency: string;
  callingCode: string;
  /** The network to take when the app names none. */
  usual?: string;
  /** How a charge spells the number. A payout always takes the national form. */
  spelling: 'national' | 'e164';
  /** From our name for a network to `mobile_money.provider`. */
  charge: Record<string, string>;
  /** From our name for a network to `bank_code`. */
  payout?: Record<string, string>;
};

const MARKETS: Market[] = [
  {
    currency: 'GHS',
    callingCode: '233',
    spelling: 'national',
    charge: { mtn: 'mtn', telecel: 'vod', vodafone: 'vod', airteltigo: 'atl' },
    payout: { mtn: 'MTN', telecel: 'VOD', vodafone: 'VOD', airteltigo: 'ATL' },
  },
  {
    currency: 'KES',
    callingCode: '254',
    usual: 'mpesa',
    spelling: 'e164',
    charge: { mpesa: 'mpesa', safaricom: 'mpesa', airtel: 'atl' },
    payout: { mpesa: 'MPESA', safaricom: 'MPESA', airtel: 'ATL_KE' },
  },
  { currency: 'XOF', callingCode: '225', spelling: 'national', charge: { mtn: 'mtn', orange: 'orange', wave: 'wave' } },
];

export const PAYOUT_CURRENCIES = MARKETS.filter(({ payout }) => payout).map(({ currency }) => currency);

export const hasWallets = (currency: string): boolean => MARKETS.some((market) => market.currency === currency);

/** Paystack shows a payee's number in its national form, and the currency tells the country. */
export function fullNumber(number: string | undefined, currency: string | undefined): string | undefined {
  const market = MARKETS.find((each) => each.payout && each.currency === currency);
  return market && number?.replace(/^\+/, '').replace(/^0/, market.callingCode);
}

export type Wallet = { code: string; number: string };

/** Paystack may be given only the national number, so one from another country would name a stranger's wallet. */
export function findWallet(
  use: 'charge' | 'payout',
  { phone, network }: { phone?: Phone | undefined; network?: string | undefined },
  currency?: string,
): Wallet | Unfit {
  const markets = MARKETS.filter((market) => market[use] && (currency ?? market.currency) === market.currency);
  const market = markets.find(({ callingCode }) => callingCode === phone?.callingCode);
  if (!phone || !market) {
    const reach = markets.map((each) => `+${each.callingCode} (${each.currency})`).join(' or ');
    return { field: 'phone', unfit: `Paystack needs a phone number that starts with ${reach}.` };
  }
  const codes = market[use] ?? {};
  const code = lookUp(codes, network ?? market.usual);
  if (code) return { code, number: phone[use === 'charge' ? market.spelling : 'national'] };
  return {
    field: 'network',
    unfit: `For ${market.currency}, set network to one of: ${Object.keys(codes).join(', ')}.`,
  };
}
