import type { Layout } from '../../src/adapter/statement.js';

export const stripeStatements: Layout[] = [
  {
    // Its rows are settlements to the bank. It comes first, as the payments export has these columns and more.
    name: 'Stripe payouts export',
    needs: ['status'],
    columns: {
      id: ['id'],
      time: ['Created (UTC)'],
      amount: ['Amount'],
      currency: ['Currency'],
      status: ['Status'],
      type: ['id'],
    },
    types: { withdrawal: ['po_*'] },
    covers: [],
    time_zone: 'UTC',
  },
  {
    name: 'Stripe payments export',
    needs: ['status'],
    columns: {
      id: ['id'],
      references: ['PaymentIntent ID', 'momogate_ref (metadata)'],
      time: ['Created date (UTC)', 'Created (UTC)'],
      amount: ['Amount'],
      refunded: ['Amount Refunded'],
      currency: ['Currency'],
      status: ['Status'],
    },
    statuses: { paid: ['disput*'], unpaid: ['blocked'], pending: ['uncaptured', 'incomplete', 'requires_*'] },
    covers: ['collection'],
    time_zone: 'UTC',
  },
  {
    name: 'Stripe itemised balance report',
    needs: ['type'],
    columns: {
      id: ['balance_transaction_id'],
      references: ['source_id', 'payment_intent_id', 'charge_id', 'payment_metadata[momogate_ref]'],
      // `created` is in the zone that the report was asked for in, which is UTC unless another was chosen.
      time: ['created_utc', 'created'],
      // Gross is in the currency of the balance, which need not be the payment's.
      amount: ['customer_facing_amount', 'gross'],
      currency: ['customer_facing_currency', 'currency'],
      settled_amount: ['gross'],
      settled_currency: ['currency'],
      fee: ['fee'],
      type: ['reporting_category'],
    },
    types: {
      fee: ['fee', 'tax', 'network_cost'],
      reversal: ['dispute', 'charge_failure', 'refund_failure'],
      refund: ['refund'],
      withdrawal: ['payout'],
      top_up: ['topup'],
      other: ['payout_reversal', 'topup_reversal', 'dispute_reversal', '*reserve*'],
      collection: ['charge'],
    },
    time_zone: 'UTC',
    signed: true,
  },
  {
    name: 'Stripe balance history',
    needs: ['type', 'references'],
    columns: {
      id: ['id'],
      references: ['Source', 'momogate_ref (metadata)'],
      time: ['Created (UTC)'],
      amount: ['Customer Facing Amount', 'Amount'],
      currency: ['Customer Facing Currency', 'Currency'],
      settled_amount: ['Amount'],
      settled_currency: ['Currency'],
      fee: ['Fee'],
      type: ['Type'],
    },
    types: {
      fee: ['*_fee', 'network_cost'],
      refund: ['refund', 'payment_refund'],
      withdrawal: ['payout'],
      top_up: ['topup'],
      // A dispute is an adjustment that does not name its payment, so it cannot be matched.
      other: ['adjustment', 'payout_*', 'topup_reversal', 'transfer*', '*reserve*'],
      collection: ['charge', 'payment'],
    },
    time_zone: 'UTC',
    signed: true,
  },
];
