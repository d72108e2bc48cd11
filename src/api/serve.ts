import type { Router, RouterContext } from '@koa/router';
import type { z } from 'zod';
import type { Gateway } from '../runtime/gateway.js';
import { type ApiState, authenticate } from './authentication.js';
import type { Endpoint } from './contract/endpoint.js';

export type Call = RouterContext<ApiState>;

/** Serves an endpoint to callers with a key. The handler is given the endpoint, for the schemas of its input. */
export type Serve = <Served extends Endpoint>(
  endpoint: Served,
  handle: (ctx: Call, endpoint: Served) => Promise<z.output<Served['reply']>>,
) => void;

export function serveOn(router: Router, gateway: Gateway): Serve {
  const withKey = authenticate(gateway);
  return (endpoint, handle) =>
    router[endpoint.method]<ApiState>(endpoint.path.replace('{id}', ':id'), withKey, async (ctx) => {
      ctx.body = await handle(ctx, endpoint);
    });
}

/** The path in `public_url`, with no slash at its end. */
export const publicPath = ({ setup }: Gateway): string => new URL(setup.urls.publicUrl).pathname.replace(/\/$/, '');
