/** Opens a statement file and yields its entries. A CSV file is streamed, so its size does not affect memory. */
import type { Account } from '../accounts/account.js';
import type { Layout } from '../adapter/statement.js';
import { isCurrency } from '../domain/money.js';
import { currenciesOf } from '../float/wallets.js';
import { CellReader, type Row } from './cells.js';
import { type Convention, Undecided } from './convention.js';
import { type Entry, EntryReader } from './entries.js';
import { StatementError } from './errors.js';
import { findHeader, type Header } from './header.js';
import { TableError } from './tables/cell.js';
import { openTables } from './tables/table.js';
import { localZoneOf } from './time-zone.js';

export type StatementFile = {
  layout: Layout;
  /** Undefined if neither the layout nor the account gives one. Every time in the file must then state its offset. */
  timeZone: string | undefined;
  /** Whether a reversal has a row of its own. */
  listsReversals: boolean;
  /** Whether the rows' ids are receipts. */
  hasReceipts: boolean;
  /** When the file was last written: it cannot list anything later. */
  savedAt: number;
  entries(onProgress?: (fraction: number) => void): AsyncGenerator<Entry>;
};

const MOST_ROWS = 10_000_000;

/**
 * Checks the first rows before any is read. Otherwise another account's file might be refused for an unknown status,
 * which hides the real cause.
 */
function refuseOtherCurrency({ table, row }: Header, cells: CellReader, account: Account): void {
  const ours = currenciesOf(account) ?? [];
  const written = table.top.slice(row).map((below) => cells.text({ n: 0, cells: below }, 'currency').toUpperCase());
  const theirs = [...new Set(written.filter(isCurrency))];
  if (ours.length === 0 || theirs.length === 0 || theirs.some((currency) => ours.includes(currency))) return;
  throw new StatementError(
    `The file looks like another account's statement: its rows are in ${theirs.join(', ')}, and ${account.id} takes ${ours.join(', ')}. Import it under that account.`,
  );
}

function rethrow(error: unknown): never {
  throw error instanceof TableError ? new StatementError(error.message, { cause: error }) : error;
}

async function* rowsBelow({ table, row }: Header, onProgress?: (fraction: number) => void): AsyncGenerator<Row> {
  let n = 0;
  try {
    for await (const cells of table.rows(onProgress)) {
      if (++n > MOST_ROWS) {
        throw new StatementError(`The file has over ${MOST_ROWS.toLocaleString('en')} rows. Export a shorter period.`);
      }
      if (n > row) yield { n, cells };
    }
  } catch (error) {
    rethrow(error);
  }
}

/** Reads ahead, as far as it takes, for a row that shows how the file writes dates or numbers. */
async function survey(
  header: Header,
  cells: CellReader,
  reader: EntryReader,
  convention: Convention<string>,
): Promise<void> {
  for await (const row of rowsBelow(header)) {
    cells.survey(reader.aligned(row));
    if (convention.isSettled) break;
  }
  convention.surveyed = true;
}

export async function openStatement(account: Account, path: string): Promise<StatementFile> {
  const { adapter, statement: override = {}, file } = account.config;
  const shipped = adapter.statements ?? [];
  if (shipped.length === 0 && !override.columns) {
    throw new StatementError(
      `No statement layout ships for ${adapter.title}. Name the file's columns under statement.columns in ${file}.`,
    );
  }
  const { tables, savedAt } = await openTables(path).catch(rethrow);
  const header = findHeader(tables, shipped, override, file);
  const { layout } = header;
  const timeZone = layout.time_zone ?? localZoneOf(account);
  const cells = new CellReader(header, timeZone);
  refuseOtherCurrency(header, cells, account);
  const [currency, another] = currenciesOf(account) ?? [];
  const reader = new EntryReader(header, cells, override, layout.currency ?? (another ? undefined : currency));

  async function* entries(onProgress?: (fraction: number) => void): AsyncGenerator<Entry> {
    for await (const row of rowsBelow(header, onProgress)) {
      let entry = orUndecided(() => reader.read(row));
      while (entry instanceof Undecided) {
        await survey(header, cells, reader, entry.convention);
        entry = orUndecided(() => reader.read(row));
      }
      if (entry) yield entry;
    }
  }
  const listsReversals = layout.types?.reversal !== undefined;
  return { layout, timeZone, listsReversals, hasReceipts: header.places.receipt !== undefined, savedAt, entries };
}

function orUndecided<Result>(read: () => Result): Result | Undecided {
  try {
    return read();
  } catch (error) {
    if (error instanceof Undecided) return error;
    throw error;
  }
}
