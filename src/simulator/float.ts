import type { Mills } from './amounts.js';
import type { Chargeable, Payment, Protocol } from './protocol.js';

/** What each currency opens with: a hundred billion, so that nothing runs dry unless it is meant to. */
export const AMPLE: Mills = 10n ** 14n;

/** What a payment has moved, less any lost disputes. The gateway's books must agree with this. */
export function moved(payment: Payment): Mills {
  if (payment.state !== 'succeeded') return 0n;
  const lost = payment.disputes.filter(({ state }) => state === 'lost');
  return lost.reduce((left, { amount }) => left - amount, payment.amount);
}

/** The merchant's money at a simulated provider, in each currency. */
export class Float {
  /** What the merchant has paid in or drawn out by currency, beyond the opening balance. */
  readonly deposits = new Map<string, Mills>();
  private readonly turnover = new Map<string, Mills>();
  private readonly booked = new WeakMap<Payment, Mills>();

  constructor(private readonly protocol: Protocol) {}

  feeOn(payment: Chargeable): Mills {
    return this.protocol.fee?.(payment) ?? 0n;
  }

  /** Brings the balance into line with the payment as it now stands. A refund or a lost dispute gives no fee back. */
  book(payment: Payment): void {
    const fee = payment.state === 'succeeded' ? this.feeOn(payment) : 0n;
    const effect = (payment.kind === 'collection' ? moved(payment) : -moved(payment)) - fee;
    add(this.turnover, payment.currency, effect - (this.booked.get(payment) ?? 0n));
    this.booked.set(payment, effect);
  }

  deposit(currency: string, amount: Mills): void {
    add(this.deposits, currency, amount);
  }

  balance(currency: string): Mills {
    const code = currency.toUpperCase();
    return AMPLE + (this.deposits.get(code) ?? 0n) + (this.turnover.get(code) ?? 0n);
  }
}

/** Stripe writes its currencies in lower case. */
function add(sums: Map<string, Mills>, currency: string, amount: Mills): void {
  const code = currency.toUpperCase();
  sums.set(code, (sums.get(code) ?? 0n) + amount);
}
