/** Checks a start request, and plans it at each account that can carry it. It stores nothing. */
import type { Account } from '../accounts/account.js';
import { takes } from '../adapter/reach.js';
import type { AppConfig } from '../config/schema.js';
import { invalidField, orProblem, Problem } from '../domain/problem.js';
import { DAY, HOUR } from '../domain/time.js';
import type { Placement } from '../domain/transfer/attempt.js';
import { newTransfer, type Transfer, walletId } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import type { Setup } from '../runtime/setup.js';
import { plan } from './attempts.js';
import { checkTransferCap } from './caps.js';
import { fundingOf } from './funding.js';
import type { Outlet } from './outlets.js';
import { rank } from './ranking.js';
import { bankAt, type Counterparty, canLookUp, reachRefusal } from './reach.js';
import { checkCombination, verifiesName } from './request-rules.js';
import { requestedMinor, type StartRequest } from './requests.js';
import { type Destination, destinationOf } from './routing.js';

type PlanOptions = {
  app: AppConfig;
  /** The id that the transfer will have. */
  id: string;
  /** Lets a provider be called about this one request, to predict its network. Otherwise the prefix decides. */
  mayCallProviders: boolean;
};

/** `outlets` are in order of preference, and `choice` says why, where a route had several accounts. */
export type Planned = {
  transfer: Transfer;
  placement: Placement;
  outlets: Outlet[];
  other: Counterparty;
  choice?: string | undefined;
};

type Option = { account: Account; placement: Placement };

const LONGEST_WAIT = 30 * DAY;

function deadlineOf({ type, expires_at }: StartRequest, now: number): number {
  const deadline = expires_at ? Date.parse(expires_at) : now + (type === 'collection' ? HOUR : DAY);
  if (deadline <= now || deadline > now + LONGEST_WAIT)
    throw invalidField('expires_at', 'must be in the next 30 days.');
  return deadline;
}

/** A provider that lists no networks has names of its own for them, so it is given the app's spelling. */
function networkFor({ type, network }: StartRequest, { accounts, other }: Destination): string | undefined {
  const hasOwnNames = ({ provider: { operations } }: Account) => {
    const operation = operations[type];
    return operation !== undefined && !operation.networks && takes(operation, 'network');
  };
  return network && accounts.every(hasOwnNames) ? network : other.network;
}

function transferOf(request: StartRequest, { app, id }: PlanOptions, destination: Destination, now: number): Transfer {
  const { other } = destination;
  const {
    type,
    provider: _provider,
    amount,
    currency,
    phone: _phone,
    reference,
    expires_at: _at,
    funded_by: _collection,
    refund_on_failure: _refund,
    ...details
  } = request;
  return newTransfer(now, {
    id,
    appId: app.id,
    type,
    account: '',
    mode: 'test',
    currency,
    amount: requestedMinor(amount, currency),
    reference: reference ?? null,
    phone: other.phone?.e164 ?? null,
    country: other.country,
    details: { ...details, network: networkFor(request, destination), verify_name: verifiesName(request) || undefined },
    funding: fundingOf(request),
    expiresAt: deadlineOf(request, now),
    attempts: [],
  });
}

/** Each account is given only its own, so a request can carry the fields of all the accounts of its route. */
function checkProviderFields({ type, provider_fields }: StartRequest, accounts: Account[]): void {
  if (!provider_fields) return;
  const declared = accounts.flatMap(({ provider }) => Object.keys(provider.operations[type]?.providerFields ?? {}));
  const unknown = Object.keys(provider_fields).find((name) => !declared.includes(name));
  if (unknown === undefined) return;
  const fix = declared.length > 0 ? `Send only: ${[...new Set(declared)].join(', ')}.` : 'Leave it out.';
  throw invalidField(
    `provider_fields.${unknown}`,
    `is not a field of ${accounts.map(({ id }) => id).join(' or ')}. ${fix}`,
  );
}

const bankNameAt = (account: Account, other: Counterparty) => bankAt(account, other)?.name.toLowerCase();

function place(setup: Setup, account: Account, transfer: Transfer, other: Counterparty, first?: Option): Placement {
  const refusal = reachRefusal(account, other);
  if (refusal) throw refusal;
  // An account can add banks of its own, so two could use one code for different banks.
  if (first && other.bank && bankNameAt(account, other) !== bankNameAt(first.account, other))
    throw invalidField('bank.code', `is another bank at ${account.id} than at ${first.account.id}.`);
  const placement = plan(setup, account, transfer.type, { transfer });
  if (!transfer.details.verify_name || canLookUp(account, other)) return placement;
  const fix = 'Use another account, or send "verify_name": false to pay without the check.';
  throw invalidField('verify_name', `${account.id} cannot look up who holds this wallet or account. ${fix}`);
}

/** An account of the route that cannot carry this transfer is passed over. Throws if that leaves none. */
function optionsFor(setup: Setup, { accounts, other }: Destination, transfer: Transfer) {
  const options: Option[] = [];
  const refusals: { account: Account; problem: Problem }[] = [];
  for (const account of accounts) {
    const placement = orProblem(() => place(setup, account, transfer, other, options[0]));
    if (placement instanceof Problem) refusals.push({ account, problem: placement });
    else options.push({ account, placement });
  }
  // The refusal of an account that does reach the counterparty tells the app more, so it is preferred.
  if (options.length === 0)
    throw (refusals.find(({ account }) => !reachRefusal(account, other)) ?? refusals[0])?.problem;
  return { options, unable: refusals.map(({ account, problem }) => `Passed over ${account.id}: ${problem.message}`) };
}

/** Throws any `Problem` that a start would give, except those that depend on other transfers. */
export async function planStart(gateway: Gateway, request: StartRequest, options: PlanOptions): Promise<Planned> {
  const { app, id, mayCallProviders } = options;
  checkCombination(request);
  const destination = await destinationOf(gateway, app, request, mayCallProviders);
  const { accounts, other } = destination;
  const transfer = transferOf(request, options, destination, gateway.clock());
  checkTransferCap(app, transfer);
  checkProviderFields(request, accounts);
  const { options: able, unable } = optionsFor(gateway.setup, destination, transfer);
  const seed = request.type === 'payout' ? `${app.id} ${request.reference}` : id;
  const { ranked, reason, passedOver } = await rank(gateway, destination, able, seed);
  const [{ account, placement }] = ranked as [Option, ...Option[]];
  const placements = ranked.length > 1 ? ranked.map((option) => option.placement) : undefined;
  return {
    transfer: { ...transfer, account: account.id, mode: account.config.mode, placements },
    placement,
    outlets: ranked.map((option) => ({
      account: option.account,
      wallet: walletId(request.currency, option.placement.wallet),
    })),
    other,
    choice:
      accounts.length > 1
        ? [`The route chose ${account.id}: ${reason}.`, ...passedOver, ...unable].join(' ')
        : undefined,
  };
}
