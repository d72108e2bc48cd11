/** Status queries about a payment, a hosted page or an action. */
import {
  type Attempt,
  allPages,
  DAY,
  failure,
  given,
  type Http,
  type Json,
  list,
  NOT_FOUND,
  newsOfLists,
  type Observation,
  path,
  type Reply,
  refOf,
  refs,
  required,
  text,
  UNKNOWN,
} from '../../src/adapter/index.js';
import { unanswered } from './errors.js';
import { actionState, declined, isSpentTry, readDispute, readPayment, readRefund, redirectOf } from './statuses.js';

const PAGE_LIFE = DAY;
const PAGE_STATUSES = ['Payment Pending', 'Payment Received', 'Expired'];

/** The first approved payment is the one that was booked, should a page ever be paid twice. */
export const approvedPayment = (collection: Attempt | undefined): string | undefined =>
  collection?.refs.find(({ kind }) => kind === 'approved')?.value;

export function openPage(page: Json, { startedAt }: Attempt): Observation {
  const id = required(page, 'id');
  return {
    about: refs({ page: id }),
    providerReference: id,
    providerStatus: text(page, 'status'),
    kind: 'pending',
    nextAction: redirectOf(page),
    openUntil: startedAt.getTime() + PAGE_LIFE,
  };
}

export async function queryTokenPayment(api: Http, attempt: Attempt): Promise<Observation[]> {
  const known = refOf(attempt, 'payment');
  const ids = known ? [known] : (await listByReference(api, attempt)).map((payment) => required(payment, 'id'));
  const found = await readPayments(api, attempt, ids);
  return found.length > 0 ? found : [NOT_FOUND];
}

/**
 * Each try on a page is a payment under our reference. So only an approved one, or the page's expiry, ends the
 * transfer.
 */
export async function queryPage(api: Http, attempt: Attempt): Promise<Observation[]> {
  const pageId = refOf(attempt, 'page');
  const [page, tries] = await Promise.allSettled([
    pageId ? get(api, path`/hosted-payments/${pageId}`) : undefined,
    listByReference(api, attempt),
  ]);
  const shown = page.status === 'fulfilled' ? page.value : undefined;
  const listed = tries.status === 'fulfilled' ? tries.value : [];
  const live = listed.filter((payment) => !isSpentTry(payment)).map((payment) => text(payment, 'id'));
  const ids = [approvedPayment(attempt), text(shown, 'payment_id'), ...live.toReversed()];
  const found = await readPayments(
    api,
    attempt,
    ids.filter((id) => id !== undefined),
  );
  const decided = found.filter(({ kind }) => kind !== 'pending');
  // A second payment that was voided says nothing against the one that stands.
  const standing = decided.filter(({ kind }) => kind !== 'cancelled');
  if (decided.length > 0) return standing.length > 0 ? standing : decided;

  for (const result of [page, tries]) if (result.status === 'rejected') throw result.reason;
  const lastTry = listed
    .slice(0, 1)
    .filter(isSpentTry)
    .map((payment) => readPayment(payment, true));
  if (!shown) return lastTry.length > 0 ? lastTry : [NOT_FOUND];
  const status = text(shown, 'status');
  if (status && !PAGE_STATUSES.includes(status)) {
    return [...lastTry, { about: [], providerStatus: status, kind: 'unknown', unlisted: status }];
  }
  if (status !== 'Expired' || live.length > 0) return [...lastTry, openPage(shown, attempt)];
  return [...lastTry, { about: [], providerStatus: 'Expired', kind: 'expired', failure: failure('deadline_passed') }];
}

export async function queryRefund(api: Http, attempt: Attempt): Promise<Reply> {
  const refund = await findAction(api, attempt);
  return { observations: [refund ? readRefund(refund, attempt.request.amount.currency) : NOT_FOUND] };
}

/** A capture or void that was accepted and then declined leaves no mark on the payment's status. */
export async function queryAction(api: Http, attempt: Attempt): Promise<Reply> {
  const action = await findAction(api, attempt);
  if (action && actionState(action) === 'failed') {
    return { observations: [{ about: [], ...declined(action) }] };
  }
  const payment = await get(api, path`/payments/${given(approvedPayment(attempt.parent), 'approved payment')}`);
  const news = payment ? readPayment(payment, false) : NOT_FOUND;
  return { observations: [news.kind === 'authorised' ? UNKNOWN : news] };
}

async function findAction(api: Http, attempt: Attempt): Promise<Json | undefined> {
  const actions = await listActions(api, given(approvedPayment(attempt.parent), 'approved payment'));
  const id = refOf(attempt, 'action');
  return actions.find((action) => (id ? text(action, 'id') === id : text(action, 'reference') === attempt.key));
}

async function readPayments(api: Http, attempt: Attempt, ids: string[]): Promise<Observation[]> {
  const found: Observation[] = [];
  for (const id of new Set(ids)) {
    const payment = await get(api, path`/payments/${id}`);
    if (!payment) continue;
    const news = readPayment(await withDeclineCode(api, payment), attempt.request.payment_token === undefined);
    found.push(news, ...(news.kind === 'succeeded' ? await aftermath(api, id, required(payment, 'currency')) : []));
  }
  return found;
}

/** A declined payment keeps its reason in the actions list. */
async function withDeclineCode(api: Http, payment: Json): Promise<Json> {
  if (text(payment, 'status') !== 'Declined' || text(payment, 'response_code', 'actions.0.response_code'))
    return payment;
  return Object.assign({}, payment, { actions: await listActions(api, required(payment, 'id')).catch(() => []) });
}

/** Lists the payment's refunds and disputes. */
async function aftermath(api: Http, payment: string, currency: string): Promise<Observation[]> {
  const refunds = listActions(api, payment).then((actions) =>
    actions
      .filter((action) => text(action, 'type') === 'Refund')
      .map((refund) => ({ ...readRefund(refund, currency), parent: refs({ payment }) })),
  );
  const disputes = listAll(api, '/disputes', { payment_id: payment }).then((rows) =>
    rows.filter((dispute) => text(dispute, 'payment_id') === payment).flatMap((dispute) => readDispute(dispute)),
  );
  return newsOfLists(refunds, disputes);
}

const listAll = (api: Http, path: string, filter: Record<string, string>) =>
  allPages(async (skip = '0') => {
    const found = await get(api, path, { ...filter, limit: '100', skip });
    const rows = list(found, 'data');
    const read = Number(skip) + rows.length;
    return { rows, next: read < Number(text(found, 'total_count') ?? 0) ? `${read}` : undefined };
  });

const listActions = async (api: Http, payment: string) => list(await get(api, path`/payments/${payment}/actions`));

/** Newest first. */
async function listByReference(api: Http, { key }: Attempt): Promise<Json[]> {
  const found = await listAll(api, '/payments', { reference: key });
  return found.filter((payment) => text(payment, 'reference') === key);
}

/** Undefined for a 404. */
async function get(api: Http, path: string, query?: Record<string, string>): Promise<Json | undefined> {
  const reply = await api({ method: 'GET', path, query });
  if (reply.status === 404) return undefined;
  if (reply.status >= 300 || !reply.json) throw unanswered(reply);
  return reply.json;
}
