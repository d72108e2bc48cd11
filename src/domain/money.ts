import currencyCodes from 'currency-codes';

/** An exact decimal in major units, without padding zeros. A provider's figure may be finer than the currency's. */
export type Money = { readonly amount: string; readonly currency: string };

/** Minor units as text, where an amount is kept inside JSON. */
export type MinorText = string;

const DECIMAL = /^(\d{1,24})(?:\.(\d{1,12}))?$/;
/** As many digits as `DECIMAL` has in all, so that any amount can be counted in its smallest units and read back. */
const UNITS = /^\d{1,36}$/;

// The library's list predates XCG, and includes codes that are not money (metals, units of account, tests).
const NOT_MONEY = /^X(AG|AU|B[A-D]|DR|PD|PT|SU|TS|UA|XX)$/;
export const ISO_DECIMALS: ReadonlyMap<string, number> = new Map([
  ...currencyCodes.data.filter(({ code }) => !NOT_MONEY.test(code)).map(({ code, digits }) => [code, digits] as const),
  ['XCG', 2],
]);

export const isCurrency = (code: string): boolean => ISO_DECIMALS.has(code);

export function isoDecimals(currency: string): number {
  const decimals = ISO_DECIMALS.get(currency);
  if (decimals === undefined) throw new RangeError(`"${currency}" is not an ISO 4217 currency`);
  return decimals;
}

/** Reads major units: `money('25.50', 'gbp')`. Throws on anything but a plain, unsigned decimal. */
export function money(amount: string, currency: string): Money {
  const [, whole, fraction = ''] = DECIMAL.exec(amount) ?? [];
  if (whole === undefined) throw new RangeError(`"${amount.slice(0, 40)}" is not a decimal amount`);
  const significant = fraction.replace(/0+$/, '');
  return { amount: `${BigInt(whole)}${significant && `.${significant}`}`, currency: currency.toUpperCase() };
}

function withPoint(units: bigint, decimals: number): string {
  const digits = (units < 0n ? -units : units).toString().padStart(decimals + 1, '0');
  const point = digits.length - decimals;
  return `${units < 0n ? '-' : ''}${digits.slice(0, point)}${decimals ? `.${digits.slice(point)}` : ''}`;
}

/** Reads a count of small units on the provider's own scale: `fromUnits('5200000', 'UGX', 2)` is UGX 52,000. */
export function fromUnits(units: string | bigint, currency: string, decimals: number): Money {
  if (!UNITS.test(String(units))) throw new RangeError(`"${String(units).slice(0, 40)}" is not a whole number`);
  return money(withPoint(BigInt(units), decimals), currency);
}

/** Reads a balance, the one figure that can be below zero. */
export function signed(figure: string, read: (unsigned: string) => Money): Money {
  const { amount, currency } = read(figure.replace(/^-/, ''));
  return { amount: figure.startsWith('-') && amount !== '0' ? `-${amount}` : amount, currency };
}

export const decimalPlaces = ({ amount }: Money): number => amount.split('.')[1]?.length ?? 0;

/** The amount as a count of small units. Throws rather than round. */
export function toUnits(value: Money, decimals: number): bigint {
  if (decimalPlaces(value) > decimals) throw new RangeError(`${describe(value)} has more than ${decimals} decimals`);
  const [whole = '0', fraction = ''] = value.amount.split('.');
  return BigInt(whole + fraction.padEnd(decimals, '0'));
}

/** Sums of amounts below this fit the database's 64-bit columns. */
const TOO_MANY_MINOR_UNITS = 10n ** 17n;

/** ISO minor units of `currency`; undefined when the money is in another, finer than this one allows, or absurdly large. */
export function minorIn(currency: string, value: Money): bigint | undefined {
  const decimals = isoDecimals(currency);
  if (value.currency !== currency || decimalPlaces(value) > decimals) return undefined;
  const minor = toUnits(value, decimals);
  return minor < TOO_MANY_MINOR_UNITS ? minor : undefined;
}

export const fromMinor = (minor: bigint, currency: string): Money => fromUnits(minor, currency, isoDecimals(currency));

/** Signed major units with the currency's ISO decimals, as the API shows them. */
export const formatMinor = (minor: bigint, currency: string): string => withPoint(minor, isoDecimals(currency));

/** Major units with at least the currency's ISO decimals: a fee of 26.875 keeps its third. */
export function formatMoney(value: Money): string {
  const decimals = Math.max(decimalPlaces(value), ISO_DECIMALS.get(value.currency) ?? 0);
  return withPoint(toUnits(value, decimals), decimals);
}

export const describe = (value: Money): string => `${value.currency} ${formatMoney(value)}`;

export const sameMoney = (a: Money, b: Money): boolean => a.amount === b.amount && a.currency === b.currency;

export const sum = (amounts: bigint[]): bigint => amounts.reduce((total, amount) => total + amount, 0n);
export const least = (a: bigint, b: bigint): bigint => (a < b ? a : b);
export const greatest = (a: bigint, b: bigint): bigint => (a > b ? a : b);
