/** Status queries about a collection or a refund. */
import {
  type Attempt,
  allPages,
  failure,
  given,
  HOUR,
  type Http,
  type Json,
  list,
  NOT_FOUND,
  newsOfLists,
  type Observation,
  path,
  type Reply,
  refOf,
  text,
  UNKNOWN,
} from '../../src/adapter/index.js';
import { unanswered } from './errors.js';
import { pageAfter, pageIn } from './lists.js';
import { intentOf, keyOf, readDispute, readIntent, readRefund, readSession } from './statuses.js';

export const WITH_FEE = 'latest_charge.balance_transaction';

/** How far Stripe's search can lag in an outage. */
const SEARCH_LAG = HOUR;

export async function queryCollection(api: Http, attempt: Attempt, now: Date): Promise<Reply> {
  const session = await fetchSession(api, attempt);
  const page = session === undefined ? undefined : readSession(session);
  const intent = await fetchIntent(api, attempt, session).catch((error: unknown) => {
    if (page?.kind !== 'succeeded') throw error;
    return undefined;
  });
  const payment = intent === undefined ? undefined : readIntent(intent);
  const paid = [payment, page].find((news) => news?.kind === 'succeeded' || news?.kind === 'authorised');
  // A paid page is enough to book. Only its PaymentIntent has the fee, so without that the query is made again.
  if (paid) return { observations: [paid, ...(payment ? [] : [UNKNOWN]), ...(await aftermath(api, paid))] };
  if (!page && !payment) return { observations: [missing(attempt, now)] };

  const status = text(session ?? intent, 'status') ?? '';
  const overdue =
    now > attempt.request.expiresAt && ['open', 'requires_action', 'requires_confirmation'].includes(status);
  const declined = attempt.request.payment_token !== undefined && status === 'requires_payment_method';
  return {
    observations: [page, payment].filter((news) => news !== undefined),
    next: declined ? { step: 'closeDeclined' } : overdue ? { step: 'closeOverdue' } : undefined,
  };
}

export async function queryRefund(api: Http, attempt: Attempt): Promise<Reply> {
  const id = refOf(attempt, 'refund');
  const intent = given(refOf(attempt.parent, 'intent'), 'PaymentIntent');
  const refund = id
    ? await get(api, path`/v1/refunds/${id}`)
    : (await listFor(api, 'refunds', intent)).find((each) => keyOf(each) === attempt.key);
  return { observations: [refund === undefined ? NOT_FOUND : readRefund(refund)] };
}

export async function fetchSession(api: Http, attempt: Attempt): Promise<Json | undefined> {
  const id = refOf(attempt, 'session');
  return id ? get(api, path`/v1/checkout/sessions/${id}`) : undefined;
}

async function fetchIntent(api: Http, attempt: Attempt, session: Json | undefined): Promise<Json | undefined> {
  const id = intentOf(session) ?? refOf(attempt, 'intent') ?? (session ? undefined : await search(api, attempt.key));
  return id ? get(api, path`/v1/payment_intents/${id}`, { 'expand[]': WITH_FEE }) : undefined;
}

async function search(api: Http, key: string): Promise<string | undefined> {
  const found = await get(api, '/v1/payment_intents/search', { query: `metadata['momogate_ref']:'${key}'` });
  const intent = list(found, 'data').find((each) => keyOf(each) === key);
  return text(intent, 'id');
}

/**
 * The news when Stripe shows no payment. A page whose URL never reached us was shown to nobody, so it can expire.
 * A card token may have been charged all the same, so its payment stays open.
 */
function missing({ request, refs }: Attempt, now: Date): Observation {
  const neverShown = request.payment_token === undefined && refs.every(({ kind }) => kind === 'key');
  return neverShown && now.getTime() > request.expiresAt.getTime() + SEARCH_LAG
    ? { about: [], kind: 'expired', failure: failure('deadline_passed', { certainty: 'unconfirmed' }) }
    : NOT_FOUND;
}

/** Lists a payment's refunds and disputes, which its PaymentIntent does not show. */
async function aftermath(api: Http, { kind, providerReference: intent }: Observation): Promise<Observation[]> {
  if (kind !== 'succeeded' || !intent) return [];
  return newsOfLists(
    listFor(api, 'refunds', intent).then((rows) => rows.map((refund) => readRefund(refund, intent))),
    listFor(api, 'disputes', intent).then((rows) => rows.flatMap(readDispute)),
  );
}

async function listFor(api: Http, resource: 'refunds' | 'disputes', intent: string): Promise<Json[]> {
  const rows = await allPages(async (after) =>
    pageIn(await get(api, `/v1/${resource}`, { payment_intent: intent, ...pageAfter(after) })),
  );
  return rows.filter((each) => intentOf(each) === intent).toReversed();
}

/** Undefined when Stripe has no such thing. */
async function get(api: Http, path: string, query?: Record<string, string | undefined>): Promise<Json | undefined> {
  const reply = await api({ method: 'GET', path, query });
  if (reply.status === 404) return undefined;
  if (reply.status >= 300 || !reply.json) throw unanswered(reply, 'error.code', 'error.type');
  return reply.json;
}
