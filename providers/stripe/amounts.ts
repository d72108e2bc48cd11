import {
  fromUnits,
  type Json,
  type Money,
  required,
  signed,
  toUnits,
  type Unfit,
  unfitAmount,
} from '../../src/adapter/index.js';

// Stripe's scale is not always ISO's: UGX and ISK go in hundredths, and MGA in whole units.
const WHOLE = new Set('BIF CLP DJF GNF JPY KMF KRW MGA PYG RWF VND VUV XAF XOF XPF'.split(' '));
const THOUSANDTHS = new Set('BHD JOD KWD OMR TND'.split(' '));

const scale = (currency: string): number => (WHOLE.has(currency) ? 0 : THOUSANDTHS.has(currency) ? 3 : 2);

export const units = (amount: Money): string => `${toUnits(amount, scale(amount.currency))}`;

/** The figure under the first of these names, in the object's own currency. */
export function amountOf(object: Json | undefined, ...names: string[]): Money {
  const currency = required(object, 'currency').toUpperCase();
  return fromUnits(required(object, ...names), currency, scale(currency));
}

/** As `amountOf`, for a balance or a balance transaction, whose figures can be below zero. */
export const signedAmountOf = (object: Json, name: string): Money =>
  signed(required(object, name), (count) => amountOf({ count, currency: required(object, 'currency') }, 'count'));

/** Stripe takes eight digits, and thousandths must end in 0. */
export function unfitForStripe(amount: Money): Unfit | undefined {
  const decimals = scale(amount.currency);
  const max = fromUnits('99999999', amount.currency, decimals).amount;
  return unfitAmount(amount, { decimals: Math.min(decimals, 2), max });
}
