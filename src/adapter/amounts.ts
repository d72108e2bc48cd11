/** Reading, adding up and checking a provider's amounts. */
import { decimalPlaces, describe, fromUnits, type Money, money, signed, toUnits } from '../domain/money.js';
import type { Unfit } from './contract.js';
import { type Json, text } from './json.js';

/** More decimals than any currency has. */
const EXACT_DECIMALS = 12;

/** The amount in units finer than any currency's, so that amounts can be added and compared as whole numbers. */
export const exactUnits = (value: Money): bigint => toUnits(value, EXACT_DECIMALS);

/** The reverse of `exactUnits`. The units may be below zero. */
export const fromExactUnits = (units: bigint, currency: string): Money =>
  signed(`${units}`, (unsigned) => fromUnits(unsigned, currency, EXACT_DECIMALS));

export const negated = ({ amount, currency }: Money): Money => ({
  amount: amount.startsWith('-') ? amount.slice(1) : amount === '0' ? amount : `-${amount}`,
  currency,
});

/** The figure at a path, in major units of the object's own `currency` unless another is given. */
export function moneyAt(json: Json | undefined, path: string, currency = text(json, 'currency')): Money | undefined {
  const figure = text(json, path);
  return figure && currency ? money(figure, currency) : undefined;
}

/** A balance in major units, which may be below zero. */
export const balanceOf = (figure: string, currency: string): Money =>
  signed(figure, (unsigned) => money(unsigned, currency));

/** Adds up the balances that share a currency. */
export function totalsByCurrency(balances: Money[]): Money[] {
  const totals = new Map<string, bigint>();
  for (const each of balances) totals.set(each.currency, (totals.get(each.currency) ?? 0n) + exactUnits(each));
  return [...totals].map(([currency, total]) => fromExactUnits(total, currency));
}

/** Refuses an amount that the provider cannot carry exactly, or that is outside its limits (in major units). */
export function unfitAmount(
  amount: Money,
  limits: { decimals: number; min?: string; max?: string },
): Unfit | undefined {
  const unfit = (rule: string) => ({
    field: 'amount',
    unfit: `This provider cannot carry ${describe(amount)}: ${rule}.`,
  });
  if (decimalPlaces(amount) > limits.decimals) {
    return unfit(limits.decimals ? `send at most ${limits.decimals} decimals` : 'send a whole amount');
  }
  const finely = (decimal: string) => exactUnits(money(decimal, amount.currency));
  if (limits.min && finely(amount.amount) < finely(limits.min)) return unfit(`send at least ${limits.min}`);
  if (limits.max && finely(amount.amount) > finely(limits.max)) return unfit(`send at most ${limits.max}`);
  return undefined;
}
