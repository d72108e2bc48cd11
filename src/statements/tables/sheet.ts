/** Turns the XML elements of a worksheet into rows. */
import { DAY, SECOND } from '../../domain/time.js';
import { type Cell, hiddenRows } from './cell.js';
import { type Element, tooLarge } from './workbook-parts.js';

/** What a workbook keeps outside its sheets. `dayZero` is the time from which its date cells count days. */
export type Shared = { strings: string[]; dateStyles: Set<number>; dayZero: number };

const MOST_CELLS = 5_000_000;
const MOST_COLUMNS = 1000;
/** Any number of cells can point at one long shared string, so the file's size does not bound its text. */
const MOST_CHARACTERS = 200_000_000;
const DAYS_TO_YEAR_9999 = 2_950_000;
const NUMBER = /^[-+]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})(e[-+]?\d\d?)?$/i;

/** A spreadsheet shows 15 digits, but its file may hold the binary value in full, such as 1250.0999999999999. */
const AS_SHOWN = new Intl.NumberFormat('en', { maximumSignificantDigits: 15, useGrouping: false });

const columnNumber = (address: string) =>
  Array.from(address.replace(/[^A-Z]/g, '')).reduce((number, letter) => number * 26 + letter.charCodeAt(0) - 64, 0);

/** The text that an element adds to its string. A pronunciation guide (`rPh`) is no part of it. */
export const textIn = ({ name, parent, text }: Element): string =>
  name === 't' && parent !== 'rPh'
    ? text.replace(/_x([\dA-F]{4})_/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)))
    : '';

function cellOf({ t: type = 'n', s: style = '0' }: Element['attributes'], stored: string, shared: Shared): Cell {
  if (stored === '') return '';
  if (type === 'b') return `${stored === '1'}`;
  if (type === 's') {
    const text = shared.strings[Number(stored)];
    if (text === undefined) throw new Error(`The workbook has no string ${stored}`);
    return text;
  }
  if (type !== 'n' || !NUMBER.test(stored)) return stored;
  const days = Number(stored);
  if (shared.dateStyles.has(Number(style)) && days >= 0 && days < DAYS_TO_YEAR_9999) {
    // A date cell has no zone, and is a fraction of a day that can fall just short of its second.
    return new Date(shared.dayZero + Math.round((days * DAY) / SECOND) * SECOND).toISOString().slice(0, 19);
  }
  return { number: /^-?\d+$/.test(stored) ? stored : AS_SHOWN.format(stored as `${number}`) };
}

function checkSize(rows: number, columns: number, characters: number): void {
  if (rows * columns > MOST_CELLS)
    throw tooLarge(`a sheet's values span over ${MOST_CELLS.toLocaleString('en')} cells`);
  if (columns > MOST_COLUMNS) throw tooLarge(`a sheet has over ${MOST_COLUMNS.toLocaleString('en')} columns`);
  if (characters > MOST_CHARACTERS) throw tooLarge('its cells hold over 200 MB of text');
}

/** A row or cell without an address follows the one before it. Empty rows are yielded too, except at the end. */
export async function* sheetRows(batches: AsyncIterable<Element[]>, shared: Shared): AsyncGenerator<Cell[]> {
  let cells: Cell[] = [];
  let stored = '';
  let [row, column, given, widest, characters] = [0, 0, 0, 0, 0];
  for await (const batch of batches) {
    for (const element of batch) {
      const { name, attributes } = element;
      if (name === 'c') {
        column = columnNumber(attributes.r ?? '') || column + 1;
        const cell = cellOf(attributes, stored, shared);
        stored = '';
        if (cell === '') continue;
        widest = Math.max(widest, column);
        characters += typeof cell === 'string' ? cell.length : 0;
        checkSize(row + 1, widest, characters);
        while (cells.length < column) cells.push('');
        cells[column - 1] = cell;
      } else if (name === 'row') {
        row = Math.max(row + 1, Number(attributes.r) || 0);
        column = 0;
        if (cells.length === 0) continue;
        checkSize(row, widest, characters);
        while (++given < row) yield [];
        if (/^(1|true)$/.test(attributes.hidden ?? '')) hiddenRows.add(cells);
        yield cells;
        cells = [];
      } else stored += name === 'v' ? element.text.trim() : textIn(element);
    }
  }
}
