/** The safeguards for a run that moves real money. */
import { exactUnits } from '../adapter/amounts.js';
import type { AccountConfig } from '../config/load.js';
import { describe, type Money, money, sameMoney } from '../domain/money.js';
import { CannotCertify, type PaymentName, type Person, type Terms } from './terms.js';

/** The most that a real trial payment may be, in major units: very roughly ten to twenty US dollars. */
const CEILINGS: [ceiling: string, currencies: string][] = [
  ['100000', 'GNF IDR VND'],
  ['50000', 'BIF CDF COP MGA TZS UGX'],
  ['20000', 'MWK NGN RWF SSP'],
  ['10000', 'AOA KMF XAF XOF'],
  ['2000', 'BDT ETB JPY KES LKR LRD NPR PKR'],
  ['1000', 'EGP GMD INR MZN PHP'],
  ['200', 'BWP DKK GHS LSL MAD MXN NAD NOK SEK SLE SZL ZAR ZMW'],
  ['5', 'BHD KWD OMR'],
];
const USUAL_CEILING = '20';

const MOVES: Record<PaymentName, string> = {
  collection: 'collect it',
  refund: 'refund that collection',
  payout: 'pay it out',
  decline: 'ask for it once more, which you decline',
  capture: 'hold it on a card and capture it',
  cancel: 'start a payment of it and cancel that',
};

/** An account in test mode still moves real money if its `base_url` is the provider's live host. */
export function movesRealMoney({ mode, adapter, settings, base_url }: AccountConfig): boolean {
  const usualUrl = (wanted: 'test' | 'live') => {
    try {
      return adapter.baseUrl(wanted, settings);
    } catch {
      return undefined;
    }
  };
  return mode === 'live' || (base_url === usualUrl('live') && base_url !== usualUrl('test'));
}

function refuseLarge(amount: Money): void {
  const { currency } = amount;
  const ceiling = money(CEILINGS.find(([, codes]) => codes.includes(currency))?.[0] ?? USUAL_CEILING, currency);
  if (exactUnits(amount) > exactUnits(ceiling))
    throw new CannotCertify(`This account moves real money, so --amount may be ${describe(ceiling)} at most.`);
}

function isAmount(typed: string | undefined, amount: Money): boolean {
  const [, currency, figure] = /^\s*([a-z]{3})\s*(\d{1,13}(?:\.\d{1,12})?)\s*$/i.exec(typed ?? '') ?? [];
  return !!currency && !!figure && sameMoney(money(figure, currency), amount);
}

/** Throws unless the amount is small, and the user has typed it. */
export async function confirmRealMoney(terms: Terms, payments: PaymentName[], person: Person): Promise<void> {
  const { amount, party, declining } = terms;
  refuseLarge(amount);
  if (declining) {
    throw new CannotCertify(
      'A test number or card could be a real one here. Leave out --decline-phone and --decline-token, and decline by hand.',
    );
  }
  const wanted = describe(amount);
  person.say(`This account moves REAL money. With ${wanted}${party.phone ? ` and ${party.phone.e164}` : ''}, it will:`);
  for (const name of payments) person.say(`  - ${MOVES[name]}`);
  const typed = terms.confirmation ?? (await person.ask(`Type "${wanted}" to go on:`));
  if (!isAmount(typed, amount))
    throw new CannotCertify(
      `Nothing was sent, as the amount was not confirmed. Type it, or add --confirm "${wanted}".`,
    );
}
