/** How the simulated Stripe refuses a request, and how it replays a reply for a repeated idempotency key. */
import { createHash } from 'node:crypto';
import { answer, type Exchange, type World, wireJson } from '../../src/simulator/index.js';

export const DAY_SECONDS = 86_400;
export const nowSeconds = () => Math.floor(Date.now() / 1000);

export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string | undefined,
    message: string,
    readonly type = 'invalid_request_error',
  ) {
    super(message);
  }
}

export function refuse(ctx: Exchange, { status, type, code, message }: ApiError): void {
  answer(ctx, status, { error: { type, code, message } });
}

export function demand(condition: unknown, code: string | undefined, message: string): asserts condition {
  if (!condition) throw new ApiError(400, code, message);
}

/** The reply to each key, for 24 hours. It is kept on the payment, so that it outlives a restart. */
export class StoredReplies {
  private byKey: Map<string, string | undefined> | undefined;

  constructor(private readonly world: World) {}

  replay(ctx: Exchange): boolean {
    this.byKey ??= new Map(this.world.payments.flatMap(({ data }) => Object.entries(data)));
    const stored = JSON.parse(this.byKey.get(`reply:${ctx.get('idempotency-key')}`) ?? 'null');
    if (!stored || nowSeconds() - stored.at > DAY_SECONDS) return false;
    if (stored.request !== this.fingerprint(ctx)) {
      throw new ApiError(400, undefined, 'This key was used with other parameters.', 'idempotency_error');
    }
    ctx.set('idempotent-replayed', 'true');
    answer(ctx, stored.status, JSON.parse(stored.body));
    return true;
  }

  store(ctx: Exchange): void {
    const key = ctx.get('idempotency-key');
    if (!key || !ctx.state.payment) return;
    const stored = { at: nowSeconds(), request: this.fingerprint(ctx), status: ctx.status, body: wireJson(ctx.body) };
    ctx.state.payment.data[`reply:${key}`] = JSON.stringify(stored);
    this.byKey?.set(`reply:${key}`, ctx.state.payment.data[`reply:${key}`]);
  }

  private fingerprint(ctx: Exchange): string {
    return createHash('sha256').update(ctx.path).update(ctx.state.raw).digest('base64');
  }
}
