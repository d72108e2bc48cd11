import { pipeline, Readable } from 'node:stream';
import { stringify } from 'csv-stringify';

const NEGATIVE_NUMBER = /^-\d+(\.\d+)?$/;
// A formula can also begin after a semicolon, tab or line break, where a spreadsheet in another locale starts a new
// cell.
const FORMULA_START = /(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])|^(?=[\t\r])/g;

const asText = (value: string): string => (NEGATIVE_NUMBER.test(value) ? value : value.replace(FORMULA_START, "$1'"));

/** CSV with a header, in which no cell can become a formula. */
export function csvOf<Row extends object>(
  columns: readonly (keyof Row & string)[],
  rows: Iterable<Row> | AsyncIterable<Row>,
): Readable {
  const csv = stringify({ columns, header: true, cast: { string: asText, boolean: String } });
  // The callback can ignore errors, because `pipeline` also passes them to whoever reads the CSV stream.
  return pipeline(Readable.from(rows), csv, () => undefined);
}
