/** A collection's money goes one way: to one payee, or back to the payer. */
import { moved } from '../../src/simulator/float.js';
import type { Payment } from '../../src/simulator/index.js';
import type { Books, Dossier } from '../audit/dossiers.js';
import { CLOCK_LAG_MS, isOpen, isUnpaid } from '../audit/evidence.js';
import { breach, judged, lag } from '../audit/findings.js';
import { everPaid } from '../audit/money.js';
import type { Excuse, Rules } from '../audit/rules.js';
import type { Order } from '../orders.js';
import { courseOf } from '../provider.js';

/** A collection, and the payouts that the app has asked it to fund. */
export type Remittance = { collection: Order; payouts: Order[] };

/** What came of a remittance. `payoutsAsked` includes the payouts that were refused. */
type Records = { order: Order; collection: Dossier; payouts: Dossier[]; payoutsAsked: number; refunds: Dossier[] };

const hasMoney = ({ payments }: Dossier): boolean => payments.some((payment) => moved(payment) > 0n);
const wasPaidLate = (dossier: Dossier): boolean =>
  hasMoney(dossier) && everPaid(dossier).some((one) => courseOf(one).paidLate);
const wasChargedBack = ({ payments }: Dossier): boolean =>
  payments.some(({ disputes }) => disputes.some(({ state }) => state === 'lost'));
const mayHaveGone = (dossier: Dossier): boolean => hasMoney(dossier) || dossier.transfer.status === 'pending';
const claimsOf = ({ payouts, refunds }: Records): Dossier[] => [...payouts, ...refunds];

function recordsOf({ collection: order, payouts }: Remittance, books: Books): Records[] {
  const family = books.familyOf(order);
  if (!family?.root) return [];
  const funded = payouts.flatMap((payout) => books.dossierOf(payout) ?? []);
  return [{ order, collection: family.root, payouts: funded, payoutsAsked: payouts.length, refunds: family.refunds }];
}

function* checkMoneyCameFirst({ collection, payouts }: Records) {
  const [paid] = everPaid(collection);
  const cameAt = (paid && courseOf(paid).paidAt) ?? Infinity;
  const lostAt = collection.events.find(({ data }) => data.status === 'reversed')?.heardAt ?? Infinity;
  for (const { transfer, payments } of payouts) {
    const { sends } = transfer;
    yield* [judged('sent before its money came'), judged('sent after its money went back', lostAt < Infinity)];
    if (payments.some(({ createdAt }) => +createdAt < cameAt) || sends.some((at) => +at + CLOCK_LAG_MS < cameAt))
      yield breach('sent before its money came', `It is funded by ${collection.transfer.id}.`, transfer.id);
    if (sends.some((at) => +at > lostAt))
      yield breach('sent after its money went back', `It is funded by ${collection.transfer.id}.`, transfer.id);
  }
}

/** By the providers' own records, a payment may be made only once each earlier one has failed or come back. */
function* checkOneAtATime(records: Records) {
  const payments = claimsOf(records).flatMap((claim) => claim.payments.map((payment) => ({ payment, claim })));
  const stoodInTheWayOf = (later: Payment, earlier: Payment) =>
    earlier.createdAt <= later.createdAt && (courseOf(earlier).failedAt ?? Infinity) > +later.createdAt;
  yield judged('both paid and refunded', records.payouts.length > 0 && records.refunds.length > 0);
  yield judged('one collection, two payouts', records.payoutsAsked > 1);
  for (const { payment, claim } of payments) {
    const rival = payments.find((other) => other.claim !== claim && stoodInTheWayOf(payment, other.payment));
    if (!rival || (payment.parent && rival.payment.parent)) continue;
    const rule = (payment.parent ?? rival.payment.parent) ? 'both paid and refunded' : 'one collection, two payouts';
    yield breach(rule, `It reached its provider while ${rival.claim.transfer.id} had not failed.`, claim.transfer.id);
  }
}

/** An event is committed before the app hears it. So the gateway knew of the payment at any send after that. */
function* checkNoneAfterTheNews(records: Records) {
  for (const payout of records.payouts.filter(hasMoney)) {
    const knownAt = payout.events.find(({ data }) => data.status === 'succeeded')?.heardAt ?? Infinity;
    for (const { transfer } of claimsOf(records).filter((claim) => claim !== payout)) {
      yield judged('sent after its rival was known to be paid');
      if (!transfer.sends.some((at) => +at > knownAt)) continue;
      yield breach('sent after its rival was known to be paid', `That is ${payout.transfer.id}.`, transfer.id);
    }
  }
}

function* checkRefundOwed({ order, collection, payouts, refunds }: Records) {
  const hasFailed = (payout: Dossier) => !isOpen(payout.transfer) && !hasMoney(payout);
  const isOwed =
    order.automaticRefund &&
    hasMoney(collection) &&
    !isOpen(collection.transfer) &&
    payouts.length > 0 &&
    payouts.every(hasFailed);
  yield judged('refund never started', isOwed === true);
  if (isOwed && refunds.length === 0)
    yield lag('refund never started', 'Its payout failed, with refund_on_failure.', collection.transfer.id);
}

/** Whether a payout has gone out although its collection's money was also charged back, refunded or paid out again. */
function isShort(records: Records): boolean {
  const gone = records.payouts.filter(mayHaveGone);
  if (gone.length === 0) return false;
  if (wasChargedBack(records.collection)) return gone.some(({ cases }) => !cases.includes('held'));
  const rivals = [...gone.filter(({ cases }) => !cases.includes('held')), ...records.refunds.filter(mayHaveGone)];
  return rivals.length > 1 && gone.some(wasPaidLate);
}

export function fundingRules(remittances: Remittance[]): Rules {
  const indexes = new WeakMap<Books, Map<Dossier, Records>>();
  const all = (books: Books): Records[] => remittances.flatMap((one) => recordsOf(one, books));
  /** Each excuse is tried on every transfer of the run, so this is made once for an audit. */
  function byMember(books: Books): Map<Dossier, Records> {
    const entriesOf = (records: Records) =>
      [records.collection, ...claimsOf(records)].map((one) => [one, records] as const);
    const index = indexes.get(books) ?? new Map(all(books).flatMap(entriesOf));
    indexes.set(books, index);
    return index;
  }
  const excuse = (
    why: string,
    kind: string | undefined,
    applies: (dossier: Dossier, records: Records) => boolean,
  ): Excuse => ({
    why,
    ...(kind && { kind }),
    applies(dossier, books) {
      const records = byMember(books).get(dossier);
      return records !== undefined && applies(dossier, records);
    },
  });
  const isUnsent = ({ transfer, payments }: Dossier) => isOpen(transfer) && payments.length === 0;

  return {
    *check(books) {
      for (const records of all(books))
        for (const check of [checkMoneyCameFirst, checkOneAtATime, checkNoneAfterTheNews, checkRefundOwed])
          yield* check(records);
    },
    excuses: [
      excuse(
        'its payout has gone, and a chargeback or a false "failed" took its money too',
        'unfunded_payout',
        (dossier, records) => dossier === records.collection && isShort(records),
      ),
      excuse(
        'withheld, as a chargeback or a late success took its money',
        'held',
        (dossier, { collection, payouts }) =>
          isUnsent(dossier) && (wasChargedBack(collection) || payouts.some(wasPaidLate)),
      ),
      excuse(
        'unsent, behind a collection that needs a person',
        undefined,
        (dossier, { collection }) =>
          dossier !== collection && isUnsent(dossier) && isOpen(collection.transfer) && collection.cases.length > 0,
      ),
      excuse(
        'it failed, and the provider failed its refund too',
        'refund_owed',
        (dossier, { order, collection, payouts, refunds }) =>
          payouts.includes(dossier) &&
          !hasMoney(dossier) &&
          hasMoney(collection) &&
          refunds.some(
            ({ intent, transfer }) =>
              intent === order.automaticRefund && (isUnpaid(transfer) || transfer.status === 'reversed'),
          ) &&
          !refunds.some(mayHaveGone),
      ),
    ],
    waivers: [
      {
        why: 'a second payout was refused, as its collection was committed to another or refunded',
        rules: ['good request refused'],
        applies: ({ subject, detail }, _, books) =>
          detail.includes('funds_committed') &&
          remittances.some(
            (one) =>
              one.payouts.some(({ key }) => key === subject) &&
              recordsOf(one, books).some((records) => claimsOf(records).length > 0),
          ),
      },
    ],
    count: (books) => ({
      remittances: all(books),
      'refunds that the gateway made by itself': all(books).flatMap(({ order, refunds }) =>
        refunds.filter((one) => one.intent === order.automaticRefund && hasMoney(one)),
      ),
      'remittances both paid and refunded, after a false "failed"': all(books).filter(
        ({ payouts, refunds }) => payouts.some(hasMoney) && refunds.some(hasMoney),
      ),
    }),
  };
}
