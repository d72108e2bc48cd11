/** The wallet's list of transactions: the only record of direct payments, and of refunds made in the portal. */
import {
  DAY,
  field,
  type Json,
  list,
  type Observation,
  only,
  path,
  type Reply,
  required,
  SECOND,
  type SweepPage,
  text,
} from '../../src/adapter/index.js';
import type { Api } from './api.js';
import { directPayment, isDirectPayment, refundedSession, refundedWhole } from './statuses.js';

const MAX_PAGES_A_DAY = 500;
/** Wave retries a webhook for three days, so its payment can be that old. */
const WEBHOOK_RETRY_DAYS = 3;

const dateOf = (time: number): string => new Date(time).toISOString().slice(0, 10);

async function pageOf(api: Api, date: string, after: string | undefined) {
  const page = await api.read('/v1/transactions', { date, after });
  const hasMore = field(page, 'page_info.has_next_page') === true;
  return { items: list(page, 'items'), after: hasMore ? required(page, 'page_info.end_cursor') : undefined };
}

async function transactionsOn(api: Api, time: number): Promise<Json[]> {
  const items: Json[] = [];
  let after: string | undefined;
  for (let pages = 0; pages < MAX_PAGES_A_DAY; pages++) {
    const page = await pageOf(api, dateOf(time), after);
    items.push(...page.items);
    after = page.after;
    if (after === undefined) return items;
  }
  throw new Error(`Wave lists more than ${MAX_PAGES_A_DAY} pages of transactions for ${dateOf(time)}`);
}

/** Wave lists whole days, with times cut to the second. The cursor is the day, and Wave's own cursor within it. */
export async function sweep(api: Api, from: Date, to: Date, cursor = dateOf(from.getTime())): Promise<SweepPage> {
  const date = cursor.slice(0, 10);
  const { items, after } = await pageOf(api, date, cursor.slice(11) || undefined);
  const observations: Observation[] = [];
  for (const item of items) {
    if (Date.parse(text(item, 'timestamp') ?? '') + SECOND < from.getTime()) continue;
    const session = refundedSession(item);
    // The line's amount may be net of a fee. A refund is always whole, so the session's amount is exact.
    if (session) observations.push(refundedWhole(await api.read(path`/v1/checkout/sessions/${session}`)));
    else if (isDirectPayment(item)) observations.push(directPayment(item));
  }
  if (after !== undefined) return { observations, next: `${date} ${after}` };
  const nextDay = Date.parse(date) + DAY;
  return { observations, next: nextDay <= to.getTime() ? dateOf(nextDay) : undefined };
}

export async function confirmDirectPayment(api: Api, receipt: string, heardAt: Date): Promise<Reply> {
  for (let daysAgo = 0; daysAgo <= WEBHOOK_RETRY_DAYS; daysAgo++) {
    const items = await transactionsOn(api, heardAt.getTime() - daysAgo * DAY);
    const found = items.find((item) => text(item, 'transaction_id') === receipt && isDirectPayment(item));
    if (found) return only({ kind: 'succeeded', amount: directPayment(found).amount, receipt });
  }
  return only({ kind: 'not_found' });
}
