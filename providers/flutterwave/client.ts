import {
  type Attempt,
  DAY,
  type HttpReply,
  type HttpRequest,
  type Json,
  type Kit,
  list,
  text,
} from '../../src/adapter/index.js';
import { unanswered } from './statuses.js';

type Query = NonNullable<HttpRequest['query']>;

const PAGE_LIMIT = 10;

/** The envelope's status says that the call worked, and nothing about the money. */
export const worked = (reply: HttpReply): boolean => reply.status < 300 && text(reply.json, 'status') === 'success';

const day = (epochMs: number) => new Date(epochMs).toISOString().slice(0, 10);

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
    const pages = Number(text(reply.json, 'meta.page_info.total_pages') ?? 1);
    if (worked(reply)) return { rows: list(reply.json, 'data'), pages };
    const denied = /not found|no transaction/i.test(text(reply.json, 'message') ?? '');
    // A list comes in pages, and one that this account does not have is as good as empty.
    const isAbsent = reply.status === 404 ? denied || 'page' in query : reply.status === 400 && denied;
    if (isAbsent) return { rows: [], pages };
    throw unanswered(reply);
  }

  /** All pages of a list, since an attempt began. Without dates, Flutterwave picks a period of its own. */
  async listSince({ startedAt }: Attempt, path: string, filter: Query): Promise<Json[]> {
    const period = { from: day(startedAt.getTime() - DAY), to: day(this.kit.now().getTime() + DAY) };
    const all: Json[] = [];
    for (let page = 1; page <= PAGE_LIMIT; page++) {
      const { rows, pages } = await this.get(path, { ...filter, ...period, page: `${page}` });
      all.push(...rows);
      if (page >= pages) break;
    }
    return all;
  }

  private send(request: HttpRequest): Promise<HttpReply> {
    return this.kit.http({ ...request, headers: { authorization: `Bearer ${this.secretKey}` } });
  }
}
