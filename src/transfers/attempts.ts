/** A stored transfer as an adapter sees it: the request and the attempt, and nothing of the status. */
import type { Account } from '../accounts/account.js';
import type { Attempt, Field, Operation, TransferRequest } from '../adapter/contract.js';
import { takes } from '../adapter/reach.js';
import { attemptSeed } from '../domain/ids.js';
import { fromMinor } from '../domain/money.js';
import type { OperationName } from '../domain/observation.js';
import { readPhone } from '../domain/phone.js';
import { invalidField, Problem } from '../domain/problem.js';
import type { Resend } from '../domain/request.js';
import { NAME_CHECK } from '../domain/sending/name-check.js';
import { isAction, type Placement, type StoredAttempt } from '../domain/transfer/attempt.js';
import { attemptAt, type Transfer } from '../domain/transfer/transfer.js';
import type { Setup } from '../runtime/setup.js';

/** A transfer and, if it is a refund, the collection that it refunds. */
export type Subject = { transfer: Transfer; collection?: Transfer | undefined };

function requestOf({ urls, accounts }: Setup, account: string, transfer: Transfer, amount: bigint): TransferRequest {
  const { metadata: _metadata, verify_name: _verify, provider_fields: fields, ...details } = transfer.details;
  const isDeclared = ([name]: [string, string]) =>
    Object.hasOwn(accounts.get(account)?.provider.operations[transfer.type]?.providerFields ?? {}, name);
  return {
    ...details,
    provider_fields: fields && Object.fromEntries(Object.entries(fields).filter(isDeclared)),
    type: transfer.type,
    amount: fromMinor(amount, transfer.currency),
    phone: transfer.phone === null ? undefined : readPhone(transfer.phone),
    reference: transfer.reference ?? undefined,
    return_url: details.return_url ?? `${urls.publicUrl}/return`,
    expiresAt: new Date(transfer.expiresAt),
  };
}

export function viewAttempt(setup: Setup, { transfer, collection }: Subject, index: number, askedAt?: number): Attempt {
  const attempt = attemptAt(transfer, index);
  const parent = isAction(attempt)
    ? asParent(setup, { transfer, collection })
    : collection && asParent(setup, { transfer: collection });
  return {
    key: attempt.key,
    request: requestOf(setup, attempt.account, transfer, BigInt(attempt.amount ?? transfer.amount)),
    startedAt: new Date(attempt.sends.firstAt ?? transfer.createdAt),
    saved: attempt.saved,
    refs: attempt.refs,
    receipt: transfer.receipt ?? undefined,
    parent,
    callbackUrl: setup.urls.forAttempt({ transferId: transfer.id, attempt: index, askedAt }),
  };
}

function asParent(setup: Setup, subject: Subject): Attempt {
  const { facts, amount, currency, main } = subject.transfer;
  const view = viewAttempt(setup, subject, main);
  return { ...view, request: { ...view.request, amount: fromMinor(BigInt(facts.moved ?? amount), currency) } };
}

type Plannable = Exclude<OperationName, 'incoming'>;

function checkFields(account: Account, operation: Operation, request: TransferRequest): void {
  const { needs = [], currencies, providerFields = {} } = operation;
  const { type, amount } = request;
  if (currencies && !currencies.includes(amount.currency)) {
    throw invalidField('currency', `a ${type} through ${account.id} must be in ${currencies.join(', ')}.`);
  }
  const given = (field: Field) =>
    request[field] ?? (field === 'phone' ? (request.bank ?? request.merchant) : undefined);
  const lacking = Object.keys(providerFields).find(
    (name) => providerFields[name]?.required && !request.provider_fields?.[name],
  );
  const missing = needs.find((field) => given(field) === undefined) ?? (lacking && `provider_fields.${lacking}`);
  if (missing) throw invalidField(missing, `is required for a ${type} through ${account.id}.`);
  // Ignoring either of these would move money in a way that the app did not ask for.
  if (request.payment_token && !takes(operation, 'payment_token'))
    throw invalidField('payment_token', `${account.id} takes none. Leave it out.`);
  if (!/^https?:/i.test(request.return_url) && !request.payment_token && takes(operation, 'return_url'))
    throw invalidField('return_url', `must be an https:// link for a page of ${account.id}.`);
  if (request.capture === 'manual' && !takes(operation, 'capture'))
    throw invalidField('capture', `${account.id} cannot hold money for later capture.`);
}

/** Has the account's adapter plan an operation. Throws a `Problem` if the adapter cannot carry it out. */
export function plan(
  setup: Setup,
  account: Account,
  name: Plannable,
  subject: Subject,
  amount = subject.transfer.amount,
): Placement {
  const { transfer, collection } = subject;
  const operation = account.provider.operations[name];
  if (!operation) throw new Problem('not_supported', `Account ${account.id} offers no ${name}. See GET /v1/providers.`);
  const request = requestOf(setup, account.id, transfer, amount);
  if (name === 'collection' || name === 'payout') checkFields(account, operation, request);
  const actsOn = name === 'capture' || name === 'cancel' ? subject : collection && { transfer: collection };
  const ordinal = transfer.attempts.filter(
    (attempt) => attempt.operation === name && attempt.account === account.id,
  ).length;
  const planned = operation.plan(request, {
    seed: attemptSeed(setup.keyNamespace, transfer.id, name, ordinal),
    parent: actsOn && asParent(setup, actsOn),
  });
  if ('unfit' in planned) throw invalidField(planned.field, planned.unfit);
  return { account: account.id, ...planned };
}

export function operationOf(provider: Account['provider'], name: OperationName): Partial<Operation> | undefined {
  return provider.operations[name];
}

/** How each of the attempt's steps may be resent. */
export function guardsOf({ accounts }: Setup, { account, operation }: StoredAttempt): Record<string, Resend> {
  const provider = accounts.get(account)?.provider;
  const { steps = {} } = (provider && operationOf(provider, operation)) ?? {};
  return {
    ...Object.fromEntries(Object.entries(steps).map(([name, { resend }]) => [name, resend])),
    [NAME_CHECK]: 'harmless',
  };
}
