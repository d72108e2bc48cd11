/** Stripe's lists by period: events for the sweep, and balance transactions for the statement. */
import {
  changesIn,
  field,
  HOUR,
  type Http,
  type Json,
  list,
  lookUp,
  negated,
  type Pager,
  type RowList,
  refs,
  required,
  rowsIn,
  SECOND,
  type StatementFeed,
  type StatementRow,
  type SweepPage,
  text,
} from '../../src/adapter/index.js';
import { amountOf, signedAmountOf } from './amounts.js';
import { unanswered } from './errors.js';
import { intentOf, keyOf } from './statuses.js';

export const pageAfter = (id: string | undefined) => ({ limit: '100', starting_after: id });

export function pageIn(found: Json | undefined): { rows: Json[]; next: string | undefined } {
  const rows = list(found, 'data');
  return { rows, next: field(found, 'has_more') === true ? required(rows.at(-1), 'id') : undefined };
}

const listAt =
  (api: Http, path: string, filter: Record<string, string>): RowList =>
  async (from, to, cursor) => {
    const created = { 'created[gte]': `${Math.floor(+from / SECOND)}`, 'created[lt]': `${Math.ceil(+to / SECOND)}` };
    const reply = await api({ method: 'GET', path, query: { ...created, ...filter, ...pageAfter(cursor) } });
    if (reply.status >= 300 || !Array.isArray(field(reply.json, 'data')))
      throw unanswered(reply, 'error.code', 'error.type');
    return pageIn(reply.json);
  };

const CHANGES = [
  'refund.created',
  'refund.updated',
  'refund.failed',
  'charge.refunded',
  'charge.dispute.created',
  'charge.dispute.updated',
  'charge.dispute.closed',
  'charge.dispute.funds_reinstated',
];
const ONLY_CHANGES = Object.fromEntries(CHANGES.map((type, index) => [`types[${index}]`, type]));

/** A listed event keeps the API version in which it was made, so only its ids are read. */
export const sweep = (api: Http): Pager<SweepPage> =>
  changesIn(listAt(api, '/v1/events', ONLY_CHANGES), (event) => ({
    id: required(event, 'id'),
    about: refs({ intent: intentOf(field(event, 'data.object')) }),
  }));

/** By `reporting_category`. Any other, such as a reserve, is no transfer. */
const TYPES: Record<string, StatementRow['type']> = {
  charge: 'collection',
  refund: 'refund',
  dispute: 'reversal',
  charge_failure: 'reversal',
  fee: 'fee',
  tax: 'fee',
  network_cost: 'fee',
  payout: 'withdrawal',
  payout_reversal: 'withdrawal',
  topup: 'top_up',
  topup_reversal: 'top_up',
};

/** A refund leaves the balance when it is made, and comes back in a later row if it fails. */
const REFUND_STATES = {
  pending: 'pending',
  requires_action: 'pending',
  failed: 'reversed',
  canceled: 'reversed',
} as const;

function rowOf(entry: Json): StatementRow {
  const type = lookUp(TYPES, text(entry, 'reporting_category')) ?? 'other';
  const source = field(entry, 'source');
  const settled = signedAmountOf(entry, 'amount');
  const isTransfer = ['collection', 'refund', 'reversal'].includes(type);
  // The entry is in the balance's currency, and its source in the payer's.
  const face = isTransfer && text(source, 'currency') ? amountOf(source, 'amount_captured', 'amount') : undefined;
  return {
    id: required(entry, 'id'),
    references: [text(entry, 'source', 'source.id'), keyOf(source), intentOf(source)],
    at: Number(required(entry, 'created')) * SECOND,
    type,
    state: type === 'refund' ? lookUp(REFUND_STATES, text(source, 'status')) : 'paid',
    amount: face && settled.amount.startsWith('-') ? negated(face) : (face ?? settled),
    settled,
    fee: signedAmountOf(entry, 'fee'),
  };
}

export const statement = (api: Http): StatementFeed => ({
  name: 'Stripe balance transactions',
  covers: ['collection', 'refund'],
  listsReversals: true,
  // A charge's balance transaction can be made up to an hour after the charge.
  lagMs: 2 * HOUR,
  page: rowsIn(listAt(api, '/v1/balance_transactions', { 'expand[]': 'data.source' }), rowOf),
});
