/** Reading a provider's lists by period: its statement, and the sweep for news whose callbacks were lost. */
import type { Money } from '../domain/money.js';
import type { Observation, Ref, TransferType } from '../domain/observation.js';
import type { Json } from './json.js';
import type { RowState, RowType } from './statement.js';

/**
 * Reads one page, with as few calls as it can. `to` is not part of the period, and rows from outside it do no harm.
 * `cursor` is the `next` of the page before. It is stored, so it holds no secret. Throw unless the page is whole.
 */
export type Pager<Page> = (from: Date, to: Date, cursor?: string) => Promise<Page & { next?: string | undefined }>;

/** A change to a paid transfer. Each new `id` leads to one query, so it must differ for each object and each state. */
export type ListedChange = { id: string; about: Ref[] };

export type SweepPage = { observations: Observation[]; changes?: ListedChange[]; next?: string | undefined };

export type StatementRow = {
  /** Where the provider also exports a file, the id that the row has there. */
  id: string;
  /** Further names of its transfer, or of the payment that it undoes, best first. Nothing that a payer typed. */
  references?: (string | undefined)[];
  /** Epoch milliseconds. */
  at: number;
  type: Exclude<RowType, 'payment'>;
  /** Default: `paid`. */
  state?: RowState | undefined;
  /** Before the fee, and negative where it leaves the wallet. A collection, payout or refund needs no sign. */
  amount: Money;
  /** The same in the wallet's currency, where the provider converts. */
  settled?: Money | undefined;
  /** What leaves the wallet beside the amount. A negative one comes back. */
  fee?: Money | undefined;
  /** The wallet's running balance after the row and its fee. */
  balance?: Money | undefined;
};

/** A page with neither rows nor a file is a step on the way, such as ordering a report. */
export type StatementPage = {
  rows?: StatementRow[];
  /** The URL of an export in one of the adapter's layouts. It is downloaded without credentials. */
  file?: string;
  /** Where each wallet has a statement of its own: the one that this page is from. */
  wallet?: { currency: string; name: string };
  /** How long the next page must wait. */
  waitMs?: number;
  next?: string | undefined;
};

export type StatementFeed = {
  /** What the import is said to be read as. */
  name: string;
  /** The transfers that it lists in full. */
  covers: TransferType[];
  /** Money that goes back has a row of its own. */
  listsReversals?: boolean;
  /** How long after a day's end all of it is listed. */
  lagMs: number;
  page: Pager<StatementPage>;
};

/** Several lists as one, read one after the other. */
export function inTurn<Page>(...lists: Pager<Page>[]): Pager<Page> {
  return async (from, to, cursor = '0:') => {
    const place = Number.parseInt(cursor, 10);
    const list = lists[place];
    if (!list) throw new Error('The cursor names no list');
    const page = await list(from, to, cursor.slice(cursor.indexOf(':') + 1) || undefined);
    if (page.next !== undefined) return { ...page, next: `${place}:${page.next}` };
    return { ...page, next: place + 1 < lists.length ? `${place + 1}:` : undefined };
  };
}

/** One of the provider's lists, with its rows as they come. */
export type RowList = Pager<{ rows: Json[] }>;

/**
 * Reads a list as part of a sweep. `changeOf` returns undefined for a row that has not changed. Some providers filter
 * by the time when a row was created, so `reachMs` says how old a row can be when it changes.
 */
export const changesIn =
  (list: RowList, changeOf: (row: Json) => ListedChange | undefined, reachMs = 0): Pager<SweepPage> =>
  async (from, to, cursor) => {
    const { rows, next } = await list(new Date(+from - reachMs), to, cursor);
    return { observations: [], changes: rows.flatMap((row) => changeOf(row) ?? []), next };
  };

/** Reads a list as part of a statement. */
export const rowsIn =
  (list: RowList, toRow: (row: Json) => StatementRow): Pager<StatementPage> =>
  async (from, to, cursor) => {
    const { rows, next } = await list(from, to, cursor);
    return { rows: rows.map(toRow), next };
  };

/** Reads a whole list. It throws rather than return a part, since a missing row could lead to a wrong decision. */
export async function allPages<Row>(
  pageAt: (cursor: string | undefined) => Promise<{ rows: Row[]; next?: string | undefined }>,
  mostPages = 100,
): Promise<Row[]> {
  const all: Row[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages < mostPages; pages++) {
    const { rows, next } = await pageAt(cursor);
    all.push(...rows);
    if (next === undefined) return all;
    cursor = next;
  }
  throw new Error(`The provider's list has more than ${mostPages} pages`);
}

/** The UTC date, as `2026-03-14`. */
export const dateOf = (time: number | Date): string => new Date(time).toISOString().slice(0, 10);
