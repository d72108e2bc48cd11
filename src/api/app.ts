import { randomUUID } from 'node:crypto';
import { Router } from '@koa/router';
import Koa, { type Middleware } from 'koa';
import { asLiveRequest } from '../batches/give-way.js';
import type { Gateway } from '../runtime/gateway.js';
import type { ApiState } from './authentication.js';
import { batchRoutes } from './batch-routes.js';
import { callbackRoutes } from './callback-routes.js';
import { problems } from './errors.js';
import { openRoutes } from './open-routes.js';
import { providerRoutes } from './provider-routes.js';
import { publicPath, serveOn } from './serve.js';
import { transferRoutes } from './transfer-routes.js';

/** Logs the route and not the URL, which can hold a phone number or a secret. `receive` logs the callbacks. */
const logRequests =
  ({ log }: Gateway): Middleware =>
  async (ctx, next) => {
    const began = performance.now();
    const offered = ctx.get('x-request-id');
    const requestId = /^[\w.-]{8,64}$/.test(offered) ? offered : randomUUID();
    ctx.state.requestId = requestId;
    ctx.set('X-Request-Id', requestId);
    await next();
    const { app, transferId } = ctx.state as Partial<ApiState>;
    if (!app) return;
    const request = {
      method: ctx.method,
      route: ctx.routerPath,
      status: ctx.status,
      ms: Math.round(performance.now() - began),
    };
    log.info({ request_id: requestId, app: app.id, transfer_id: transferId, ...request }, 'request');
  };

/** Serves `public_url`'s own path too, for a proxy that passes it on. */
const underPublicPath = (gateway: Gateway): Middleware => {
  const prefix = publicPath(gateway);
  return (ctx, next) => {
    if (prefix && ctx.path.startsWith(`${prefix}/`)) ctx.path = ctx.path.slice(prefix.length);
    return next();
  };
};

const aheadOfBatches: Middleware = (ctx, next) => (ctx.path.startsWith('/v1/batches') ? next() : asLiveRequest(next));

export function publicRouter(gateway: Gateway, isDraining: () => boolean): Router {
  const router = new Router({ sensitive: true });
  const serve = serveOn(router, gateway);
  callbackRoutes(router, gateway);
  transferRoutes(serve, gateway);
  batchRoutes(serve, gateway);
  providerRoutes(serve, gateway);
  openRoutes(router, gateway, isDraining);
  return router;
}

/** The public listener: the API, callbacks and health checks. */
export function publicApp(gateway: Gateway, isDraining: () => boolean): Koa {
  const router = publicRouter(gateway, isDraining);
  const app = new Koa();
  // What reaches here is a client that hung up.
  app.on('error', (error) => gateway.log.debug({ err: error }, 'connection lost'));
  app.use(logRequests(gateway)).use(problems(gateway)).use(underPublicPath(gateway)).use(aheadOfBatches);
  app.use(router.allowedMethods()).use(router.routes());
  return app;
}
