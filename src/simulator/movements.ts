/** What a simulated provider's statements list. */
import type { Mills } from './amounts.js';
import type { Dispute, Payment, World } from './protocol.js';

/**
 * One change to the balance. `amount` is negative for money out, and leaves out the fee. `at` is in epoch milliseconds.
 */
export type Movement = { payment: Payment; at: number; amount: Mills; isReturn: boolean; dispute?: Dispute };

function movementsOf(payment: Payment): Movement[] {
  const { kind, state, createdAt, changedAt = +createdAt, disputes } = payment;
  if (state !== 'succeeded' && state !== 'reversed') return [];
  const amount = kind === 'collection' ? payment.amount : -payment.amount;
  const lost = disputes.filter((dispute) => dispute.state === 'lost');
  return [
    { payment, at: +createdAt, amount, isReturn: false },
    ...(state === 'reversed' ? [{ payment, at: changedAt, amount: -amount, isReturn: true }] : []),
    ...lost.map((dispute) => ({ payment, at: dispute.changedAt, amount: -dispute.amount, isReturn: true, dispute })),
  ];
}

/** Oldest first. */
export const movementsIn = ({ payments }: World): Movement[] =>
  payments.flatMap(movementsOf).toSorted((a, b) => a.at - b.at);
