import type { Router, RouterContext } from '@koa/router';
import rawBody from 'raw-body';
import type { RawCall } from '../adapter/contract.js';
import { addresseeOf, receive } from '../callbacks/receive.js';
import type { Addresses } from '../config/values.js';
import type { Gateway } from '../runtime/gateway.js';

const CALLBACK_BODY_LIMIT = 256 * 1024;

/** Some proxies write the port too: `192.0.2.10:51008` or `[2001:db8::1]:51008`. */
const withoutPort = (hop: string) => hop.replace(/^\[(.+)\](?::\d+)?$|^([\d.]+):\d+$/, '$1$2');

/** The nearest address that is not one of our own proxies. Any address before it in the header could be forged. */
export function sourceAddress(ctx: Pick<RouterContext, 'socket' | 'get'>, proxies: Addresses | undefined): string {
  const peer = ctx.socket.remoteAddress ?? '';
  if (!proxies) return peer;
  const hops = [...ctx.get('x-forwarded-for').split(','), peer].map((hop) => withoutPort(hop.trim())).filter(Boolean);
  return hops.findLast((hop) => !proxies.has(hop)) ?? hops[0] ?? peer;
}

export function callbackRoutes(router: Router, gateway: Gateway): void {
  async function handle(ctx: RouterContext): Promise<void> {
    const { account: accountId, token, suffix = '' } = ctx.params;
    const addressee = addresseeOf(gateway, { accountId, token });
    const { config, urls } = gateway.setup;
    const call: RawCall = {
      method: ctx.method,
      url: new URL(urls.publicUrl + ctx.path + ctx.search),
      suffix,
      headers: ctx.headers as RawCall['headers'],
      // The exact bytes, since that is what was signed.
      body: await rawBody(ctx.req, { limit: CALLBACK_BODY_LIMIT, length: ctx.request.length }),
    };
    const acknowledgement = await receive(gateway, addressee, call, sourceAddress(ctx, config.trusted_proxies));
    ctx.body = acknowledgement ?? '';
    // Koa takes any text that starts with a tag for a web page.
    if (ctx.type === 'text/html') ctx.type = 'text/xml';
  }
  router.register(['/callbacks/:account{/:suffix}', '/cb/:token{/:suffix}'], ['POST', 'PUT', 'GET'], handle);
}
