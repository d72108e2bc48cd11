/** The simulated Stripe's lists. */
import { type Exchange, type Movement, movementsIn, type Payment, type World } from '../../src/simulator/index.js';
import { chargeObject, disputeObject, feeOn, refundObject, relatedId, wire } from './simulator-objects.js';

const seconds = (time: number) => Math.floor(time / 1000);

export function pageOf(ctx: Exchange, oldestFirst: { id: string }[]) {
  const rows = oldestFirst.toReversed();
  const start = rows.findIndex(({ id }) => id === ctx.query.starting_after) + 1;
  const end = start + Math.min(Number(ctx.query.limit ?? 10), 100);
  return { object: 'list', data: rows.slice(start, end), has_more: end < rows.length };
}

function pageOfPeriod(ctx: Exchange, rows: { id: string; created: number }[]) {
  const [from, to] = [Number(ctx.query['created[gte]'] ?? 0), Number(ctx.query['created[lt]'] ?? Infinity)];
  const inPeriod = rows.filter(({ created }) => created >= from && created < to);
  return pageOf(
    ctx,
    inPeriod.toSorted((a, b) => a.created - b.created),
  );
}

const event = (type: string, at: number, object: { id: string; status: string }) => ({
  id: `evt_${object.id}_${object.status}`,
  object: 'event',
  type,
  created: seconds(at),
  data: { object },
});

/** Only the latest event of each refund and dispute is kept. */
function eventsOf(payment: Payment) {
  const { kind, state, createdAt, changedAt = +createdAt, disputes } = payment;
  const refundEvent = state === 'succeeded' || state === 'pending' ? 'refund.created' : 'refund.failed';
  if (kind === 'refund') return [event(refundEvent, changedAt, refundObject(payment))];
  return disputes.map((each) =>
    event(
      `charge.dispute.${each.state === 'open' ? 'created' : 'closed'}`,
      each.changedAt,
      disputeObject(payment, each),
    ),
  );
}

export function listEvents(ctx: Exchange, world: World) {
  const types = Object.entries(ctx.query).flatMap(([name, type]) => (name.startsWith('types[') ? type : []));
  const wanted = world.payments.flatMap(eventsOf).filter(({ type }) => types.length === 0 || types.includes(type));
  return pageOfPeriod(ctx, wanted);
}

function sourceOf({ payment, dispute, isReturn }: Movement): [category: string, id: string, source: { id: string }] {
  if (dispute) return ['dispute', `txn_${dispute.id}`, disputeObject(payment, dispute)];
  const isRefund = payment.kind === 'refund';
  const [category, source] = isRefund ? ['refund', refundObject(payment)] : ['charge', chargeObject(payment)];
  const id = isRefund ? `txn_${payment.receipt}` : relatedId(payment, 'txn_');
  return isReturn ? [`${category}_failure`, `${id}_back`, source] : [category, id, source];
}

export function listBalanceTransactions(ctx: Exchange, world: World) {
  const entries = movementsIn(world).map((movement) => {
    const { payment, at, isReturn } = movement;
    const [reporting_category, id, source] = sourceOf(movement);
    const [amount, fee] = [wire(payment, movement.amount), isReturn ? 0n : wire(payment, feeOn(payment))];
    return {
      id,
      object: 'balance_transaction',
      created: seconds(at),
      reporting_category,
      amount,
      fee,
      net: amount - fee,
      currency: payment.currency.toLowerCase(),
      source: ctx.query['expand[]'] === 'data.source' ? source : source.id,
    };
  });
  return pageOfPeriod(ctx, entries);
}
