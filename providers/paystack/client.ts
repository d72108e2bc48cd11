import { field, type HttpReply, type HttpRequest, type Json, type Kit, list, text } from '../../src/adapter/index.js';
import { unanswered } from './statuses.js';

const MAX_PAGES = 10;

export type Client = ReturnType<typeof connect>;

export function connect(secretKey: string, kit: Kit) {
  const headers = { authorization: `Bearer ${secretKey}` };
  const get = (path: string, query: HttpRequest['query'] = {}) => kit.http({ method: 'GET', path, query, headers });
  const post = (path: string, json: unknown) => kit.http({ method: 'POST', path, json, headers });

  /** A transaction's refunds or disputes; undefined when the whole list could not be had. */
  async function rowsOf(path: '/refund' | '/dispute', transaction: string): Promise<Json[] | undefined> {
    const rows: Json[] = [];
    for (let page = 1; page <= MAX_PAGES; page++) {
      const reply = await get(path, { transaction, perPage: '100', page: `${page}` }).catch(() => undefined);
      if (reply?.status === 404) return rows;
      if (!reply || !isAccepted(reply)) return undefined;
      // The filter is missing from Paystack's OpenAPI file for refunds, so it is applied here too.
      rows.push(
        ...list(reply.json, 'data').filter((row) => text(row, 'transaction', 'transaction.id') === transaction),
      );
      if (page >= Number(text(reply.json, 'meta.pageCount') ?? 1)) return rows;
    }
    return undefined;
  }

  return { get, post, rowsOf, now: () => kit.now() };
}

/** This says only that the call worked. What became of the money is in `data.status`. */
export const isAccepted = ({ status, json }: HttpReply): boolean => status < 300 && field(json, 'status') === true;

export function dataOf(reply: HttpReply): Json | undefined {
  if (!isAccepted(reply)) throw unanswered(reply);
  return field(reply.json, 'data');
}
