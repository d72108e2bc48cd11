/** The wallets that Paystack reaches, and how it spells their networks and numbers. */
import { lookUp, type Phone, type Reach, type Unfit } from '../../src/adapter/index.js';

type Market = {
  country: string;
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
    country: 'GH',
    currency: 'GHS',
    callingCode: '233',
    spelling: 'national',
    charge: { mtn: 'mtn', telecel: 'vod', airteltigo: 'atl' },
    payout: { mtn: 'MTN', telecel: 'VOD', airteltigo: 'ATL' },
  },
  {
    country: 'KE',
    currency: 'KES',
    callingCode: '254',
    usual: 'mpesa',
    spelling: 'e164',
    charge: { mpesa: 'mpesa', airtel: 'atl' },
    payout: { mpesa: 'MPESA', airtel: 'ATL_KE' },
  },
  {
    country: 'CI',
    currency: 'XOF',
    callingCode: '225',
    spelling: 'national',
    charge: { mtn: 'mtn', orange: 'orange', wave: 'wave' },
  },
];

const reach = (use: 'charge' | 'payout'): Reach[] =>
  MARKETS.flatMap(({ country, [use]: codes = {} }) => Object.keys(codes).map((network) => ({ country, network })));

export const REACH = { charge: reach('charge'), payout: reach('payout') };

export const PAYOUT_CURRENCIES = MARKETS.filter(({ payout }) => payout).map(({ currency }) => currency);

export const hasWallets = (currency: string): boolean => MARKETS.some((market) => market.currency === currency);

type Wallet = { code: string; number: string };

/** Paystack may be given only the national number, so one from another country would name a stranger's wallet. */
export function findWallet(
  use: 'charge' | 'payout',
  { phone, network }: { phone?: Phone | undefined; network?: string | undefined },
  currency?: string,
): Wallet | Unfit {
  const markets = MARKETS.filter((market) => market[use] && (currency ?? market.currency) === market.currency);
  const market = markets.find(({ callingCode }) => callingCode === phone?.callingCode);
  if (!phone || !market) {
    const starts = markets.map((each) => `+${each.callingCode} (${each.currency})`).join(' or ');
    return { field: 'phone', unfit: `Paystack needs a phone number that starts with ${starts}.` };
  }
  const codes = market[use] ?? {};
  const code = lookUp(codes, network ?? market.usual);
  if (code) return { code, number: phone[use === 'charge' ? market.spelling : 'national'] };
  return {
    field: 'network',
    unfit: `For ${market.currency}, set network to one of: ${Object.keys(codes).join(', ')}.`,
  };
}
