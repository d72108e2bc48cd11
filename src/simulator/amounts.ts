/** The simulators' own arithmetic: they share none with the gateway, so that one mistake cannot hide in both. */

/** A simulator keeps money in thousandths of the major unit, whatever the currency. */
export type Mills = bigint;

/** Reads a decimal in major units (`'25.5'`). Undefined when it is not one. */
export function fromMajor(value: unknown): Mills | undefined {
  const match =
    typeof value === 'string' || typeof value === 'number' ? /^(\d+)(?:\.(\d{1,3}))?$/.exec(`${value}`) : null;
  return match ? BigInt(`${match[1]}${(match[2] ?? '').padEnd(3, '0')}`) : undefined;
}

/** Reads a whole count of units that have this many decimals. Undefined when it is not one. */
export function fromSubunits(value: unknown, decimals: number): Mills | undefined {
  const mills = fromMajor(value);
  return mills !== undefined && mills % 1000n === 0n ? mills / 10n ** BigInt(decimals) : undefined;
}

export const toSubunits = (mills: Mills, decimals: number): bigint => mills / 10n ** BigInt(3 - decimals);

/** Major units, with exactly `decimals` or else with as few as it takes. */
export function toMajor(mills: Mills, decimals?: number): string {
  if (mills < 0n) return `-${toMajor(-mills, decimals)}`;
  const thousandths = `${mills % 1000n}`.padStart(3, '0');
  const fraction = decimals === undefined ? thousandths.replace(/0+$/, '') : thousandths.slice(0, decimals);
  return `${mills / 1000n}${fraction && `.${fraction}`}`;
}

/** Puts a comma between the thousands of a decimal that has at most three decimals. */
export const grouped = (decimal: string): string => decimal.replace(/\B(?=(\d{3})+(?!\d))/g, ',');
