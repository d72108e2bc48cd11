/** The simulated Wave's list of a day's transactions. Amounts there are net of the fee. */
import {
  answer,
  type Chargeable,
  type Exchange,
  type Mills,
  type Movement,
  movementsIn,
  toMajor,
  type World,
} from '../../src/simulator/index.js';

const PAGE_SIZE = 1000;

export const stamp = (time: Date | number): string => new Date(time).toISOString().replace(/\.\d+/, '');
export const fee = ({ kind, amount }: Chargeable): Mills => (kind === 'refund' ? 0n : (amount / 100_000n) * 1000n);

const netOf = ({ payment, amount, isReturn }: Movement) => (isReturn ? amount + fee(payment) : amount - fee(payment));

function show(movement: Movement, balance: Mills) {
  const { payment, at, isReturn } = movement;
  const collection = payment.parent ?? payment;
  const isCheckout = collection.waitsFor === 'page';
  const source = isCheckout ? 'api_checkout' : collection.data.business ? 'b2b_payment' : 'merchant_payment';
  const payout = isReturn ? 'api_payout_reversal' : 'api_payout';
  return {
    timestamp: stamp(at),
    transaction_id: payment.waitsFor === 'page' ? `T${payment.receipt}` : payment.id,
    transaction_type: { collection: source, refund: `${source}_refund`, payout }[payment.kind],
    amount: toMajor(netOf(movement)),
    fee: toMajor(fee(payment)),
    balance: toMajor(balance),
    currency: payment.currency,
    is_reversal: isReturn || payment.kind === 'refund',
    counterparty_mobile: collection.phone,
    client_reference: collection.key || undefined,
    checkout_api_session_id: isCheckout ? collection.id : undefined,
  };
}

export function listTransactions(ctx: Exchange, world: World): void {
  const { date, after } = ctx.query;
  const movements = movementsIn(world);
  let balance = movements.reduce((before, movement) => before - netOf(movement), world.balanceOf('XOF'));
  const rows = movements
    .map((movement) => ({ movement, balance: (balance += netOf(movement)) }))
    .filter(({ movement }) => stamp(movement.at).startsWith(String(date)));
  const end = Number(after ?? 0) + PAGE_SIZE;
  const items = rows.slice(end - PAGE_SIZE, end).map((row) => show(row.movement, row.balance));
  answer(ctx, 200, { page_info: { end_cursor: `${end}`, has_next_page: end < rows.length }, date, items });
}
