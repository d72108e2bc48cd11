/** Reads an upload into entries. It gives way to live traffic after every row. */
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import type { DecimalSeparator } from '../adapter/statement.js';
import { invalidField, Problem } from '../domain/problem.js';
import { figureOf, unitsOf } from '../float/figures.js';
import { type Cell, hiddenRows, TableError, textOf } from '../statements/tables/cell.js';
import { openTables } from '../statements/tables/table.js';
import { type Finding, LARGEST_FILE_MB, type Layout, MOST_ROWS } from './batch.js';
import { type Cells, type Defaults, entryOf, separatorShownBy } from './cells.js';
import { badFile, findHeader, type Header, isHeaderAgain, PAYEE_FIELDS } from './columns.js';
import { type Entry, type Line, textAt } from './entry.js';
import { giveWay } from './give-way.js';

export type Reading = { lines: Line[]; layout: Layout };

/** A workbook can hold far more than its size shows. */
const MOST_CHARACTERS = 40_000_000;
const MOST_LINES = 1_100_000;
const MOST_LEVELS = 20;
const SKIPPED_LISTED = 20;

const TOTAL = /^\W*((grand|sub|sous)[ -]?)?(totals?|totaux|sum)\b/i;
const PLAIN_AMOUNT = /^\d{1,18}(\.\d{1,12})?$/;

export const tooMany = (what = `${MOST_ROWS.toLocaleString('en')} rows`) =>
  new Problem('body_too_large', `A batch may have at most ${what}. Split it into several.`);

/** `slip` is the problem of a row whose values may have slipped out of their columns. */
type Raw = { cells: Cells; isTotal?: boolean; slip?: Finding | undefined; hidden?: boolean };

const TOO_MANY_CELLS: Finding = {
  code: 'invalid_request',
  field: null,
  message: 'The row has more cells than the header. Put quotes round a value that has the separator in it.',
};

const SPLIT_AMOUNT: Finding = {
  code: 'invalid_request',
  field: 'amount',
  message: 'may run on into the next cell, as in 1,500. Write it with decimals and no comma, such as 1500.00.',
};

/** As in `1,500`, `Ksh 1,500.00` and `1,500/=`. */
const GROUPED_AMOUNT = /^\D*\d{1,3},\d{3}(\.\d+)?\D{0,4}$/;

/** A payee's cell has a digit, and no word such as the "Total" of "Total 2027". */
const hasPayee = (row: Cell[], { fields }: Header): boolean =>
  PAYEE_FIELDS.some((field) => /^(?!.*\p{L}{4}\W).*\d/su.test(textOf(row[fields.indexOf(field)])));

/**
 * In a file with commas an unquoted 1,500 is two cells, and would be paid as 1. The count of cells does not always show
 * that, since a row may leave out its last one. So a row is refused if it would also be a payout with the two joined.
 */
function slipIn(row: Cell[], header: Header): Finding | undefined {
  const { table, names, fields } = header;
  if (table.separator === undefined) return undefined;
  if (row.slice(names.length).some((cell) => textOf(cell))) return TOO_MANY_CELLS;
  const place = fields.indexOf('amount');
  const [amount, next] = [textOf(row[place]), textOf(row[place + 1])];
  if (table.separator !== ',' || amount.includes(',')) return undefined;
  const joined = `${amount},${next}`;
  // An empty cell too many makes any digits suspect, such as the cents of 1500,50.
  const mayBeOne = GROUPED_AMOUNT.test(joined) || (row.length > names.length && /\d,\d+(\.\d+)?$/.test(joined));
  return mayBeOne && hasPayee(row.toSpliced(place, 2, joined), header) ? SPLIT_AMOUNT : undefined;
}

/** Undefined for a row that is no payout: a note, or the header again. */
function rawOf(row: Cell[], line: number, header: Header): Raw | undefined {
  const cells: Cells = {};
  for (const [place, field] of header.fields.entries())
    if (field && textOf(row[place])) cells[field] = row[place] as Cell;
  const payout = { cells, slip: slipIn(row, header), hidden: hiddenRows.has(row) };
  if (header.names.every((name, place) => textOf(row[place]) === name)) return undefined;
  if (hasPayee(row, header)) return payout;
  if (isHeaderAgain(header, row, line)) return undefined;
  const filled = row.map((cell) => textOf(cell)).filter(Boolean);
  const isBareSum =
    cells.amount !== undefined && Object.keys(cells).every((field) => /^(amount|currency)$/.test(field));
  // "Total Kenya Ltd" with a reference of its own is a payee whose number is missing.
  const isLabelled = filled.some((text) => TOTAL.test(text)) && !(cells.name && cells.reference);
  if (isLabelled || (isBareSum && filled.length === Object.keys(cells).length)) return { cells, isTotal: true };
  return /\d/.test(textOf(cells.amount)) || (filled.length > 1 && cells.reference && cells.name) ? payout : undefined;
}

async function readRaw(header: Header) {
  const lines: Line[] = [];
  const skipped: number[] = [];
  const separators = new Set<DecimalSeparator>();
  let [line, characters, payouts] = [0, 0, 0];
  for await (const row of header.table.rows()) {
    if (++line > MOST_LINES) throw tooMany();
    await giveWay();
    if (line <= header.line || row.every((cell) => !textOf(cell))) continue;
    const raw = rawOf(row, line, header);
    const json = JSON.stringify(raw ?? row);
    characters += json.length;
    if (characters > MOST_CHARACTERS) throw tooMany('40 MB of text');
    if (raw && !raw.isTotal && ++payouts > MOST_ROWS) throw tooMany();
    if (raw) lines.push([line, json]);
    if (!raw || raw.isTotal) skipped.push(line);
    const separator = raw && separatorShownBy(raw.cells);
    if (separator) separators.add(separator);
  }
  return { lines, skipped, separators: [...separators] };
}

/** Checks each totals row. It may be the sum of all rows above it, of those since the last total, or of one currency. */
class Sums {
  readonly warnings: Finding[] = [];
  private readonly sums = new Map<string, bigint>();
  private isKnown = true;

  add({ payout }: Entry): void {
    const amount = textAt(payout, 'amount') ?? '';
    this.isKnown &&= PLAIN_AMOUNT.test(amount);
    if (!this.isKnown) return;
    for (const key of ['all', 'part', `in ${textAt(payout, 'currency')}`])
      this.sums.set(key, (this.sums.get(key) ?? 0n) + unitsOf(amount));
  }

  compare(line: number, { payout }: Entry): void {
    const stated = textAt(payout, 'amount') ?? '';
    const agrees = !this.isKnown || !PLAIN_AMOUNT.test(stated) || [...this.sums.values()].includes(unitsOf(stated));
    const sum = figureOf(this.sums.get('all') ?? 0n, '');
    this.sums.delete('part');
    if (agrees || this.warnings.length === SKIPPED_LISTED) return;
    const message = `Row ${line} has no payee, and was taken for a total of ${stated}. The rows above it add up to ${sum}.`;
    this.warnings.push({ code: 'total_differs', field: null, message });
  }
}

const HIDDEN: Finding = {
  code: 'hidden_row',
  field: null,
  message: 'The row is hidden in the workbook, and would be paid. Delete it if it is not meant to be.',
};

const NOT_UTF8: Finding = {
  code: 'not_utf8',
  field: null,
  message: 'Some letters could not be read. Save the file as "CSV UTF-8", or as a workbook.',
};

const isGzip = (path: string) =>
  buffer(createReadStream(path, { end: 1 })).then((start) => start.toString('hex') === '1f8b');

async function readTable(path: string, given: Defaults): Promise<Reading> {
  if ((await stat(path)).size > LARGEST_FILE_MB * 2 ** 20) throw tooMany(`${LARGEST_FILE_MB} MB`);
  // A small gzip file can unpack to any size.
  if (await isGzip(path)) throw badFile('This is a gzip file. Unpack it.');
  const header = findHeader((await openTables(path)).tables);
  const defaults = { ...given, currency: header.currency ?? given.currency };
  const { lines, skipped, separators } = await readRaw(header);
  const column = { name: header.names[header.fields.indexOf('amount')] ?? '', currency: header.currency, separators };
  const sums = new Sums();
  let kept = 0;
  for (const [line, json] of lines) {
    const { cells, isTotal, slip, hidden } = JSON.parse(json) as Raw;
    const entry = entryOf(cells, defaults, column);
    if (isTotal) sums.compare(line, entry);
    else {
      sums.add(entry);
      if (hidden) entry.warnings.push(HIDDEN);
      lines[kept++] = [line, JSON.stringify(slip ? { ...entry, problems: [slip] } : entry)];
    }
    await giveWay();
  }
  lines.length = kept;
  const layout = {
    columns: Object.fromEntries(header.fields.flatMap((field, place) => (field ? [[field, place]] : []))),
    ignoredColumns: header.names.filter((name, place) => name && !header.fields[place]),
    skippedLines: skipped.slice(0, SKIPPED_LISTED),
    warnings: [...sums.warnings, ...(lines.some(([, json]) => json.includes('\ufffd')) ? [NOT_UTF8] : [])],
  };
  return { lines, layout };
}

export const readFile = (path: string, defaults: Defaults): Promise<Reading> =>
  readTable(path, defaults).catch((error: unknown) => {
    throw error instanceof TableError ? badFile(error.message) : error;
  });

const isDeeperThan = (levels: number, value: unknown): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (levels === 0 || Object.values(value).some((part) => isDeeperThan(levels - 1, part)));

/** A payout's line is its place in the list, counted from 1. */
export async function readPayouts(payouts: Record<string, unknown>[], defaults: Defaults): Promise<Reading> {
  if (payouts.length > MOST_ROWS) throw tooMany();
  const lines: Line[] = [];
  for (const fields of payouts) {
    if (isDeeperThan(MOST_LEVELS, fields)) throw invalidField(`payouts.${lines.length}`, 'is nested too deeply.');
    const payout = { ...defaults, ...Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null)) };
    lines.push([lines.length + 1, JSON.stringify({ payout, problems: [], warnings: [] } satisfies Entry)]);
    await giveWay();
  }
  return { lines, layout: { columns: null, ignoredColumns: [], skippedLines: [], warnings: [] } };
}
