import type { Middleware } from 'koa';
import { RateLimiterMemory } from 'rate-limiter-flexible';
import type { AppConfig } from '../config/schema.js';
import { Problem } from '../domain/problem.js';
import type { Gateway } from '../runtime/gateway.js';

export type ApiState = { app: AppConfig; readOnly: boolean; requestId: string; transferId?: string };

/** Finds the app that has the API key, and enforces its rate limit. */
export function authenticate(gateway: Gateway): Middleware<ApiState> {
  const limiters = new WeakMap<AppConfig, RateLimiterMemory>();
  return async (ctx, next) => {
    const [, key] = /^Bearer +(\S+)$/i.exec(ctx.get('authorization')) ?? [];
    const caller = key === undefined ? undefined : gateway.setup.callerWith(key);
    if (!caller)
      throw new Problem('unauthorized', 'Send "Authorization: Bearer <api key>" with a key from gateway.yaml.');
    const { app, readOnly } = caller;
    ctx.state.app = app;
    ctx.state.readOnly = readOnly;
    if (readOnly && ctx.method !== 'GET' && ctx.method !== 'HEAD')
      throw new Problem('read_only_key', 'Use a key that is not read_only.');
    const limiter = limiters.get(app) ?? new RateLimiterMemory({ points: app.requests_per_second, duration: 1 });
    limiters.set(app, limiter);
    await limiter.consume(app.id).catch(() => {
      throw new Problem(
        'rate_limited',
        `This app may make ${app.requests_per_second} requests a second. Wait, and send it again.`,
      );
    });
    await next();
  };
}
