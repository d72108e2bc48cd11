import {
  allPages,
  field,
  type HttpReply,
  type HttpRequest,
  type Json,
  type Kit,
  list,
  text,
} from '../../src/adapter/index.js';
import { unanswered } from './errors.js';

const PAGE_SIZE = 100;

export type Client = ReturnType<typeof connect>;

export function connect(secretKey: string, kit: Kit) {
  const headers = { authorization: `Bearer ${secretKey}` };
  const get = (path: string, query: HttpRequest['query'] = {}) => kit.http({ method: 'GET', path, query, headers });
  const post = (path: string, json: unknown) => kit.http({ method: 'POST', path, json, headers });

  /** The cursor is the page's number. */
  async function pageOf(path: string, filter: Record<string, string>, page = '1') {
    const reply = await get(path, { ...filter, perPage: `${PAGE_SIZE}`, page });
    if (reply.status === 404 && filter.transaction) return { rows: [], next: undefined };
    const rows = list(dataOf(reply));
    const pages = text(reply.json, 'meta.pageCount');
    const hasMore = pages ? Number(page) < Number(pages) : rows.length >= PAGE_SIZE;
    return { rows, next: hasMore ? `${Number(page) + 1}` : undefined };
  }

  /** A transaction's refunds or disputes; undefined when the whole list could not be had. */
  async function rowsOf(path: '/refund' | '/dispute', transaction: string): Promise<Json[] | undefined> {
    const rows = await allPages((page) => pageOf(path, { transaction }, page)).catch(() => undefined);
    // The filter is missing from Paystack's OpenAPI file for refunds, so it is applied here too.
    return rows?.filter((row) => transactionOf(row) === transaction);
  }

  return { get, post, pageOf, rowsOf, now: () => kit.now() };
}

/** This says only that the call worked. What became of the money is in `data.status`. */
export const isAccepted = ({ status, json }: HttpReply): boolean => status < 300 && field(json, 'status') === true;

export function dataOf(reply: HttpReply): Json | undefined {
  if (!isAccepted(reply)) throw unanswered(reply);
  return field(reply.json, 'data');
}

export const transactionOf = (row: Json): string | undefined => text(row, 'transaction', 'transaction.id');
