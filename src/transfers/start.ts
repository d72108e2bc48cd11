import type { AppConfig } from '../config/schema.js';
import { fund } from '../domain/funding/follow-funding.js';
import { startedId } from '../domain/ids.js';
import { money } from '../domain/money.js';
import { readPhone } from '../domain/phone.js';
import { invalidField, orProblem, Problem } from '../domain/problem.js';
import { DAY, HOUR } from '../domain/time.js';
import { type Placement } from '../domain/transfer/attempt.js';
import { newTransfer, type Transfer, walletId } from '../domain/transfer/transfer.js';
import { firstSendOf } from '../domain/work/jobs.js';
import type { Gateway } from '../runtime/gateway.js';
import { addTransfer, fingerprintOf, replayOf, type Started } from './admission.js';
import { plan } from './attempts.js';
import { capOn, checkDailyCap, checkTransferCap, withDailyUsage } from './caps.js';
import type { Order } from './dispatch.js';
import { dispatch, outcomeOf } from './dispatch.js';
import { checkFundable, fundingOf } from './funding.js';
import type { Outlet } from './outlets.js';
import { requestedMinor, type StartRequest } from './requests.js';
import { destinationOf } from './routing.js';

export type StartOptions = { app: AppConfig; idempotencyKey: string; later: boolean };

const LONGEST_WAIT = 30 * DAY;

/** Content is compared by value: `"1500"` is `"1500.00"`, and a default spelt out is no change. */
function contentOf({ setup }: Gateway, request: StartRequest): object {
  const { amount, currency, phone, capture, expires_at, metadata = {} } = request;
  const country = request.country ?? setup.accounts.get(request.provider ?? '')?.country;
  return {
    ...request,
    amount: money(amount, currency).amount,
    phone: phone && (readPhone(phone, country)?.e164 ?? phone),
    capture: capture ?? 'automatic',
    refund_on_failure: request.refund_on_failure || undefined,
    expires_at: expires_at && Date.parse(expires_at),
    metadata,
  };
}

function deadlineOf({ type, expires_at }: StartRequest, now: number): number {
  const deadline = expires_at ? Date.parse(expires_at) : now + (type === 'collection' ? HOUR : DAY);
  if (deadline <= now || deadline > now + LONGEST_WAIT)
    throw invalidField('expires_at', 'must be in the next 30 days.');
  return deadline;
}

type Planned = { transfer: Transfer; placement: Placement; outlets: Outlet[] };

function planTransfer(
  gateway: Gateway,
  app: AppConfig,
  id: string,
  fingerprint: string,
  request: StartRequest,
): Planned {
  const { setup } = gateway;
  const {
    type,
    provider: _provider,
    amount,
    currency,
    phone: _phone,
    reference,
    expires_at: _deadline,
    funded_by: _collection,
    refund_on_failure: _refund,
    ...details
  } = request;
  if (type === 'payout' && !reference)
    throw invalidField('reference', 'is required for a payout, so that it is paid once.');
  const minor = requestedMinor(amount, currency);
  const { accounts, phone } = destinationOf(setup, app, request);
  const now = gateway.clock();
  const transfer = newTransfer(now, {
    id,
    appId: app.id,
    type,
    account: '',
    mode: 'test',
    currency,
    amount: minor,
    reference: reference ?? null,
    phone: phone?.e164 ?? null,
    details,
    fingerprint,
    funding: fundingOf(request),
    expiresAt: deadlineOf(request, now),
    attempts: [],
  });
  checkTransferCap(app, transfer);

  // An account of the route that cannot carry this transfer is passed over.
  const refusals: Problem[] = [];
  const able = accounts.flatMap((account) => {
    const placement = orProblem(() => plan(setup, account, type, { transfer }));
    if (!(placement instanceof Problem)) return { account, placement };
    refusals.push(placement);
    return [];
  });
  const [first] = able;
  if (!first) throw refusals[0];
  const placements = able.length > 1 ? able.map(({ placement }) => placement) : undefined;
  return {
    transfer: { ...transfer, account: first.account.id, mode: first.account.config.mode, placements },
    placement: first.placement,
    outlets: able.map(({ account, placement }) => ({ account, wallet: walletId(currency, placement.wallet) })),
  };
}

/** Starts a collection or payout, once per idempotency key. */
export async function startTransfer(gateway: Gateway, request: StartRequest, options: StartOptions): Promise<Started> {
  const { app, idempotencyKey, later } = options;
  const id = startedId(app.id, idempotencyKey);
  const fingerprint = fingerprintOf(contentOf(gateway, request));
  // A retry gets its transfer even if the same request would be refused today, so the refusal has to wait.
  const planned = orProblem(() => planTransfer(gateway, app, id, fingerprint, request));
  const wanted = planned instanceof Problem ? undefined : planned;
  const dailyCap = wanted && capOn(app, wanted.transfer, 'per_day');
  const usage = { appId: app.id, type: request.type, currency: request.currency };

  const order: Order = {
    outlets: wanted?.outlets ?? [],
    purpose: firstSendOf(request),
    needs: {
      ids: request.funded_by ? [id, request.funded_by] : [id],
      namesakesOf: wanted?.transfer,
      usageOf: dailyCap === undefined ? undefined : usage,
    },
    later,
    prepare(draft) {
      const existing = replayOf(draft, id, fingerprint);
      if (existing) return { transfer: existing };
      if (planned instanceof Problem) throw planned;
      const created = addTransfer(draft, planned.transfer, planned.placement);
      checkFundable(gateway.setup, draft, created);
      fund(draft, created);
      if (dailyCap !== undefined) checkDailyCap(draft, created, dailyCap);
      return { transfer: created, attempt: created.main, isNew: true };
    },
  };
  const dispatched = await withDailyUsage(gateway, usage, () => dispatch(gateway, order));
  return { transfer: await outcomeOf(gateway, dispatched), replayed: !dispatched.isNew };
}
