/** Turns what was read from a message into observations, by the definition's status and failure tables. */
import {
  type Failure,
  type FailureCode,
  type Finding,
  failure,
  lookUp,
  type Mode,
  type NextAction,
  type Observation,
  refs,
  type Subject,
  type Success,
  type TransferType,
  unlistedIn,
} from '../../src/adapter/index.js';
import type { Amounts } from './amounts.js';
import { orProblem, type Place } from './mistakes.js';
import type { Facts, Reader } from './reading.js';
import type { OperationSpec, Outcome } from './schema.js';

const MODES: Record<string, Mode> = { test: 'test', sandbox: 'test', live: 'live', production: 'live' };

export const isUnpaid = (outcome: Outcome): boolean => ['failed', 'expired', 'cancelled'].includes(outcome);

export class Statuses {
  constructor(
    readonly operation: TransferType,
    private readonly tables: Pick<OperationSpec, 'statuses' | 'failures'>,
    readonly amounts: Amounts,
  ) {}

  lists(...outcomes: Outcome[]): boolean {
    return Object.values(this.tables.statuses).some((listed) => listed.some((outcome) => outcomes.includes(outcome)));
  }

  /** A message whose status can mean success must say where its amount is, or that it has none. */
  checkReader(reader: Reader, place: Place): void {
    if (!reader.has('status')) return;
    const readsRefund = reader.has('refund_ref') && reader.has('refund_amount');
    if (this.lists('refunded') && !readsRefund) {
      place.at('read').report('The outcome refunded needs refund_ref and refund_amount. Add their paths.');
    }
    if (!this.lists('succeeded', 'authorised')) return;
    const amount = reader.selectors.get('amount');
    if (!amount) {
      place.at('read').report('Add amount: its path, or not_reported if this message never states the amount.');
    } else if (amount.written && !reader.has('currency') && this.amounts.currencies.length > 1) {
      place.at('read').report('Add currency: its path. It can be left out only where currencies lists just one.');
    }
  }

  subject(facts: Facts): Subject {
    return {
      about: refs({ key: facts.our_ref, [this.operation]: facts.their_ref }),
      operation: this.operation,
      mode: lookUp(MODES, facts.mode?.toLowerCase()),
      providerStatus: facts.status,
      providerReference: facts.their_ref,
      payee: this.operation === 'payout' ? facts.payee?.replace(/[\s()+-]/g, '') : undefined,
      unlisted: unlistedIn(this.tables.statuses, facts.status),
    };
  }

  outcomesOf({ status }: Facts): Outcome[] | undefined {
    return lookUp(this.tables.statuses, status);
  }

  /** Returns undefined if `statuses` does not list the status. Throws if a success has no readable amount. */
  observe(facts: Facts): Observation[] | undefined {
    return this.outcomesOf(facts)?.map((outcome) => {
      if (outcome === 'refunded') return this.refund(facts);
      const finding = this.finding(outcome, facts);
      return {
        ...this.subject(facts),
        ...finding,
        unlisted: 'failure' in finding ? this.unlistedCode(facts) : undefined,
      };
    });
  }

  /** For callbacks and lists: a status that is unlisted or cannot be read leads to a query, and not to an error. */
  observeOrCue(facts: Facts): Observation[] {
    return orProblem(() => this.observe(facts)).value ?? [{ ...this.subject(facts), kind: 'ask' }];
  }

  unlistedCode({ code }: Facts): string | undefined {
    return unlistedIn(this.tables.failures, code);
  }

  failure({ code, message }: Facts, otherwise: FailureCode): Failure {
    return failure(lookUp(this.tables.failures, code) ?? otherwise, { providerCode: code, message });
  }

  /** Makes a separate observation of a refund that the message mentions. Its id keeps it from being booked twice. */
  private refund(facts: Facts): Observation {
    const { refund_ref: id, refund_amount: amount } = facts;
    if (!id || !amount)
      throw new Error('The provider reports a refund, but nothing was found at read.refund_ref or read.refund_amount');
    const { about: parent, mode, providerStatus } = this.subject(facts);
    const subject = {
      about: refs({ refund: id }),
      operation: 'refund',
      parent,
      mode,
      providerStatus,
      providerReference: id,
    } as const;
    return { ...subject, kind: 'succeeded', amount: this.amounts.read(amount, facts.currency) };
  }

  private finding(outcome: Exclude<Outcome, 'refunded'>, facts: Facts): Finding {
    switch (outcome) {
      case 'pending':
        return { kind: 'pending', nextAction: nextAction(facts) };
      case 'declined':
        return { kind: 'pending', lastDecline: this.failure(facts, 'declined_by_provider') };
      case 'authorised':
      case 'succeeded':
        return this.success(outcome, facts);
      case 'failed':
        return { kind: 'failed', failure: this.failure(facts, 'declined_by_provider') };
      case 'expired':
        return { kind: 'expired', failure: this.failure(facts, 'customer_timeout') };
      case 'cancelled':
        return { kind: 'cancelled', failure: this.failure(facts, 'cancelled') };
      case 'reversed':
        return { kind: 'undone' };
      case 'needs_person':
        return { kind: 'needs_person', reason: `The provider says "${facts.status}". Check it in their dashboard.` };
    }
  }

  private success(kind: Success['kind'], facts: Facts): Success {
    const { amount, amountOptional, currency, fee, fee_currency = currency, receipt, payer } = facts;
    if (amount === undefined && !amountOptional) {
      throw new Error('The provider reports a success, but nothing was found at read.amount');
    }
    const feeIsKnown = fee !== undefined && fee_currency !== '';
    return {
      kind,
      amount: amount === undefined ? 'not_reported' : this.amounts.read(amount, currency),
      fee: feeIsKnown ? orProblem(() => this.amounts.read(fee, fee_currency)).value : undefined,
      receipt,
      payer,
      paidTo: this.operation === 'payout' ? facts.paid_to : undefined,
    };
  }
}

export function nextAction({ page, instruction }: Facts): NextAction | undefined {
  if (page !== undefined && /^https?:\/\//.test(page)) return { type: 'redirect', url: page };
  return instruction === undefined ? undefined : { type: 'instruction', message: instruction };
}
