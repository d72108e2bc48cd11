/**
 * A wallet's sums can be negative, and can have more decimals than their currency, so they are counted in units of
 * 10⁻¹².
 */
import { formatMoney, fromUnits, signed, toUnits } from '../domain/money.js';

const DECIMALS = 12;

export const currencyOf = (wallet: string): string => wallet.slice(0, 3);

/** Reads a signed decimal, as the database gives it. */
export const unitsOf = (decimal: string): bigint => toUnits({ amount: decimal, currency: '' }, DECIMALS);

/** Formats a sum with at least as many decimals as the wallet's currency has. */
export function figureOf(value: bigint | string, wallet: string): string {
  const units = typeof value === 'string' ? unitsOf(value) : value;
  return formatMoney(signed(`${units}`, (count) => fromUnits(count, currencyOf(wallet), DECIMALS)));
}

/** Such as `KES 9000.00`. */
export const sumInWords = (value: bigint | string, wallet: string): string =>
  `${currencyOf(wallet)} ${figureOf(value, wallet)}`;
