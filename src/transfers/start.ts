import type { AppConfig } from '../config/schema.js';
import { fund } from '../domain/funding/follow-funding.js';
import { startedId } from '../domain/ids.js';
import { money } from '../domain/money.js';
import { readPhone } from '../domain/phone.js';
import { Problem } from '../domain/problem.js';
import type { Draft } from '../domain/transfer/draft.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import { firstSendOf } from '../domain/work/jobs.js';
import type { Gateway } from '../runtime/gateway.js';
import type { Needs } from '../store/load.js';
import { addTransfer, fingerprintOf, replayOf, type Started } from './admission.js';
import { capOn, checkDailyCap, withDailyUsage } from './caps.js';
import { dispatch, type Order, outcomeOf } from './dispatch.js';
import { checkFundable } from './funding.js';
import { type Planned, planStart } from './planning.js';
import { verifiesName } from './request-rules.js';
import type { StartRequest } from './requests.js';

export type StartOptions = { app: AppConfig; idempotencyKey: string; later: boolean };

/**
 * The request in the form that is fingerprinted. `"1500"` equals `"1500.00"`, and a default that is spelt out changes
 * nothing. Fingerprints are stored for good, so a field that is added later must be left out while it has its default.
 */
function contentOf({ setup }: Gateway, request: StartRequest): object {
  const { amount, currency, phone, capture, expires_at, metadata = {}, verify_name, provider_fields = {} } = request;
  const country = request.country ?? setup.accounts.get(request.provider ?? '')?.country;
  return {
    ...request,
    amount: money(amount, currency).amount,
    phone: phone && (readPhone(phone, country)?.e164 ?? phone),
    capture: capture ?? 'automatic',
    refund_on_failure: request.refund_on_failure || undefined,
    expires_at: expires_at && Date.parse(expires_at),
    metadata,
    verify_name: verify_name === verifiesName({ ...request, verify_name: undefined }) ? undefined : verify_name,
    provider_fields: Object.keys(provider_fields).length > 0 ? provider_fields : undefined,
  };
}

export const usageOf = (app: AppConfig, { type, currency }: StartRequest) => ({ appId: app.id, type, currency });

/** What `admit` needs to have been loaded. */
export const needsOf = (app: AppConfig, request: StartRequest, { transfer }: Planned): Needs => ({
  ids: request.funded_by ? [transfer.id, request.funded_by] : [transfer.id],
  namesakesOf: transfer,
  usageOf: capOn(app, transfer, 'per_day') === undefined ? undefined : usageOf(app, request),
});

/** Adds a planned transfer to the draft, unless its reference or its funds are in use, or it would pass the daily cap. */
export function admit(
  { setup }: Gateway,
  draft: Draft,
  app: AppConfig,
  planned: Planned,
  fingerprint: string | null,
): Transfer {
  const created = addTransfer(draft, { ...planned.transfer, fingerprint }, planned.placement, planned.choice);
  checkFundable(setup, draft, created);
  fund(draft, created);
  const dailyCap = capOn(app, created, 'per_day');
  if (dailyCap !== undefined) checkDailyCap(draft, created, dailyCap);
  return created;
}

/** Starts a collection or payout, once per idempotency key. */
export async function startTransfer(gateway: Gateway, request: StartRequest, options: StartOptions): Promise<Started> {
  const { app, idempotencyKey, later } = options;
  const id = startedId(app.id, idempotencyKey);
  const fingerprint = fingerprintOf(contentOf(gateway, request));
  // A retry gets its transfer even if the same request would be refused today, so the refusal has to wait.
  const planned = await planStart(gateway, request, { app, id, mayCallProviders: true }).catch((error: unknown) => {
    if (error instanceof Problem) return error;
    throw error;
  });

  const order: Order = {
    outlets: planned instanceof Problem ? [] : planned.outlets,
    purpose: firstSendOf(request),
    needs: planned instanceof Problem ? { ids: [id] } : needsOf(app, request, planned),
    later,
    prepare(draft) {
      const existing = replayOf(draft, id, fingerprint);
      if (existing) return { transfer: existing };
      if (planned instanceof Problem) throw planned;
      const created = admit(gateway, draft, app, planned, fingerprint);
      return { transfer: created, attempt: created.main, isNew: true };
    },
  };
  const dispatched = await withDailyUsage(gateway, usageOf(app, request), () => dispatch(gateway, order));
  return { transfer: await outcomeOf(gateway, dispatched), replayed: !dispatched.isNew };
}
