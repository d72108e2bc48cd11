/** A file as rows of cells, whatever its format. Nothing in this folder knows what the rows are about. */
import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { CsvError, type Options, parse } from 'csv-parse';
import { type Cell, TableError } from './cell.js';
import { openWorkbook } from './workbook.js';

/**
 * One possible reading of the file: a sheet, or the text split at one separator. The caller picks by finding the
 * header.
 */
export type Table = {
  sheet?: string;
  separator?: string;
  /** The rows among which the header must be. */
  top: Cell[][];
  /** All rows, empty ones included, so that they can be counted as a spreadsheet does. */
  rows(onProgress?: (fraction: number) => void): AsyncIterable<Cell[]>;
};

export const TOP_ROWS = 100;
const SEPARATORS = [',', ';', '\t', '|'];
const FIRST_BYTES = 64;
const MAGIC = { zip: 'PK\x03\x04', gzip: '\x1f\x8b' };

/** Files that people upload by mistake, recognised by their first bytes. */
const NOT_TABLES: [RegExp, string][] = [
  [/^\xd0\xcf.\xe0/s, 'This is an old .xls file, or a workbook with a password. Save it as plain .xlsx or CSV.'],
  [/^(\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP|\0.{3}ftyp)/s, 'This is a picture. Export the rows as CSV or .xlsx.'],
  [/^%PDF-/, 'This is a PDF. Export the rows as CSV or .xlsx.'],
  [
    /^(\xef\xbb\xbf)?\s*<(!doctype|html|head|meta|table|\?xml)/i,
    'This is a web page or XML, whatever its name says. If a spreadsheet opens it, save it as .xlsx or CSV.',
  ],
  [/^(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"/, 'This is JSON. Export the rows as CSV or .xlsx.'],
  [/^(?!\xff\xfe).*\0/s, 'This is neither a workbook nor UTF-8 text. Save it as .xlsx, or as CSV in UTF-8.'],
];

const CSV: Options = {
  bom: true,
  ltrim: true,
  relax_column_count: true,
  relax_quotes: true,
  record_delimiter: ['\r\n', '\n', '\r'],
  max_record_size: 100_000,
};

type TextFile = { path: string; size: number; gzipped: boolean };

async function* csvRows(file: TextFile, options: Options, onProgress?: (fraction: number) => void) {
  const bytes = createReadStream(file.path);
  const parser = parse({ ...CSV, ...options });
  // A failure anywhere in the pipeline ends the parser's iteration with it.
  pipeline([bytes, ...(file.gzipped ? [createGunzip()] : []), parser], () => undefined);
  if (onProgress) bytes.on('data', () => onProgress(bytes.bytesRead / file.size));
  try {
    yield* parser as AsyncIterable<string[]>;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code?.startsWith('Z_')) throw new TableError(`The gzip file is damaged (${message}). Download it again.`);
    if (!(error instanceof CsvError)) throw error;
    const cause = code === 'CSV_MAX_RECORD_SIZE' ? 'is too long, as when a quote is never closed' : 'has a stray quote';
    throw new TableError(`Row ${parser.info.records + 1} ${cause}. Mend it, or export the file again.`);
  }
}

async function csvTable(file: TextFile, delimiter: string): Promise<Table> {
  const top: Cell[][] = [];
  try {
    for await (const row of csvRows(file, { delimiter, to: TOP_ROWS })) top.push(row);
  } catch (error) {
    // Quotes look stray under the wrong separator. Under the right one, reading the rows reports them.
    if (!(error instanceof TableError) || error.message.includes('gzip')) throw error;
  }
  return { separator: delimiter, top, rows: (onProgress) => csvRows(file, { delimiter }, onProgress) };
}

async function sheetTables(path: string): Promise<Table[]> {
  const tables: Table[] = [];
  for (const sheet of await openWorkbook(path)) {
    const top: Cell[][] = [];
    for await (const row of sheet.rows()) if (top.push(row) === TOP_ROWS) break;
    tables.push({ sheet: sheet.name, top, rows: (onProgress) => sheet.rows(onProgress) });
  }
  return tables;
}

async function inspect(path: string) {
  try {
    const handle = await open(path);
    try {
      const [{ buffer, bytesRead }, stats] = await Promise.all([handle.read(Buffer.alloc(FIRST_BYTES)), handle.stat()]);
      return { start: buffer.toString('latin1', 0, bytesRead), size: stats.size, savedAt: stats.mtimeMs };
    } finally {
      await handle.close();
    }
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new TableError(`Cannot read ${path} (${code}). Give the path of a file that you may read.`);
  }
}

/** The format is told from the first bytes, as an upload has no name to go by. */
export async function openTables(path: string): Promise<{ tables: Table[]; savedAt: number }> {
  const { start, size, savedAt } = await inspect(path);
  if (size === 0) throw new TableError('The file is empty. Export it again.');
  if (start.startsWith(MAGIC.zip)) return { tables: await sheetTables(path), savedAt };
  const file = { path, size, gzipped: start.startsWith(MAGIC.gzip) };
  const [, whatItIs] = NOT_TABLES.find(([looks]) => looks.test(start)) ?? [];
  if (whatItIs && !file.gzipped) throw new TableError(whatItIs);
  return { tables: await Promise.all(SEPARATORS.map((separator) => csvTable(file, separator))), savedAt };
}
