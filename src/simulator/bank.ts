import { randomBytes } from 'node:crypto';
import type { Mills } from './amounts.js';
import { type Behaviour, behaviourFor } from './behaviour.js';
import { Courier, type Parcel } from './courier.js';
import { Float, moved } from './float.js';
import type {
  Callback,
  Change,
  Dispute,
  Exchange,
  NewPayment,
  Payment,
  PaymentState,
  Protocol,
  World,
} from './protocol.js';

export type BankOptions = {
  /** How long a payment takes. */
  settleAfterMs?: number;
};

const isOpen = ({ state }: Payment) => state === 'pending' || state === 'unlisted';
const total = (amounts: Mills[]) => amounts.reduce((sum, amount) => sum + amount, 0n);

export { moved };

/** A simulated provider's own record of money moved, and the course that each payment takes. */
export class Bank implements World {
  url = '';
  callbackUrl: string | undefined;
  floatLow = false;
  /** The currencies that are in low float, whatever their balances. */
  readonly lowCurrencies = new Set<string>();
  readonly float: Float;
  readonly payments: Payment[] = [];
  readonly courier: Courier;
  /** Chooses a payment's behaviour, ahead of its phone number. */
  script: (payment: NewPayment) => Behaviour | undefined = () => undefined;
  /**
   * Rewrites the text of each reply and callback, to put a made-up status or code in place of a real one. A callback
   * that it changes is left unsent if it has headers of its own, since they may sign the old text.
   */
  reword: (text: string) => string = (text) => text;
  private readonly keys = new Map<string, Payment>();
  private readonly ids = new Map<string, Payment>();
  private readonly tokens = new Map<string, Set<string>>();
  private readonly heldBack = new Map<Payment, Parcel[]>();
  private readonly lastPost = new WeakMap<Payment, Promise<unknown>>();

  constructor(
    readonly protocol: Protocol,
    private readonly options: BankOptions = {},
  ) {
    this.courier = new Courier(protocol.retriesCallbacks);
    this.float = new Float(protocol);
  }

  balanceOf(currency: string): Mills {
    return this.isLow(currency) ? 0n : this.bookedBalance(currency);
  }

  setBalance(currency: string, amount: Mills): void {
    this.topUp(currency, amount - this.bookedBalance(currency));
  }

  topUp(currency: string, amount: Mills): void {
    this.float.deposit(currency, amount);
  }

  covers({ currency, amount }: Pick<Payment, 'currency' | 'amount'>): boolean {
    const fee = this.float.feeOn({ kind: 'payout', currency, amount, data: {} });
    return !this.isLow(currency) && amount + fee <= this.float.balance(currency);
  }

  accept(ctx: Exchange | undefined, details: NewPayment): Payment {
    const payment: Payment = {
      ...details,
      serial: this.payments.length + 1,
      state: 'pending',
      requested: details.amount,
      receipt: `S${randomBytes(5).toString('hex').slice(1).toUpperCase()}`,
      declines: 0,
      refunds: [],
      disputes: [],
      outside: ctx === undefined,
      createdAt: new Date(),
      behaviour: this.script(details) ?? behaviourFor(details.phone ?? details.account, details.hint),
      data: details.data ?? {},
    };
    this.record(payment);
    payment.parent?.refunds.push(payment);
    if (ctx) ctx.state.payment = payment;
    if (payment.behaviour.forge) this.forge(payment);
    if (payment.behaviour.reorder && !payment.waitsFor) this.announce(payment, 'pending');
    if (payment.instant && !payment.waitsFor) this.resolve(payment);
    else if (!payment.waitsFor) {
      void this.courier.later(this.pace(payment), () => this.resolve(payment));
    }
    return payment;
  }

  /** Loads payments that were saved, and lets those that were under way continue. */
  restore(payments: Payment[]): void {
    for (const payment of payments) {
      this.record(payment);
      if (isOpen(payment) && !payment.waitsFor)
        void this.courier.later(this.pace(payment), () => this.resolve(payment));
    }
  }

  /** Records a payment as it is, without scheduling its outcome or any callback. */
  record(payment: Payment): void {
    this.payments.push(payment);
    this.keys.set(payment.key, payment);
    this.ids.set(payment.id, payment);
    this.float.book(payment);
  }

  byKey = (key: string): Payment | undefined => (key ? this.keys.get(key) : undefined);
  byId = (id: string): Payment | undefined => this.ids.get(id);
  pageUrl = (payment: Payment): string => `${this.url}/pay/${encodeURIComponent(payment.id)}`;

  resolve(payment: Payment): void {
    if (!isOpen(payment)) return;
    // A payment that waits for its payer is not pending until now, so its stale "pending" callback is made only now.
    if (payment.behaviour.reorder && payment.waitsFor) this.announce(payment, 'pending');
    const { outcome = 'succeed' } = payment.behaviour;
    const afterwards = (work: () => void) => void this.courier.later(this.pace(payment) * 3, work);
    if (payment.kind === 'payout' && !this.covers(payment)) return this.fail(payment, 'no_float');
    switch (outcome) {
      case 'hang':
        return;
      case 'unlisted':
        return this.move(payment, 'unlisted');
      case 'decline':
        this.decline(payment);
        // The payer gives up, and the page runs out.
        if (isOpen(payment)) afterwards(() => isOpen(payment) && this.move(payment, 'expired'));
        return;
      case 'late_success':
        this.decline(payment);
        return afterwards(() => payment.state !== 'cancelled' && this.pay(payment));
      case 'wrong_amount':
        payment.amount = (payment.amount / 10_000n || 1n) * 1000n;
        return this.pay(payment);
      case 'reverse':
        this.pay(payment);
        return afterwards(() => this.takeBack(payment));
      case 'succeed':
        return this.pay(payment);
    }
  }

  pay(payment: Payment): void {
    this.move(payment, payment.manualCapture ? 'authorised' : 'succeeded');
  }

  decline(payment: Payment): void {
    if (payment.waitsFor !== 'page' || !this.protocol.pageAllowsRetry) return this.fail(payment, 'declined');
    payment.declines += 1;
    this.announce(payment, 'declined');
  }

  move(payment: Payment, state: PaymentState): void {
    payment.state = state;
    payment.changedAt = Date.now();
    this.announce(payment, state);
  }

  capture(payment: Payment, amount: Mills = payment.amount): void {
    payment.amount = amount;
    this.move(payment, 'succeeded');
  }

  refundable(payment: Payment): Mills {
    const live = payment.refunds.filter((refund) => isOpen(refund) || refund.state === 'succeeded');
    return moved(payment) - total(live.map(({ amount }) => amount));
  }

  openDispute(payment: Payment, amount: Mills = payment.amount): Dispute {
    const id = `${payment.receipt}${payment.disputes.length + 1}`;
    const dispute: Dispute = { id, amount, state: 'open', openedAt: Date.now(), changedAt: Date.now() };
    payment.disputes.push(dispute);
    this.announce(payment, 'dispute');
    return dispute;
  }

  closeDispute(payment: Payment, state: 'lost' | 'won'): void {
    const dispute = payment.disputes.at(-1);
    if (!dispute) throw new Error('The payment has no dispute to close');
    dispute.state = state;
    dispute.changedAt = Date.now();
    this.announce(payment, 'dispute');
  }

  /** A refund made in the provider's dashboard. */
  refundOutside(parent: Payment, amount: Mills): Payment {
    const id = `${9_000_000 + this.payments.length}`;
    return this.accept(undefined, {
      kind: 'refund',
      id,
      key: '',
      amount,
      currency: parent.currency,
      parent,
      instant: true,
    });
  }

  post(callback: Callback & { url: string }): void {
    for (const parcel of this.reworded(callback)) void this.courier.later(0, () => this.courier.deliver(parcel));
  }

  issueToken(scope: string, { sole = false } = {}): string {
    const token = `simtoken${randomBytes(12).toString('hex')}`;
    this.tokens.set(scope, new Set([...(sole ? [] : (this.tokens.get(scope) ?? [])), token]));
    return token;
  }

  hasToken(ctx: Exchange, scope: string): boolean {
    return this.tokens.get(scope)?.has(ctx.get('authorization').replace(/^Bearer /, '')) ?? false;
  }

  killTokens(): void {
    this.tokens.clear();
  }

  /** The callbacks for a change, addressed but not sent. */
  parcels(payment: Payment, change: Change, forged = false): Parcel[] {
    return this.protocol.callbacks(payment, change, { world: this, forged }).flatMap((callback) => {
      const url = callback.url ?? payment.callbackUrl ?? this.callbackUrl;
      return url ? this.reworded({ ...callback, url, payment, forged }) : [];
    });
  }

  /** Resolves when the payment has had time to settle, and its callbacks so far have been answered. */
  async announced(payment: Payment): Promise<void> {
    await this.courier.later(this.pace(payment) + 5, () => this.lastPost.get(payment));
  }

  private isLow(currency: string): boolean {
    return this.floatLow || this.lowCurrencies.has(currency.toUpperCase());
  }

  /** A test may have changed a payment by hand, so each is booked again. */
  private bookedBalance(currency: string): Mills {
    for (const payment of this.payments) this.float.book(payment);
    return this.float.balance(currency);
  }

  private reworded(parcel: Parcel): Parcel[] {
    const body = this.reword(parcel.body);
    return body !== parcel.body && parcel.headers ? [] : [{ ...parcel, body }];
  }

  private pace(payment: Payment): number {
    return payment.behaviour.settleAfterMs ?? this.options.settleAfterMs ?? 20;
  }

  private fail(payment: Payment, cause: 'declined' | 'no_float'): void {
    payment.cause = cause;
    this.move(payment, 'failed');
  }

  /** A card payment is disputed and lost; anything else is returned. */
  takeBack(payment: Payment): void {
    if (payment.state !== 'succeeded') return;
    const disputed = payment.kind === 'collection' && this.protocol.flows.some(({ can }) => can?.includes('dispute'));
    if (!disputed) return this.move(payment, 'reversed');
    this.openDispute(payment);
    this.closeDispute(payment, 'lost');
  }

  private forge(payment: Payment): void {
    const state = ['decline', 'hang'].includes(payment.behaviour.outcome ?? '') ? 'succeeded' : 'failed';
    const parcels = this.parcels({ ...payment, state, receipt: 'SFORGED001' }, state, true);
    this.send(payment, parcels, 0);
  }

  private announce(payment: Payment, change: Change): void {
    this.float.book(payment);
    const { loseCallbacks, reorder, delayCallbacksMs = 0 } = payment.behaviour;
    if (loseCallbacks) return;
    const parcels = this.parcels(payment, change);
    if (!reorder) return this.send(payment, parcels, delayCallbacksMs);
    const held = this.heldBack.get(payment);
    if (held) return void held.push(...parcels);
    this.heldBack.set(payment, parcels);
    void this.courier.later(this.pace(payment) * (payment.behaviour.outcome ? 5 : 1.5), () => {
      this.heldBack.delete(payment);
      this.send(payment, parcels.toReversed(), delayCallbacksMs);
    });
  }

  private send(payment: Payment, parcels: Parcel[], delayMs: number): void {
    const earlier = this.lastPost.get(payment);
    const copies = Array.from({ length: payment.behaviour.copies ?? 1 });
    const posted = this.courier.later(delayMs, async () => {
      await earlier;
      for (const parcel of parcels) await Promise.all(copies.map(() => this.courier.deliver(parcel)));
    });
    this.lastPost.set(payment, posted);
  }
}
