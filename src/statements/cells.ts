/** Reads the cells of one row by what their columns mean, and names the cell that it cannot read. */
import { type Column, DATE_ORDERS, DECIMAL_SEPARATORS } from '../adapter/statement.js';
import { isCurrency, isoDecimals } from '../domain/money.js';
import { iso } from '../domain/time.js';
import { readAmount } from './amounts.js';
import { Convention } from './convention.js';
import { readTime, wallClockIn } from './dates.js';
import { BadCell, quoted, StatementError } from './errors.js';
import type { Header } from './header.js';
import { type Cell, textOf } from './tables/cell.js';

export type Row = { n: number; cells: Cell[] };

const BLANK = /^(-*|–|—|n\/a|null)$/i;
/** The wrappers, `'123` and `="123"`, with which exports stop a spreadsheet from treating an id as a number. */
const KEPT_AS_TEXT = /^'|^="|(?<=^=".*)"$/g;
const ROUNDED = /^-?\d([.,]\d+)?E\+\d+$/i;
const ROUNDED_ADVICE = 'that a spreadsheet has rounded. Import the file as the provider exported it.';
const FORMATTED_ID = /^(?:\d+|\d{1,3}(?:[, ]\d{3})+)(?:[.,]0{1,2})?$|^\d{1,3}(?:\.\d{3}){2,}$/;
const EXACT_DIGITS = 15;
export const LONGEST_ID = 255;
const AMOUNT_COLUMNS: Column[] = ['amount', 'paid_in', 'paid_out', 'refunded', 'fee', 'balance', 'settled_amount'];

const columnLetters = (place: number): string =>
  (place < 26 ? '' : columnLetters(Math.floor(place / 26) - 1)) + String.fromCharCode(65 + (place % 26));

function valueOf(cell: Cell | undefined): string {
  const text = textOf(cell).normalize('NFKC');
  const value = text.startsWith("'") || text.startsWith('=') ? text.replace(KEPT_AS_TEXT, '') : text;
  return BLANK.test(value) ? '' : value;
}

/** Restores an id of digits that a spreadsheet has formatted as a number, such as 41,000,017 or 41000017.0. */
const unformatted = (id: string): string =>
  FORMATTED_ID.test(id) ? id.replace(/[.,]0{1,2}$/, '').replace(/\D/g, '') : id;

export class CellReader {
  readonly dateOrder;
  readonly decimalSeparator;
  private readonly fromWallClock: ((wall: number) => number) | undefined;

  constructor(
    private readonly header: Header,
    timeZone: string | undefined,
  ) {
    this.dateOrder = new Convention(DATE_ORDERS, 'date_order', header.layout.date_order);
    this.decimalSeparator = new Convention(DECIMAL_SEPARATORS, 'decimal_separator', header.layout.decimal_separator);
    this.fromWallClock = timeZone === undefined ? undefined : wallClockIn(timeZone);
  }

  text(row: Row, column: Column): string {
    return valueOf(row.cells[this.placeOf(row, column)]);
  }

  texts({ cells }: Row, column: Column): string[] {
    return (this.header.places[column] ?? []).map((place) => valueOf(cells[place])).filter(Boolean);
  }

  id(row: Row, column: Column): string {
    return this.read(row, column, (text, cell) => {
      if (ROUNDED.test(text) || (typeof cell === 'object' && text.length > EXACT_DIGITS)) {
        throw new BadCell(`is an id ${ROUNDED_ADVICE}`);
      }
      if (text.length > LONGEST_ID) throw new BadCell('is too long for an id. Look for a stray quote in the row.');
      return unformatted(text);
    });
  }

  references(row: Row): string[] {
    return this.texts(row, 'references').map(unformatted);
  }

  /** Returns the row's time, and as `span` its precision: a second, a minute or a day. */
  time(row: Row): { at: number; span: number } {
    return this.read(row, 'time', (text) => {
      const written = readTime(text);
      if (!written) throw new BadCell('is not a date. Write it like 2026-03-14 09:05:00.');
      const { day, separator, sinceMidnight, span, offset } = written;
      const usual = this.header.layout.usual?.date;
      const order = separator && usual?.separators.includes(separator) ? usual.order : undefined;
      const show = (time: number) => iso(time).slice(0, 10);
      const wall = sinceMidnight + (typeof day === 'number' ? day : this.dateOrder.choose(day, row.n, show, order));
      if (offset !== undefined) return { at: wall - offset, span };
      if (this.fromWallClock) return { at: this.fromWallClock(wall), span };
      throw new BadCell("has no time zone. Set statement.time_zone in the account's file, such as Africa/Lagos.");
    });
  }

  /** Undefined for an empty cell. `amount` is an unsigned decimal. */
  amount(row: Row, column: Column, currency: string): { amount: string; negative: boolean } | undefined {
    return this.read(row, column, (text, cell) => {
      if (text === '') return undefined;
      const written = readAmount(text, typeof cell === 'string' ? isoDecimals(currency) : Infinity);
      if (!written && ROUNDED.test(text)) throw new BadCell(`is an amount ${ROUNDED_ADVICE}`);
      if (!written) throw new BadCell('is not an amount. Write it like 1250.00.');
      const { negative, label, readings } = written;
      if (label !== currency && isCurrency(label)) throw new BadCell(`is in ${label}, and its row in ${currency}.`);
      if (typeof cell === 'object') return { amount: text.replace('-', ''), negative };
      const { thousands } = this.header.layout.usual ?? {};
      const usual = thousands && text.includes(thousands) ? readings.find(([point]) => point !== thousands) : undefined;
      return { amount: this.decimalSeparator.choose(readings, row.n, String, usual?.[0]), negative };
    });
  }

  /** Learns what it can from a row about the file's date order and decimal separator. It never refuses the row. */
  survey(row: Row): void {
    const day = readTime(this.text(row, 'time'))?.day;
    if (typeof day === 'object') this.dateOrder.learn(day, row.n);
    if (day === undefined) return;
    for (const column of AMOUNT_COLUMNS) {
      const cell = row.cells[this.placeOf(row, column)];
      const written = typeof cell === 'string' ? readAmount(valueOf(cell), Infinity) : undefined;
      if (written) this.decimalSeparator.learn(written.readings, row.n);
    }
  }

  complaint(row: Row, column: Column, problem: string): StatementError {
    const place = this.placeOf(row, column);
    const where = `Cell ${columnLetters(place)}${row.n} (row ${row.n}, column ${quoted(this.header.names[place] ?? '')})`;
    return new StatementError(`${where}: ${quoted(textOf(row.cells[place]))} ${problem}`);
  }

  private placeOf({ cells }: Row, column: Column): number {
    const places = this.header.places[column];
    if (!places) return -1;
    return (places.length > 1 ? places.find((place) => valueOf(cells[place]) !== '') : undefined) ?? places[0] ?? -1;
  }

  private read<Value>(row: Row, column: Column, parse: (text: string, cell: Cell) => Value): Value {
    const place = this.placeOf(row, column);
    const cell = place < 0 ? '' : (row.cells[place] ?? '');
    try {
      return parse(valueOf(cell), cell);
    } catch (error) {
      throw error instanceof BadCell ? this.complaint(row, column, error.message) : error;
    }
  }
}
