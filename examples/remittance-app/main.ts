import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { Router, type RouterContext } from '@koa/router';
import Koa from 'koa';
import { koaBody } from 'koa-body';
import { verifyWebhook, WebhookError } from 'momogate/client';
import rawBody from 'raw-body';
import { z } from 'zod';
import { balances, book, progressOf, store, unanswered } from './books.js';
import { orderSchema, quoteFor, type Remittance } from './order.js';
import { actOn, objectionTo, remit } from './remit.js';
import { settings } from './settings.js';
import { statusOf } from './status.js';

const tryToRemit = (remittance: Remittance) =>
  remit(remittance).catch((error) => console.error(`${remittance.id} will be tried again. ${String(error)}`));

async function show(ctx: RouterContext, id: string): Promise<void> {
  const progress = (await progressOf(id)) ?? ctx.throw(404);
  const { quote, collection, payout, declined, trouble } = progress;
  const reason = trouble ?? declined ?? (collection?.failure ?? payout?.failure)?.code;
  const pay_url = collection?.next_action?.url;
  ctx.body = { id, status: statusOf(progress), reason, quote, pay_url, books: await balances(id) };
}

const router = new Router();

// The caller chooses the id, so that a second press of the button is the same order.
router.post('/remittances', koaBody(), async (ctx) => {
  const { data: request, error } = orderSchema.safeParse(ctx.request.body);
  if (error) return ctx.throw(422, z.prettifyError(error));
  const remittance = { id: request.id, request, quote: quoteFor(request) };
  const objection = await objectionTo(remittance);
  const isNew = !objection && (await store(remittance)).affectedRows;
  // A repeated order fails the dry run, because its reference is in use. So the objection counts only for a new order.
  const stored = (await progressOf(request.id)) ?? ctx.throw(422, `${objection}`);
  if (!isDeepStrictEqual(stored.request, request)) return ctx.throw(409, 'That id belongs to another order.');
  if (isNew) await tryToRemit(stored);
  await show(ctx, request.id);
});

router.get('/remittances/:id', (ctx) => show(ctx, ctx.params.id ?? ''));

router.get('/books', async (ctx) => {
  ctx.body = await balances();
});

router.post('/hooks', async (ctx) => {
  try {
    const event = verifyWebhook(
      await rawBody(ctx.req, { limit: '1mb' }),
      ctx.headers,
      settings.MOMOGATE_WEBHOOK_SECRET,
    );
    await book(event);
    await actOn(event);
  } catch (error) {
    if (error instanceof WebhookError) ctx.throw(401, error.message);
    throw error;
  }
  // Answer only after all the work is done. Until the gateway gets this answer, it keeps sending the event.
  ctx.status = 204;
});

await once(new Koa().use(router.routes()).listen(settings.PORT, '127.0.0.1'), 'listening');
console.log(`The remittance app is at http://127.0.0.1:${settings.PORT}`);

// Repeats the calls for orders that a crash or an outage may have stopped from reaching the gateway.
for (;;) {
  for (const remittance of await unanswered()) await tryToRemit(remittance);
  await sleep(2000);
}
