/** Finds the header among a file's first rows, and with it the layout and the place of each column. */
import type { Column, Layout, StatementOverride } from '../adapter/statement.js';
import { quoted, StatementError } from './errors.js';
import { type Cell, textOf } from './tables/cell.js';
import { type Table, TOP_ROWS } from './tables/table.js';

export type Header = {
  table: Table;
  layout: Layout;
  /** Counted from 1. */
  row: number;
  names: string[];
  places: Partial<Record<Column, number[]>>;
  missing: Column[];
  /** How many of the layout's `marks` it has. Those are column names that identify the provider. */
  marks: number;
  /** The place of the layout's unquoted column. */
  unquoted: number | undefined;
};

const LONGEST_NAME = 200;

export const plainName = (cell: Cell | undefined): string =>
  textOf(cell)
    .slice(0, LONGEST_NAME)
    .normalize('NFKD')
    .replace(/[^\p{L}\d]/gu, '')
    .toLowerCase();

function placesIn(names: string[], { columns = {} }: Layout): Header['places'] {
  const found = Object.entries(columns).map(([column, wanted]): [string, number[]] => [
    column,
    wanted.map((name) => names.indexOf(plainName(name))).filter((place) => place >= 0),
  ]);
  const places: Header['places'] = Object.fromEntries(found.filter(([, each]) => each.length > 0));
  // Some files repeat the same currency column after every figure. The one that follows the amount is the right one.
  const [amount] = places.amount ?? [];
  if (amount === undefined || !places.currency) return places;
  const own = (place: number) => (names[place] === names[amount + 1] ? amount + 1 : place);
  return { ...places, currency: places.currency.map(own) };
}

function missingFrom(places: Header['places'], { columns = {}, needs = [] }: Layout): Column[] {
  const id: Column = places.id || !columns.receipt?.length ? 'id' : 'receipt';
  const amounts: Column[] = places.amount || !columns.paid_in?.length ? ['amount'] : ['paid_in', 'paid_out'];
  const required = new Set<Column>([id, 'time', ...amounts, ...needs.filter((column) => columns[column]?.length)]);
  return [...required].filter((column) => !places[column]);
}

/**
 * Applies the account's settings to a layout. A column that the account's file names becomes required, so that a
 * misspelt name is reported.
 */
function overridden(layout: Layout, override: StatementOverride): Layout {
  const named = Object.keys(override.columns ?? {}) as Column[];
  const columns = { ...layout.columns, ...override.columns };
  // Statuses and types are not merged, because the account's own words must be tried before the layout's.
  const { statuses, types } = layout;
  return { ...layout, ...override, statuses, types, columns, needs: [...(layout.needs ?? []), ...named] };
}

/** How well a row fits as a header: the number of its columns and marks that the layout recognises. */
const scoreOf = ({ places, marks }: Header) => new Set(Object.values(places).flat()).size + marks;
const isComplete = ({ missing }: Header) => missing.length === 0;

/** Tries each of the top rows as the header of each layout, and returns the results with the best fit first. */
function candidatesIn(tables: Table[], layouts: Layout[]): Header[] {
  const asHeaders = (table: Table, cells: Cell[], row: number) => {
    const names = cells.map((cell) => textOf(cell));
    const plain = names.map(plainName);
    return layouts.map((layout): Header => {
      const places = placesIn(plain, layout);
      const marks = layout.marks?.filter((mark) => plain.includes(plainName(mark))).length ?? 0;
      const place = layout.unquoted ? plain.indexOf(plainName(layout.unquoted)) : -1;
      const unquoted = place < 0 ? undefined : place;
      return { table, layout, row, names, places, marks, unquoted, missing: missingFrom(places, layout) };
    });
  };
  return tables
    .flatMap((table) => table.top.flatMap((cells, index) => asHeaders(table, cells, index + 1)))
    .toSorted((a, b) => scoreOf(b) - scoreOf(a));
}

/**
 * Refuses a file that fits another provider's layout better. Common column names such as Amount prove little, so a file
 * that fits our layout is refused only if it has the other provider's marks and none of ours.
 */
function refuseIfForeign(own: Header | undefined, foreign: Header[]): void {
  const fitsBetter = (other: Header) => {
    if (own && isComplete(own)) return isComplete(other) && other.marks > 0 && own.marks === 0;
    return (isComplete(other) || other.marks > 0) && scoreOf(other) > Math.max(2, own ? scoreOf(own) : 0);
  };
  const other = foreign.find(fitsBetter);
  if (!other) return;
  throw new StatementError(
    `The file looks like another provider's: ${other.layout.name}. Import it under that provider's account.`,
  );
}

function noHeaderError(closest: Header | undefined, accountFile: string): StatementError {
  if (!closest || scoreOf(closest) < 2) {
    return new StatementError(
      `No header in the first ${TOP_ROWS} rows looks like a statement of this account. Check the file and the account, or name its columns under statement.columns in ${accountFile}.`,
    );
  }
  const { row, layout, missing } = closest;
  const wanted = missing.map((column) => {
    const names = layout.columns?.[column]?.map(quoted).join(' or ') || `for the ${column}`;
    return `no column ${names} (statement.columns.${column})`;
  });
  return new StatementError(
    `The header in row ${row} has ${wanted.join(', and ')}. Export the file with it, or give its name in ${accountFile}.`,
  );
}

export function findHeader(
  tables: Table[],
  shipped: Layout[],
  override: StatementOverride,
  accountFile: string,
): Header {
  const own = shipped.filter(({ foreign }) => !foreign);
  const bases = own.length > 0 ? own : [{ name: "the account's own layout" }];
  const candidates = candidatesIn(
    tables,
    bases.map((layout) => overridden(layout, override)),
  );
  const complete = candidates.filter(isComplete);
  const [best] = complete;
  // A file that has the columns named in the account's file is trusted to be the right one.
  if (!best || !override.columns) {
    refuseIfForeign(
      best ?? candidates[0],
      candidatesIn(
        tables,
        shipped.filter(({ foreign }) => foreign),
      ),
    );
  }
  if (!best) throw noHeaderError(candidates[0], accountFile);
  const sheets = new Set(complete.flatMap(({ table }) => table.sheet ?? []));
  if (sheets.size > 1) {
    const names = [...sheets].map(quoted).join(', ');
    throw new StatementError(`The sheets ${names} each hold a statement. Save each as a file of its own.`);
  }
  return best;
}
