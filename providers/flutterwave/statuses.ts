/** Flutterwave's statuses, and the translation of its objects. */
import {
  balanceOf,
  type FailureCode,
  failure,
  type HttpReply,
  type Json,
  lookUp,
  type MappedBank,
  type Money,
  money,
  moneyAt,
  noVerdict,
  type Observation,
  ourBankCode,
  type Ref,
  type Refusal,
  refs,
  required,
  type TransferType,
  text,
  type Verdict,
  withUnlisted,
} from '../../src/adapter/index.js';

type Statuses = Record<string, 'pending' | 'succeeded' | 'failed'>;

export const TRANSACTIONS: Statuses = {
  successful: 'succeeded',
  pending: 'pending',
  'success-pending-validation': 'pending',
  // An authorisation, which the gateway never asks for and cannot capture.
  'pending-capture': 'pending',
  failed: 'failed',
};

export const TRANSFERS: Statuses = { new: 'pending', pending: 'pending', successful: 'succeeded', failed: 'failed' };

const REFUNDS: Statuses = {
  // Despite its name, this one means started and not yet paid out.
  completed: 'pending',
  processing: 'pending',
  'pending-momo': 'pending',
  'pending-bank-transfer': 'pending',
  'pending-mpgs': 'pending',
  'completed-momo': 'succeeded',
  'completed-bank-transfer': 'succeeded',
  'completed-mpgs': 'succeeded',
  'completed-offline': 'succeeded',
  'completed-preauth': 'succeeded',
  failed: 'failed',
};

const CHARGEBACKS: Record<string, 'open' | 'reversed' | 'reinstated'> = {
  initiated: 'open',
  pending: 'open',
  declined: 'open',
  accepted: 'reversed',
  lost: 'reversed',
  won: 'reinstated',
  reversed: 'reinstated',
};

/**
 * Flutterwave has no failure codes. Its wording chooses our failure code, but never decides whether a payment failed.
 */
const REASONS: [RegExp, FailureCode][] = [
  [/insufficient (funds|balance)/i, 'insufficient_funds'],
  [/you can only spend|limit/i, 'limit_exceeded'],
  [/account resolve failed|beneficiary not found/i, 'invalid_account'],
  [/blacklisted/i, 'account_blocked'],
  [/cancelled by user/i, 'declined_by_customer'],
  [/whitelist/i, 'configuration_error'],
];

const IN_DOUBT = /duplicate|already exists|time(d )?out|error occurr?ed|went wrong|try again|contact support/i;

function failureOf(
  operation: TransferType,
  message: string | undefined,
  otherwise: FailureCode = 'declined_by_provider',
) {
  const code = REASONS.find(([wording]) => wording.test(message ?? ''))?.[1] ?? otherwise;
  // In a payout or refund, the "customer wallet" that has too little money is our own balance.
  return failure(code === 'insufficient_funds' && operation !== 'collection' ? 'provider_float_low' : code, {
    message,
  });
}

export const statusIn = <Row>(table: Record<string, Row>, data: Json | undefined) =>
  lookUp(table, text(data, 'status')?.toLowerCase());

const unlistedStatus = (table: Record<string, unknown>, data: Json | undefined) =>
  statusIn(table, data) ? undefined : text(data, 'status');

/** Flutterwave's figures have been floats, and can end in noise. */
const withoutNoise = (figure: string) => figure.replace(/(\.\d{12})\d+$/, '$1');

/** A figure that is negative or unreadable is left out, so that it holds up nothing else. */
export function figureAt(data: Json | undefined, path: string, currency = text(data, 'currency')) {
  const figure = withoutNoise(text(data, path) ?? '');
  return currency && /^\d+(\.\d+)?$/.test(figure) ? money(figure, currency) : undefined;
}

export function balanceIn(row: Json): Money[] {
  const figure = /^-?\d+(\.\d+)?$/.exec(text(row, 'available_balance') ?? '')?.[0];
  return figure ? [balanceOf(withoutNoise(figure), required(row, 'currency'))] : [];
}

/** Some payments have `N/A` as their `flw_ref`, which identifies nothing. */
export const flwRefOf = (data: Json | undefined): string | undefined =>
  text(data, 'flw_ref', 'flwRef', 'FlwRef')?.replace(/^N\/A$/, '') || undefined;

/** The id of the payment that a refund or chargeback belongs to, under any of its three spellings. */
export const transactionOf = (row: Json | undefined): string | undefined =>
  text(row, 'transaction_id', 'tx_id', 'TransactionId');

export function transactionFinding(data: Json | undefined): Verdict {
  const kind = statusIn(TRANSACTIONS, data) ?? 'unknown';
  if (kind === 'failed') return { kind, failure: failureOf('collection', text(data, 'processor_response')) };
  if (kind !== 'succeeded') return { kind, unlisted: unlistedStatus(TRANSACTIONS, data) };
  // `charged_amount` and `amount_settled` differ from this by the fee.
  const amount = figureAt(data, 'amount');
  if (!amount) return { kind: 'unknown' };
  const feeOnTop = (figureAt(data, 'charged_amount') ?? amount).amount !== amount.amount;
  return { kind, amount, fee: figureAt(data, 'app_fee'), feeOnTop, receipt: flwRefOf(data) };
}

/** After a timeout or a fault on the way to the network, the payee may have been paid all the same. */
function payoutFailure(message = '') {
  const isVague = IN_DOUBT.test(message) && !REASONS.some(([wording]) => wording.test(message));
  return isVague ? failure('provider_error', { message, certainty: 'unconfirmed' }) : failureOf('payout', message);
}

export const transferFee = (data: Json | undefined) => figureAt(data, 'fee', text(data, 'debit_currency', 'currency'));

export function transferNews(data: Json | undefined, banks: MappedBank[]): Observation {
  const id = text(data, 'id');
  const subject = {
    about: refs({ transfer: id }),
    providerStatus: text(data, 'status'),
    providerReference: id,
    payee: text(data, 'account_number')?.replace(/^\+/, ''),
    payeeBank: ourBankCode(banks, text(data, 'currency'), text(data, 'bank_code')),
    unlisted: unlistedStatus(TRANSFERS, data),
  };
  const kind = statusIn(TRANSFERS, data) ?? 'unknown';
  if (kind === 'failed') return { ...subject, kind, failure: payoutFailure(text(data, 'complete_message')) };
  if (kind !== 'succeeded') return { ...subject, kind };
  // Outside Nigeria this is the name that we sent.
  const holder = text(data, 'currency') === 'NGN' ? text(data, 'full_name', 'fullname') : undefined;
  const paidTo = holder === 'N/A' ? undefined : holder;
  return { ...subject, kind, amount: moneyAt(data, 'amount') ?? 'not_reported', fee: transferFee(data), paidTo };
}

export const refundKey = (seed: string): string => `momogate_${seed}`;

/** A refund states no currency: it is in its payment's. */
export function refundNews(data: Json | undefined, currency: string, parent?: Ref[]): Observation {
  const id = required(data, 'id');
  // Comments typed in the dashboard can repeat, so only one in the shape of our key names a refund.
  const key = /^momogate_[0-9a-f]{32}$/.exec(text(data, 'comment', 'comments') ?? '')?.[0];
  const subject = {
    about: refs({ key, refund: id }),
    operation: 'refund' as const,
    ...(parent && { parent }),
    providerStatus: text(data, 'status'),
    providerReference: id,
    unlisted: unlistedStatus(REFUNDS, data),
  };
  const kind = statusIn(REFUNDS, data) ?? 'unknown';
  const amount = moneyAt(data, 'amount_refunded', currency) ?? moneyAt(data, 'AmountRefunded', currency);
  if (kind === 'succeeded') return { ...subject, kind, amount: amount ?? 'not_reported' };
  if (kind === 'failed') return { ...subject, kind, amount, failure: failureOf('refund', undefined) };
  return kind === 'pending' ? { ...subject, kind, amount } : { ...subject, kind };
}

export function chargebackNews(data: Json, currency: string): Observation[] {
  const subject = { about: [], providerStatus: text(data, 'status'), id: required(data, 'id') };
  const kind = statusIn(CHARGEBACKS, data) ?? 'open';
  const flag: Observation = {
    ...subject,
    kind: 'dispute',
    open: kind === 'open',
    unlisted: unlistedStatus(CHARGEBACKS, data),
  };
  if (kind === 'open') return [flag];
  return [flag, { ...subject, kind, amount: moneyAt(data, 'amount', text(data, 'currency') ?? currency) ?? 'all' }];
}

/** Few errors have a code, and Flutterwave publishes no list of them. */
const errorCode = ({ json }: HttpReply) => text(json, 'code', 'data.code');

export const unanswered = (reply: HttpReply): Error =>
  withUnlisted(noVerdict(reply, 'message'), reply, errorCode(reply));

/** Reads an error in reply to a step. It throws unless the request certainly did nothing, which a 503 does not show. */
export function refusalIn(reply: HttpReply, operation: TransferType): Refusal {
  const message = text(reply.json, 'message');
  const fromFlutterwave = text(reply.json, 'status') === 'error';
  if (fromFlutterwave && reply.status === 429) {
    return { refused: failure('provider_unavailable', { message }), passing: true };
  }
  // Flutterwave also uses 400 for faults of its own, after which the request may have gone through.
  if (!fromFlutterwave || ![400, 401, 403, 404, 422].includes(reply.status) || IN_DOUBT.test(message ?? '')) {
    throw unanswered(reply);
  }
  if (reply.status === 401 || reply.status === 403) return { refused: failure('configuration_error', { message }) };
  const refused = failureOf(operation, message, operation === 'refund' ? 'not_refundable' : 'invalid_request');
  return { refused: { ...refused, providerCode: errorCode(reply)?.slice(0, 100) ?? null }, unlisted: errorCode(reply) };
}
