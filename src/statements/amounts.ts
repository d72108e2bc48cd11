/** Reads amounts as providers and spreadsheets write them. They stay text throughout, so that no digit is rounded. */
import { DECIMAL_SEPARATORS, type DecimalSeparator } from '../adapter/statement.js';
import { fromUnits } from '../domain/money.js';
import type { Readings } from './convention.js';

export type WrittenAmount = {
  negative: boolean;
  /** A currency's code or sign beside the figure. */
  label: string;
  /** The amount as a plain unsigned decimal, for each decimal separator under which it can be read. */
  readings: Readings<DecimalSeparator, string>;
};

const FIGURE = /^(\D*?)((?<![a-z])[.,]\d+|\d(?:[\d.,'’\s]*\d)?)(\D*)$/i;
const MINUS = /[-−–]|\bDR\b/i;
const BEFORE = /^(?:[A-Z]{0,4}\p{Sc}?\.?)$/iu;
// A single letter after a figure could be a multiplier, as in 5k.
const AFTER = /^(?:[A-Z]{3,4}|F|\p{Sc})?\.?$/iu;
const MOST_DIGITS = 18;

const shape = (point: string, group: string) =>
  new RegExp(`^(\\d*|[1-9]\\d{0,2}(?:[${group}'’\\s]\\d{2,3})*[${group}'’\\s]\\d{3})(?:[${point}](\\d{1,12}))?$`);
const SHAPES = { '.': shape('.', ','), ',': shape(',', '.') };

/**
 * A figure such as `1.25000E+03` is accepted only if it shows all of the currency's decimals. Otherwise it was rounded.
 */
function withExponent(text: string, decimals: number): WrittenAmount | undefined {
  const [, minus, first, fraction = '', exponent] = /^(-?)(\d)(?:[.,](\d{1,17}))?E\+?(\d\d?)$/i.exec(text) ?? [];
  const places = fraction.length - Number(exponent);
  if (!first || places < decimals || places > 12) return undefined;
  const { amount } = fromUnits(first + fraction, '', places);
  return { negative: minus === '-', label: '', readings: DECIMAL_SEPARATORS.map((separator) => [separator, amount]) };
}

/** `decimals` is the number that the currency has. If it has none, a separator before three digits marks thousands. */
export function readAmount(text: string, decimals: number): WrittenAmount | undefined {
  if (/\dE/i.test(text) && !/\dE[A-Z]/i.test(text)) return withExponent(text, decimals);
  const [, before = '', figure, after = ''] = FIGURE.exec(text) ?? [];
  const bracketed = before.includes('(') && after.includes(')');
  const bare = (affix: string) => affix.replace(bracketed ? /[()]/g : /^$/, '').replace(/\b[CD]R\b|[-−–+\s]/gi, '');
  if (!figure || !BEFORE.test(bare(before)) || !AFTER.test(bare(after))) return undefined;

  const readings = DECIMAL_SEPARATORS.flatMap((separator): Readings<DecimalSeparator, string> => {
    const [, grouped, fraction = ''] = SHAPES[separator].exec(figure) ?? [];
    const whole = grouped?.replace(/\D/g, '');
    if (whole === undefined || whole.length > MOST_DIGITS) return [];
    const significant = fraction.replace(/0+$/, '');
    return [[separator, `${BigInt(whole)}${significant && `.${significant}`}`]];
  });
  const withoutFraction = readings.filter(([separator]) => !figure.includes(separator));
  const label = (bare(before) || bare(after)).toUpperCase();
  const negative = bracketed || MINUS.test(before) || MINUS.test(after);
  if (readings.length === 0) return undefined;
  return { negative, label, readings: decimals === 0 && withoutFraction.length > 0 ? withoutFraction : readings };
}
