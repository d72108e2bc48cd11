/** The sandbox's own small app. It books events as any app should, and serves the `trigger` and `simulate` commands. */
import { text } from 'node:stream/consumers';
import { Router } from '@koa/router';
import Koa from 'koa';
import { Webhook } from 'standardwebhooks';
import { sameSecret } from '../adapter/signatures.js';
import { Problem } from '../domain/problem.js';
import type { TransferView } from '../domain/transfer/view.js';
import type { SandboxPlayground } from './playground.js';
import type { Identity, Records } from './state.js';

type Event = { id: string; type: string; delta: string; data: TransferView };

export type Say = (transferId: string | undefined, who: string, line: string) => void;

function book(books: Records['books'], { id, type, delta, data }: Event): string {
  const entries = books.get(data.id) ?? new Map<string, string>();
  if (entries.has(id)) return `${type} again: this event is already booked`;
  if (!/[1-9]/.test(delta)) return `${type}${data.next_action ? `: ${Object.values(data.next_action).join(' ')}` : ''}`;
  books.set(data.id, entries.set(id, delta));
  const credits = [...entries.values()].filter((one) => !one.startsWith('-')).length;
  return `${type}: booked ${data.currency} ${delta} (${credits} credit${credits === 1 ? '' : 's'} in all for this ${data.type})`;
}

export function receivingApp(identity: Identity, records: Records, playground: SandboxPlayground, say: Say): Koa {
  const router = new Router();
  router.post('/hooks', async (ctx) => {
    const body = await text(ctx.req);
    try {
      const event = new Webhook(identity.webhookSecret).verify(body, ctx.headers as Record<string, string>) as Event;
      say(event.data.id, 'app', book(records.books, event));
      ctx.status = 204;
    } catch {
      ctx.status = 401;
    }
  });

  router.use(['/plays', '/accounts'], async (ctx, next) => {
    if (!sameSecret(ctx.get('authorization'), `Bearer ${identity.apiKey}`)) ctx.throw(401);
    try {
      await next();
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      ctx.body = { detail: error.message };
      ctx.status = 422;
    }
  });
  router.post('/plays', async (ctx) => {
    const { provider, flow, scenario } = Object.fromEntries(ctx.URL.searchParams);
    ctx.body = { id: await playground.play(provider, flow, scenario) };
  });
  router.post('/accounts', async (ctx) => {
    const { provider = '', what, off, currency, amount } = Object.fromEntries(ctx.URL.searchParams);
    const { accounts } = playground;
    if (what === 'balance') accounts.setBalance(provider, currency, amount);
    else if (what) await accounts.setCondition(provider, what, !off, currency);
    else if (provider) accounts.named(provider);
    ctx.body = accounts.states().filter(({ account }) => !provider || account === provider);
  });
  router.get('/plays/:id', async (ctx) => {
    ctx.body = await playground.standing(ctx.params.id ?? '');
  });

  const app = new Koa();
  app.use(router.routes());
  return app;
}
