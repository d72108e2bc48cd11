/** The statement is the Financial Actions by Date Range report, which Checkout.com makes on a schedule. */
import {
  allPages,
  HOUR,
  type Http,
  type Json,
  list,
  path,
  required,
  type StatementFeed,
  text,
} from '../../src/adapter/index.js';
import { unanswered } from './errors.js';

const timeOf = (report: Json, name: 'from' | 'to') => Date.parse(required(report, name));

function reportsSince(api: Http, since: Date, entity_id: string | undefined): Promise<Json[]> {
  return allPages(async (pagination_token) => {
    const query = { created_after: since.toISOString(), entity_id, limit: '100', pagination_token };
    const reply = await api({ method: 'GET', path: '/reports', query });
    if (reply.status >= 300 || !reply.json) throw unanswered(reply);
    const next = text(reply.json, '_links.next.href');
    return {
      rows: list(reply.json, 'data').filter((report) => text(report, 'type') === 'FinancialActions'),
      next: (next && new URL(next).searchParams.get('pagination_token')) || undefined,
    };
  });
}

/** For each entity, picks reports that together cover the period, and returns their files as `REPORT/FILE`. */
function filesFor(reports: Json[], from: number, to: number): string[] {
  const entityOf = (report: Json) => text(report, 'account.entity_id');
  const entities = reports.length > 0 ? [...new Set(reports.map(entityOf))] : [undefined];
  return entities.flatMap((entity) => {
    const own = reports.filter((report) => entityOf(report) === entity);
    const files: string[] = [];
    for (let at = from; at < to; ) {
      const report = own.find((each) => timeOf(each, 'from') <= at && timeOf(each, 'to') > at);
      if (!report) {
        throw new Error(
          `No Financial Actions by Date Range report covers ${new Date(at).toISOString()}. Schedule it daily in Checkout.com's dashboard.`,
        );
      }
      files.push(...list(report, 'files').map((file) => `${required(report, 'id')}/${required(file, 'id')}`));
      at = timeOf(report, 'to');
    }
    return files;
  });
}

/** The cursor is the files that are left. */
export const reports = (api: Http, entity: string | undefined): StatementFeed => ({
  name: 'Checkout.com financial actions report',
  covers: ['collection', 'refund'],
  listsReversals: true,
  lagMs: 12 * HOUR,
  async page(from, to, cursor) {
    if (!cursor) return { next: filesFor(await reportsSince(api, from, entity), +from, +to).join(' ') || undefined };
    const [first = '', ...rest] = cursor.split(' ');
    const [report = '', file = ''] = first.split('/');
    const reply = await api({ method: 'GET', path: path`/reports/${report}/files/${file}` });
    if (reply.status !== 302 || !reply.headers.location) throw unanswered(reply);
    return { file: reply.headers.location, next: rest.join(' ') || undefined };
  },
});
