/** The wallets that Flutterwave reaches, and its names for their networks. */
import { lookUp, type Reach, type TransferRequest, type Unfit } from '../../src/adapter/index.js';

type Market = {
  country: string;
  currency: string;
  /** The `type` of a charge. */
  type: string;
  /** From our name for a network to a charge's `network`, which most types let us leave out. */
  charge: Record<string, string>;
  /** From our name for a network to a transfer's `account_bank`. */
  payout: Record<string, string>;
  /** The `account_bank` to use when the app names no network. */
  usualPayout?: string;
};

const MTN_AIRTEL = { mtn: 'MTN', airtel: 'AIRTEL' };
const MTN_ORANGE = { mtn: 'MTN', orange: 'ORANGEMONEY' };
const ORANGE_WAVE = { orange: 'ORANGEMONEY', wave: 'WAVE' };
const GHANA = { mtn: 'MTN', telecel: 'VODAFONE', airteltigo: 'AIRTELTIGO' };
const TANZANIA = { airtel: 'AIRTEL', yas: 'TIGO', halotel: 'HALOPESA', vodacom: 'VODACOM' };
const FRANCO = 'mobile_money_franco';
const NEED_NETWORK = [FRANCO, 'mobile_money_zambia'];

/** By calling code. */
const MARKETS: Record<string, Market> = {
  254: {
    country: 'KE',
    currency: 'KES',
    type: 'mpesa',
    charge: { mpesa: 'SAFARICOM', airtel: 'AIRTEL' },
    payout: { mpesa: 'MPS', airtel: 'MPX' },
    usualPayout: 'MPS',
  },
  255: {
    country: 'TZ',
    currency: 'TZS',
    type: 'mobile_money_tanzania',
    charge: TANZANIA,
    payout: TANZANIA,
    usualPayout: 'MPS',
  },
  256: {
    country: 'UG',
    currency: 'UGX',
    type: 'mobile_money_uganda',
    charge: MTN_AIRTEL,
    payout: MTN_AIRTEL,
  },
  250: {
    country: 'RW',
    currency: 'RWF',
    type: 'mobile_money_rwanda',
    charge: MTN_AIRTEL,
    payout: { mtn: 'MPS', airtel: 'MPS' },
    usualPayout: 'MPS',
  },
  260: {
    country: 'ZM',
    currency: 'ZMW',
    type: 'mobile_money_zambia',
    charge: { ...MTN_AIRTEL, zamtel: 'ZAMTEL' },
    payout: { mtn: 'MPS', airtel: 'MPS', zamtel: 'MPS' },
    usualPayout: 'MPS',
  },
  233: { country: 'GH', currency: 'GHS', type: 'mobile_money_ghana', charge: GHANA, payout: GHANA },
  237: { country: 'CM', currency: 'XAF', type: FRANCO, charge: MTN_ORANGE, payout: MTN_ORANGE },
  225: {
    country: 'CI',
    currency: 'XOF',
    type: FRANCO,
    charge: { ...MTN_ORANGE, wave: 'WAVE' },
    payout: { mtn: 'MTN', orange: 'ORANGE', moov: 'MOOV', wave: 'WAVE' },
  },
  221: { country: 'SN', currency: 'XOF', type: FRANCO, charge: ORANGE_WAVE, payout: ORANGE_WAVE },
};

const reach = (use: 'charge' | 'payout'): Reach[] =>
  Object.values(MARKETS).flatMap(({ country, [use]: codes }) =>
    Object.keys(codes).map((network) => ({ country, network })),
  );

export const REACH = { charge: reach('charge'), payout: reach('payout') };

export const WALLET_CURRENCIES = [...new Set(Object.values(MARKETS).map(({ currency }) => currency))];

/** Kept with the attempt, so that a resend names the same wallet even if these tables have changed. */
type Route = { type: string; country: string; network?: string };

export function findRoute(use: 'charge' | 'payout', request: TransferRequest): Route | Unfit {
  const { amount, phone, network } = request;
  const market = lookUp(MARKETS, phone?.callingCode);
  if (!WALLET_CURRENCIES.includes(amount.currency))
    return { field: 'currency', unfit: `Flutterwave pays no wallets in ${amount.currency}. Pay a "bank".` };
  if (market?.currency !== amount.currency) {
    const starts = Object.keys(MARKETS).filter((code) => MARKETS[code]?.currency === amount.currency);
    const unfit = `In ${amount.currency}, Flutterwave reaches numbers that start with +${starts.join(' or +')}.`;
    return { field: 'phone', unfit };
  }
  const { type, country, usualPayout, [use]: codes } = market;
  if (use === 'charge' && network === undefined && !NEED_NETWORK.includes(type)) return { type, country };
  const code = network === undefined && use === 'payout' ? usualPayout : lookUp(codes, network);
  if (code) return { type, country, network: code };
  return { field: 'network', unfit: `For ${country}, set network to one of: ${Object.keys(codes).join(', ')}.` };
}
