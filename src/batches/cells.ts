/** From the cells of one row to a payout. What a spreadsheet may have changed is a problem, and is never guessed. */
import type { DecimalSeparator } from '../adapter/statement.js';
import { isCurrency, isoDecimals } from '../domain/money.js';
import { withoutInvisible } from '../domain/text.js';
import { readAmount, type WrittenAmount } from '../statements/amounts.js';
import { type Cell, textOf } from '../statements/tables/cell.js';
import type { Finding } from './batch.js';
import type { Entry } from './entry.js';

/** A row's cells that are not empty, by field. */
export type Cells = Record<string, Cell>;

/** For the rows that leave these out. */
export type Defaults = { currency?: string | undefined; country?: string | undefined; provider?: string | undefined };

const LONGEST_AMOUNT = 100;
export const AS_TEXT = 'Format the column as text, and type it again.';
/** As in 2.54712E+11 and 254.712E+9. Without a plus, 254E9 is more likely a code. */
const EXPONENT = /^[-+]?(\d([.,]\d+)?E\+?|\d+([.,]\d+)?E\+)\d+$/i;
/** What is left of a number that was once saved as 2.54712E+11. */
const ROUNDED = /^[1-9]\d{5}0{5,}$/;
/** Words that show a figure to be in other units than its currency's, such as cents or thousands. */
const SCALE =
  /\b(cents?|centimes?|cts|kobo|pesewas?|minor|000s?|thousands?|milliers?|mille|mill?|millions?|mio|mln|mn|lakhs?)\b/i;
const NUMBERS = [
  'phone',
  'bank.code',
  'bank.account_number',
  'merchant.number',
  'merchant.account',
  'reference',
  'sender.phone',
  'sender.id_number',
  'recipient.phone',
  'recipient.id_number',
];
const YES_NO: Record<string, boolean> = {
  true: true,
  yes: true,
  y: true,
  1: true,
  false: false,
  no: false,
  n: false,
  0: false,
};

const cleanText = (cell: Cell | undefined) => withoutInvisible(textOf(cell)).normalize('NFKC').trim();

/** People write '0712 or ="0712" to stop a spreadsheet from changing the number. */
const unprotected = (text: string) => text.replace(/^'(?=[+\d])|^="(.*)"$/, '$1');

function writtenAmount(cell: Cell, currency: string | undefined): WrittenAmount | undefined {
  const decimals = currency !== undefined && isCurrency(currency) ? isoDecimals(currency) : 2;
  if (typeof cell === 'string') return cell.length > LONGEST_AMOUNT ? undefined : readAmount(cleanText(cell), decimals);
  const figure = cell.number.replace('-', '');
  return {
    negative: figure !== cell.number,
    label: '',
    readings: [
      ['.', figure],
      [',', figure],
    ],
  };
}

function currencyOf(cells: Cells, defaults: Defaults): string | undefined {
  const label = typeof cells.amount === 'string' ? writtenAmount(cells.amount, undefined)?.label : undefined;
  return (
    cleanText(cells.currency).toUpperCase() || (defaults.currency ?? (label && isCurrency(label) ? label : undefined))
  );
}

/** The decimal separator that this row's amount proves, if it proves one. */
export function separatorShownBy(cells: Cells): DecimalSeparator | undefined {
  const readings = (cells.amount && writtenAmount(cells.amount, undefined)?.readings) || [];
  return readings.length === 1 ? readings[0]?.[0] : undefined;
}

const signOf = (currency: string) =>
  new Intl.NumberFormat('en', { style: 'currency', currency, currencyDisplay: 'narrowSymbol' }).format(0);

function isOtherCurrency(label: string, currency: string | undefined): boolean {
  if (currency === undefined || !isCurrency(currency)) return false;
  const [sign] = /[$€£₦]/.exec(label) ?? [];
  return sign ? !signOf(currency).includes(sign) : isCurrency(label) && label !== currency;
}

/** What the file says of all its amounts: their column's name and its currency, and the separators that they prove. */
export type AmountColumn = { name: string; currency: string | undefined; separators: DecimalSeparator[] };

function amountOf(cell: Cell, currency: string | undefined, column: AmountColumn): string | { problem: string } {
  const { separators } = column;
  const written = writtenAmount(cell, currency);
  if (!written) {
    const cause = /\dE[-+]?\d/i.test(textOf(cell))
      ? 'is in scientific notation, so the spreadsheet may have rounded it'
      : 'is not an exact amount';
    return { problem: `${cause}. Write it in plain digits, such as 1500.00.` };
  }
  if (written.negative) return { problem: 'must be more than zero.' };
  const [scale] = SCALE.exec(`${written.label} ${column.name}`) ?? [];
  if (scale) return { problem: `is counted in "${scale}". Write it in the currency's own units, such as 1500.00.` };
  if (isOtherCurrency(written.label, currency))
    return { problem: `is in ${written.label}, and its row in ${currency}.` };
  if (isOtherCurrency(column.currency ?? column.name, currency))
    return { problem: `is under "${column.name}", and its row is in ${currency}.` };
  // In a currency with no decimals, 500.000 means 500000. It is in doubt if another row, such as 1500.000, has a decimal point.
  const asOtherRows = writtenAmount(cell, undefined)?.readings.filter(([one]) => separators.includes(one)) ?? [];
  const values = [...new Set([...written.readings, ...asOtherRows].map(([, value]) => value))];
  if (values.length === 1) return values[0] as string;
  // With nothing else to go by, 1,500 is thousands, unless the currency has three decimals.
  const isGrouped = textOf(cell).includes(',') && !(currency && isCurrency(currency) && isoDecimals(currency) === 3);
  const [separator, other] = separators.length === 0 && isGrouped ? ['.'] : separators;
  const chosen = other ? undefined : written.readings.find(([one]) => one === separator);
  return chosen?.[1] ?? { problem: `could be ${values.join(' or ')}. Write it with no separator between thousands.` };
}

/** Nigerian account numbers have ten digits, so a zero that was lost shows. Elsewhere it would not. */
const isWhole = (field: string, text: string, country: string | undefined) =>
  field === 'bank.account_number' && country?.toUpperCase() === 'NG' && text.length === 10;

function mangling(field: string, cell: Cell, text: string, country: string | undefined): string | undefined {
  if (EXPONENT.test(text))
    return `was turned into a rounded number by the spreadsheet, and has lost digits. ${AS_TEXT}`;
  if (typeof cell === 'string') return undefined;
  if (text.length > 15 || (field === 'phone' && ROUNDED.test(text)))
    return `is stored as a number that has been rounded. ${AS_TEXT}`;
  if (field.match(/account/) && !isWhole(field, text, country))
    return `is stored as a number, so it may have lost a leading zero. ${AS_TEXT}`;
  return undefined;
}

function valueOf(field: string, text: string): string | boolean {
  if (field === 'verify_name')
    return Object.hasOwn(YES_NO, text.toLowerCase()) ? (YES_NO[text.toLowerCase()] as boolean) : text;
  if (field === 'type' || field === 'merchant.kind') return text.toLowerCase().replace(/^pay[ -]?bill$/, 'pay_bill');
  return field.endsWith('date_of_birth') ? text.replace(/T00:00:00$/, '') : text;
}

function put(payout: Record<string, unknown>, field: string, value: unknown): void {
  const [, part, key] = /^(\w+)\.(.+)$/s.exec(field) ?? [];
  if (part && key) payout[part] = { ...(payout[part] as object), [key]: value };
  else payout[field] = value;
}

export function entryOf(cells: Cells, defaults: Defaults, column: AmountColumn): Entry {
  const { amount, first_name: first, last_name: last, currency: _currency, ...rest } = cells;
  const currency = currencyOf(cells, defaults);
  const payout: Record<string, unknown> = { ...defaults, currency };
  const [problems, warnings]: [Finding[], Finding[]] = [[], []];

  for (const [field, cell] of Object.entries(rest)) {
    const isNumber = NUMBERS.includes(field);
    const text = isNumber ? unprotected(textOf(cell)) : textOf(cell);
    put(payout, field, valueOf(field, text));
    const message = isNumber && mangling(field, cell, text, textOf(cells.country) || defaults.country);
    if (message) problems.push({ code: 'mangled_number', field, message });
    else if (field === 'phone' && ROUNDED.test(text))
      warnings.push({ code: 'rounded_number', field, message: 'ends in so many zeros that it may have been rounded.' });
  }
  if (first ?? last) payout.name = [textOf(first), payout.name, textOf(last)].filter(Boolean).join(' ');
  if (first && last && cells.name) payout.name = textOf(cells.name);

  const read = amount && amountOf(amount, currency, column);
  if (typeof read === 'string') payout.amount = read;
  else if (read) problems.push({ code: 'invalid_request', field: 'amount', message: read.problem });
  return { payout, problems, warnings };
}
