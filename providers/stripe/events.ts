/** Stripe's events, in the gateway's words. */
import { failure, field, type Json, list, type Observation, refs, required, text } from '../../src/adapter/index.js';
import { amountOf } from './amounts.js';
import { intentOf, keyOf, modeOf, readDispute, readIntent, readRefund, readSession, subject } from './statuses.js';

export const API_VERSION = '2026-12-16.endive';

/** Versions that share the name after the date differ only by additions. */
const releaseOf = (version: string) => version.split('.')[1];

const OF_INTEREST = /^(checkout\.session\.|payment_intent\.|(charge\.)?refund\.|charge\.dispute\.|charge\.refunded$)/;

export function readEvent(event: Json | undefined): Observation[] {
  const type = required(event, 'type');
  const object = field(event, 'data.object') ?? null;
  if (!OF_INTEREST.test(type)) return [];
  const isOurVersion = releaseOf(text(event, 'api_version') ?? API_VERSION) === releaseOf(API_VERSION);
  const found = isOurVersion ? eventNews(type, object) : [cueFor(type, object)];
  return found.map((news) => ({ ...news, mode: modeOf(event) ?? news.mode }));
}

/** Fields mean other things in other versions, so only the ids are read. The query is answered in our version. */
function cueFor(type: string, object: Json): Observation {
  const id = text(object, 'id');
  const about = refs({
    key: type.includes('refund.') ? undefined : keyOf(object),
    session: type.startsWith('checkout.session.') ? id : undefined,
    intent: type.startsWith('payment_intent.') ? id : intentOf(object),
  });
  return { about, operation: 'collection', providerStatus: type, kind: 'ask' };
}

function eventNews(type: string, object: Json): Observation[] {
  if (type === 'checkout.session.async_payment_failed') {
    const news = subject(object, { key: keyOf(object), session: text(object, 'id'), intent: intentOf(object) });
    return [{ ...news, kind: 'failed', failure: failure('declined_by_provider') }];
  }
  if (type.startsWith('checkout.session.')) return askIfOpen(readSession(object));
  if (type === 'payment_intent.payment_failed') return askIfOpen(readIntent(object));
  if (type.startsWith('payment_intent.')) return [readIntent(object)];
  if (/^(charge\.)?refund\./.test(type)) return [readRefund(object, intentOf(object))];
  if (type.startsWith('charge.dispute.')) return readDispute(object);
  return readRefundedCharge(object);
}

/** Adds a request for a query, which reads a finished page's PaymentIntent, or closes one whose token was declined. */
function askIfOpen(news: Observation): Observation[] {
  const { about, operation } = news;
  return news.kind === 'pending' || news.kind === 'unknown' ? [news, { about, operation, kind: 'ask' }] : [news];
}

function readRefundedCharge(charge: Json): Observation[] {
  // Unless all was captured, the refunded total may include the rest of the authorisation, so a query decides.
  const [authorised, captured] = [text(charge, 'amount'), text(charge, 'amount_captured')];
  if (field(charge, 'captured') === false || (authorised && captured && authorised !== captured))
    return [cueFor('charge.refunded', charge)];
  const intent = intentOf(charge);
  const news = { ...subject(charge, { key: keyOf(charge), intent }), providerStatus: 'refunded' };
  const embedded = list(charge, 'refunds.data').filter((refund) =>
    ['id', 'amount', 'currency'].every((name) => text(refund, name)),
  );
  return [
    ...embedded.map((refund) => readRefund(refund, intent)),
    { ...news, kind: 'refunded_total', amount: amountOf(charge, 'amount_refunded') },
  ];
}
