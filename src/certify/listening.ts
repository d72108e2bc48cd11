import Koa from 'koa';
import rawBody from 'raw-body';
import type { RawCall } from '../adapter/contract.js';
import { sourceAddress } from '../api/callback-routes.js';
import { type Listener, listen } from '../service/listener.js';
import type { Inbox } from './inbox.js';

const BODY_LIMIT = 256 * 1024;
const CALLBACK_PATH = /(\/(?:callbacks|cb)\/([^/]+)(?:\/([^/]*))?)$/;

/**
 * Listens for the trial payments' callbacks. Any other call gets 503, so that its sender tries again when the gateway
 * is running.
 */
export function listenForCallbacks(inbox: Inbox, address: { host: string; port: number }): Promise<Listener> {
  const app = new Koa();
  app.silent = true;
  app.use(async (ctx) => {
    if (ctx.path.endsWith('/return')) return void (ctx.body = 'Go back to the terminal.');
    ctx.status = 503;
    const { account, setup } = inbox;
    const [, path, name, suffix = ''] = CALLBACK_PATH.exec(ctx.path) ?? [];
    if (!name) return;
    const own = setup.urls.attemptNamedBy(name);
    const secretUrl = own !== undefined || setup.accountNamedBy(name) === account;
    const signedUrl = name === account.id && account.provider.callbacks === 'signed';
    if (!secretUrl && !signedUrl) return;

    const call: RawCall = {
      method: ctx.method,
      url: new URL(setup.urls.publicUrl + path + ctx.search),
      suffix,
      headers: ctx.headers as RawCall['headers'],
      body: await rawBody(ctx.req, { limit: BODY_LIMIT, length: ctx.request.length }),
    };
    const source = sourceAddress(ctx, setup.config.trusted_proxies);
    const judge = async (addressed: RawCall) => {
      if (account.config.allowed_sources?.has(source) === false) return 'wrong_source';
      const proof = await account.provider.verify(addressed);
      return proof === 'unsigned' && !secretUrl ? 'forged' : proof;
    };
    if (!(await inbox.take({ call, own, judge }))) return;
    ctx.status = 200;
    ctx.body = account.provider.acknowledge?.(call, true) ?? '';
  });
  return listen(app, address);
}
