import {
  type Attempt,
  allPages,
  DAY,
  dateOf,
  type HttpReply,
  type HttpRequest,
  type Json,
  type Kit,
  list,
  text,
} from '../../src/adapter/index.js';
import { unanswered } from './statuses.js';

type Query = NonNullable<HttpRequest['query']>;

/** The envelope's status says that the call worked, and nothing about the money. */
export const worked = (reply: HttpReply): boolean => reply.status < 300 && text(reply.json, 'status') === 'success';

const pagesIn = ({ json }: HttpReply) => Number(text(json, 'meta.page_info.total_pages') ?? 1);
const pageAfter = (page: string, pages: number) => (Number(page) < pages ? `${Number(page) + 1}` : undefined);

export class Client {
  constructor(
    private readonly secretKey: string,
    readonly kit: Kit,
  ) {}

  post(path: string, json: unknown, query: Query = {}): Promise<HttpReply> {
    return this.send({ method: 'POST', path, query, json });
  }

  /** The objects in a reply: none when Flutterwave says that there is no such thing. */
  async get(path: string, query: Query = {}): Promise<{ rows: Json[]; pages: number }> {
    const reply = await this.send({ method: 'GET', path, query });
    const pages = pagesIn(reply);
    if (worked(reply)) return { rows: list(reply.json, 'data'), pages };
    const denied = /not found|no transaction/i.test(text(reply.json, 'message') ?? '');
    // Only lists have a `page`. A list that answers 404 is not enabled for this account, and counts as empty.
    const isAbsent = reply.status === 404 ? denied || 'page' in query : reply.status === 400 && denied;
    if (isAbsent) return { rows: [], pages };
    throw unanswered(reply);
  }

  /** All pages of a list, since an attempt began. Without dates, Flutterwave picks a period of its own. */
  listSince({ startedAt }: Attempt, path: string, filter: Query): Promise<Json[]> {
    const period = { from: dateOf(+startedAt - DAY), to: dateOf(+this.kit.now() + DAY) };
    return allPages(async (page = '1') => {
      const { rows, pages } = await this.get(path, { ...filter, ...period, page });
      return { rows, next: pageAfter(page, pages) };
    });
  }

  /**
   * One page of the rows created in a period. Unlike `get`, it throws for a missing list, so no statement is silently
   * empty.
   */
  async pageOf(path: string, from: number, to: number, page = '1') {
    // It is unconfirmed whether the days are UTC's or Lagos's, and whether the last is included.
    const query = { from: dateOf(from), to: dateOf(to - 1 + DAY), page };
    const reply = await this.send({ method: 'GET', path, query });
    if (!worked(reply)) throw unanswered(reply);
    return { rows: list(reply.json, 'data'), next: pageAfter(page, pagesIn(reply)) };
  }

  private send(request: HttpRequest): Promise<HttpReply> {
    return this.kit.http({ ...request, headers: { authorization: `Bearer ${this.secretKey}` } });
  }
}
