/** The wallet's list of transactions: its statement, and the only record of direct payments and of portal refunds. */
import {
  type Attempt,
  allPages,
  balanceOf,
  DAY,
  dateOf,
  field,
  fromUnits,
  HOUR,
  type Json,
  type ListedChange,
  list,
  lookUp,
  type Money,
  type Observation,
  only,
  type Pager,
  path,
  type Reply,
  refs,
  required,
  SECOND,
  type StatementFeed,
  type StatementRow,
  type SweepPage,
  sameMoney,
  signed,
  text,
  toUnits,
} from '../../src/adapter/index.js';
import type { Api } from './api.js';
import { directPayment, isDirectPayment, refundedSession, refundedWhole } from './statuses.js';

const MAX_PAGES_A_DAY = 500;
/** Wave retries a webhook for three days, so its payment can be that old. */
const WEBHOOK_RETRY_DAYS = 3;
const SCALE = 6;

const typeOf = (item: Json) => text(item, 'transaction_type') ?? '';
const goesBack = (item: Json) => field(item, 'is_reversal') === true || /_(refund|reversal)$/.test(typeOf(item));

const unitsAt = (item: Json, name: string) => toUnits(balanceOf(text(item, name) ?? '0', 'XXX'), SCALE);
const moneyOf = (item: Json, units: bigint): Money =>
  signed(`${units}`, (count) => fromUnits(count, required(item, 'currency'), SCALE));

/** A refund or reversal returns the fee too, so its fee is negative. */
function feeOf(item: Json): bigint {
  const fee = unitsAt(item, 'fee');
  return goesBack(item) && fee > 0n ? -fee : fee;
}

/**
 * In Wave's examples, a line's amount is net of the fee, so the fee is added back. Wave does not document this. So an
 * amount is left alone if its line has no balance, or if the page's balances show that amounts are already gross.
 */
function withGrossAmounts(items: Json[]): Json[] {
  const balances = new Set(items.map((item) => unitsAt(item, 'balance')));
  const following = (feeApart: bigint) =>
    items.filter((item) => balances.has(unitsAt(item, 'balance') - unitsAt(item, 'amount') + feeApart * feeOf(item)));
  if (following(1n).length > following(0n).length) return items;
  return items.map((item) =>
    text(item, 'balance')
      ? Object.assign({}, item, { amount: moneyOf(item, unitsAt(item, 'amount') + feeOf(item)).amount })
      : item,
  );
}

/** Wave lists whole UTC days. The cursor is the day, and Wave's own cursor within it. */
async function pageOf(api: Api, from: number, last: number, cursor = dateOf(from)) {
  const date = cursor.slice(0, 10);
  const page = await api.read('/v1/transactions', { date, after: cursor.slice(11) || undefined });
  const rows = withGrossAmounts(list(page, 'items'));
  if (field(page, 'page_info.has_next_page') === true)
    return { rows, next: `${date} ${required(page, 'page_info.end_cursor')}` };
  const nextDay = Date.parse(date) + DAY;
  return { rows, next: nextDay <= last ? dateOf(nextDay) : undefined };
}

const transactionsOn = (api: Api, time: number): Promise<Json[]> =>
  allPages((cursor) => pageOf(api, time, time, cursor), MAX_PAGES_A_DAY);

export const sweep =
  (api: Api): Pager<SweepPage> =>
  async (from, to, cursor) => {
    const { rows, next } = await pageOf(api, +from, +to, cursor);
    const observations: Observation[] = [];
    const changes: ListedChange[] = [];
    for (const item of rows) {
      // Times are cut to the second.
      if (Date.parse(text(item, 'timestamp') ?? '') + SECOND < +from) continue;
      const session = refundedSession(item);
      // A refund is always whole, so the session's amount is exact.
      if (session) observations.push(refundedWhole(await api.read(path`/v1/checkout/sessions/${session}`)));
      else if (isDirectPayment(item)) observations.push(directPayment(item));
      else if (goesBack(item)) {
        const id = required(item, 'transaction_id');
        changes.push({ id, about: refs({ payout: id, key: text(item, 'client_reference') }) });
      }
    }
    return { observations, changes, next };
  };

/** Wave does not say whether an event's amount is before or after the fee, so the list confirms either figure. */
function amountFor(claimed: Money, item: Json): Money {
  const net = moneyOf(item, unitsAt(item, 'amount') - feeOf(item));
  return sameMoney(claimed, net) ? net : directPayment(item).amount;
}

export async function confirmDirectPayment(
  api: Api,
  { key: receipt, startedAt: heardAt, request }: Attempt,
): Promise<Reply> {
  for (let daysAgo = 0; daysAgo <= WEBHOOK_RETRY_DAYS; daysAgo++) {
    const items = await transactionsOn(api, heardAt.getTime() - daysAgo * DAY);
    const found = items.find((item) => text(item, 'transaction_id') === receipt && isDirectPayment(item));
    if (found) return only({ kind: 'succeeded', amount: amountFor(request.amount, found), receipt });
  }
  return only({ kind: 'not_found' });
}

const PAYMENTS: Record<string, StatementRow['type']> = {
  api_checkout: 'collection',
  merchant_payment: 'collection',
  api_payout: 'payout',
  bulk_payment: 'payout',
};

/** Any other line is the business's own money, moved at an agent or to and from another of its wallets. */
function rowTypeOf(item: Json): StatementRow['type'] {
  const isOut = unitsAt(item, 'amount') < 0n;
  if (goesBack(item)) return isOut ? 'refund' : 'reversal';
  if (typeOf(item) === 'b2b_payment') return isOut ? 'payout' : 'collection';
  return lookUp(PAYMENTS, typeOf(item)) ?? (isOut ? 'withdrawal' : 'top_up');
}

const rowOf = (item: Json): StatementRow => ({
  id: required(item, 'transaction_id'),
  // On any other line, the reference is the payer's own.
  references: typeOf(item).startsWith('api_')
    ? [text(item, 'checkout_api_session_id'), text(item, 'client_reference')]
    : [],
  at: Date.parse(required(item, 'timestamp')),
  type: rowTypeOf(item),
  amount: moneyOf(item, unitsAt(item, 'amount')),
  fee: moneyOf(item, feeOf(item)),
  balance: text(item, 'balance') ? moneyOf(item, unitsAt(item, 'balance')) : undefined,
});

export const statement = (api: Api): StatementFeed => ({
  name: "Wave's list of transactions",
  covers: ['collection', 'payout', 'refund'],
  listsReversals: true,
  lagMs: HOUR,
  async page(from, to, cursor) {
    const { rows, next } = await pageOf(api, +from, +to - 1, cursor);
    return { rows: rows.map(rowOf), next };
  },
});
