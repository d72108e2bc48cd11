/** Paystack's statuses, and the translation of its objects. */
import {
  type Finding,
  failure,
  fromUnits,
  type Json,
  lookUp,
  type MappedBank,
  type Mode,
  type Money,
  type Observation,
  ourBankCode,
  type Ref,
  type Reply,
  refs,
  required,
  type Subject,
  text,
  unlistedIn,
  type Verdict,
} from '../../src/adapter/index.js';
import { reasonIn } from './errors.js';

/** Every amount is in hundredths, even in XOF. */
export const SCALE = 2;

/** `unpaid` waits for the payer, perhaps for ever. `pending` waits for Paystack, which owes an outcome. */
const TRANSACTIONS: Record<string, 'paid' | 'unpaid' | 'pending' | 'failed'> = {
  success: 'paid',
  // Both follow a refund, even of a part.
  'reversal-pending': 'paid',
  reversed: 'paid',
  abandoned: 'unpaid',
  ongoing: 'unpaid',
  pay_offline: 'unpaid',
  pending_bank_transfer: 'unpaid',
  open_url: 'unpaid',
  send_otp: 'unpaid',
  send_pin: 'unpaid',
  send_phone: 'unpaid',
  send_birthday: 'unpaid',
  send_address: 'unpaid',
  pending: 'pending',
  processing: 'pending',
  queued: 'pending',
  failed: 'failed',
};

export const TRANSFERS: Record<string, 'pending' | 'succeeded' | 'failed' | 'expired' | 'undone'> = {
  pending: 'pending',
  otp: 'pending',
  received: 'pending',
  success: 'succeeded',
  failed: 'failed',
  blocked: 'failed',
  rejected: 'failed',
  abandoned: 'expired',
  reversed: 'undone',
};

export const REFUNDS: Record<string, 'pending' | 'succeeded' | 'failed'> = {
  pending: 'pending',
  processing: 'pending',
  'needs-attention': 'pending',
  processed: 'succeeded',
  failed: 'failed',
};

const NEEDS_PERSON: Record<string, string> = {
  otp: 'Paystack holds this payout for a one-time code. Confirm it in their dashboard, and turn transfer confirmation off.',
  'needs-attention': "Paystack needs the customer's bank details for this refund. Enter them in their dashboard.",
};

const LOST_DISPUTES = ['merchant-accepted', 'auto-accepted'];

export const stageOf = (transaction: Json | undefined) => lookUp(TRANSACTIONS, text(transaction, 'status'));

export const declineOf = (data: Json | undefined) => {
  const message = text(data, 'gateway_response', 'message');
  return failure(reasonIn(message) ?? 'declined_by_provider', { message, providerCode: text(data, 'status') });
};

const unitsAt = (data: Json | undefined, path: string) => /^\d+$/.exec(text(data, path) ?? '')?.[0];

export function amountAt(data: Json | undefined, path: string): Money | undefined {
  const units = text(data, path);
  return units === undefined ? undefined : fromUnits(units, required(data, 'currency'), SCALE);
}

/** A fee that cannot be read is left out, so that it never holds up a verdict. */
export const feeAt = (data: Json | undefined, path: string) => (unitsAt(data, path) ? amountAt(data, path) : undefined);

const MODES: Record<string, Mode> = { test: 'test', live: 'live' };

const described = (data: Json | undefined) => ({
  mode: lookUp(MODES, text(data, 'domain')),
  providerStatus: text(data, 'status'),
  providerReference: text(data, 'id'),
});

export const aboutTransaction = (data: Json | undefined): Subject => ({
  about: refs({ key: text(data, 'reference'), transaction: text(data, 'id') }),
  operation: 'collection',
  ...described(data),
});

/** A fee that is passed on to the payer is rounded up, by at most one main unit. */
const FEE_ROUNDING = 100n;

/** Whether Paystack added its fee to what the payer paid. Any other gap is left for the amount check to catch. */
export function hasFeeOnTop(data: Json | undefined): boolean {
  const [paid, asked, fee] = ['amount', 'requested_amount', 'fees'].map((name) => BigInt(unitsAt(data, name) ?? 0));
  return Boolean(paid && asked && fee && paid > asked && paid - asked <= fee + FEE_ROUNDING);
}

export const amountPaid = (data: Json | undefined) => amountAt(data, hasFeeOnTop(data) ? 'requested_amount' : 'amount');

function transactionFinding(data: Json | undefined): Verdict {
  switch (stageOf(data)) {
    case 'paid': {
      const amount = amountPaid(data);
      if (!amount) return { kind: 'ask' };
      const fee = feeAt(data, 'fees');
      return { kind: 'succeeded', amount, fee, feeOnTop: hasFeeOnTop(data), receipt: text(data, 'receipt_number') };
    }
    case 'failed':
      return { kind: 'failed', failure: declineOf(data) };
    case 'unpaid':
    case 'pending':
      return { kind: 'pending' };
    default:
      return { kind: 'unknown', unlisted: text(data, 'status') };
  }
}

export const transactionNews = (data: Json | undefined): Observation => ({
  ...aboutTransaction(data),
  ...transactionFinding(data),
});

/** The answer to a mobile money charge, which may want something more of the payer. */
export function chargeReply(data: Json | undefined): Reply {
  const news = transactionNews(data);
  if (news.kind !== 'pending') return { observations: [news] };
  const message = text(data, 'display_text');
  const url = text(data, 'url');
  if (news.providerStatus === 'send_otp') {
    return { observations: [news], next: { step: 'code', needsInput: message ?? 'Enter your one-time code.' } };
  }
  if (url) return { observations: [{ ...news, nextAction: { type: 'redirect', url } }] };
  return { observations: [message ? { ...news, nextAction: { type: 'instruction', message } } : news] };
}

function withPerson(subject: Subject, finding: Finding): Observation[] {
  const reason = lookUp(NEEDS_PERSON, subject.providerStatus);
  const findings: Finding[] = reason ? [finding, { kind: 'needs_person', reason }] : [finding];
  return findings.map((each) => ({ ...subject, ...each }));
}

/** These fields are redacted in a stored callback, so a marker in brackets counts as no value. */
const payeeDetail = (transfer: Json | undefined, name: string) =>
  text(transfer, `recipient.details.${name}`)?.replace(/^\[\w+\]$/, '') || undefined;

export function transferNews(data: Json | undefined, banks: MappedBank[]): Observation[] {
  const subject: Subject = {
    about: refs({ key: text(data, 'reference') }),
    operation: 'payout',
    ...described(data),
    payee: payeeDetail(data, 'account_number'),
    payeeBank: ourBankCode(banks, text(data, 'currency'), text(data, 'recipient.details.bank_code')),
    unlisted: unlistedIn(TRANSFERS, text(data, 'status')),
  };
  const kind = lookUp(TRANSFERS, subject.providerStatus) ?? 'unknown';
  if (kind === 'succeeded') {
    // The recipient's `name` is the one that we gave. This one is the bank's.
    const paidTo = payeeDetail(data, 'account_name');
    const amount = amountAt(data, 'amount') ?? 'not_reported';
    return [{ ...subject, kind, amount, fee: feeAt(data, 'fee_charged'), paidTo }];
  }
  return withPerson(subject, kind === 'failed' || kind === 'expired' ? { kind, failure: declineOf(data) } : { kind });
}

export const refundKey = (seed: string): string => `momogate-${seed}`;

export function refundNews(data: Json | undefined, parent?: Ref[]): Observation[] {
  // A note typed in the dashboard can be the same on many refunds, so only one of our own shape names a refund.
  const key = /^momogate-[0-9a-f]{32}$/.exec(text(data, 'merchant_note') ?? '')?.[0];
  const about = refs({ key, refund: required(data, 'id') });
  const subject: Subject = {
    about,
    operation: 'refund',
    ...(parent && { parent }),
    ...described(data),
    unlisted: unlistedIn(REFUNDS, text(data, 'status')),
  };
  const kind = lookUp(REFUNDS, subject.providerStatus) ?? 'unknown';
  const amount = amountAt(data, 'amount');
  if (kind === 'succeeded') return [{ ...subject, kind, amount: amount ?? 'not_reported' }];
  if (kind === 'failed') return [{ ...subject, kind, amount, failure: declineOf(data) }];
  return withPerson(subject, kind === 'pending' ? { kind, amount } : { kind });
}

export const disputeOf = (refund: Json) => text(refund, 'dispute', 'dispute.id');

export const stands = (refund: Json): boolean => text(refund, 'status') !== 'failed';

/** Paystack pays out a lost dispute as a refund that names it. That is the dispute's reversal, not a second loss. */
export function listedRefundNews(rows: Json[], payment: Ref[]): Observation[] {
  return rows.flatMap((row) => {
    const id = disputeOf(row);
    if (!id) return refundNews(row, payment);
    const wasTriedAgain = !stands(row) && rows.some((other) => disputeOf(other) === id && stands(other));
    if (wasTriedAgain) return [];
    const kind = stands(row) ? 'reversed' : 'reinstated';
    return [{ about: payment, operation: 'collection', kind, id, amount: amountAt(row, 'amount') ?? 'all' }];
  });
}

export function disputeNews(data: Json | undefined, payment: Ref[]): Observation[] {
  const { mode, providerStatus } = described(data);
  const subject = { about: payment, operation: 'collection', mode, providerStatus, id: required(data, 'id') } as const;
  const open = providerStatus !== 'resolved' && providerStatus !== 'archived';
  const flag: Observation = { ...subject, kind: 'dispute', open };
  if (open || !LOST_DISPUTES.includes(text(data, 'resolution') ?? '')) return [flag];
  const units = text(data, 'refund_amount');
  const amount = units ? fromUnits(units, required(data, 'currency', 'transaction.currency'), SCALE) : 'all';
  return [flag, { ...subject, kind: 'reversed', amount }];
}
