/** Some exports put no quotes around a payer's own words, so that `rent, March` fills two cells. */
import type { Row } from './cells.js';
import type { Header } from './header.js';
import { type Cell, textOf } from './tables/cell.js';

const filledWidth = (cells: Cell[]) => cells.findLastIndex((cell) => textOf(cell) !== '') + 1;

/**
 * Returns the row with its surplus cells joined back into the layout's unquoted column. Empty cells at the end may be
 * surplus, or may be padding that a spreadsheet added. So each possible number of surplus cells is tried, until the row
 * is `readable`.
 */
export function rejoined(row: Row, { names, unquoted: place }: Header, readable: (row: Row) => boolean): Row {
  if (place === undefined) return row;
  const { n, cells } = row;
  const width = filledWidth(names);
  if (cells.length <= width) return row;
  const [all, filled] = [cells.length - width, Math.max(0, filledWidth(cells) - width)];
  const partly = Array.from({ length: Math.min(all - filled + 1, width) }, (_, more) => filled + more);
  const join = (surplus: number): Row => {
    const words = cells.slice(place, place + surplus + 1).map(textOf);
    return { n, cells: cells.toSpliced(place, surplus + 1, words.join(', ')) };
  };
  const isPadded = names.length > width;
  return (isPadded ? partly : [all, ...partly]).map(join).find(readable) ?? row;
}
