/** The simulated pawaPay's wallet statements. */
import { randomUUID } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import type { Router } from '@koa/router';
import { answer, type ExchangeState, movementsIn, toMajor, type World } from '../../src/simulator/index.js';

type Order = { country: string; currency: string; from: number; to: number; compressed: boolean; polls: number };

const LONGEST_MS = 31 * 86_400_000;
const HEADER = 'Creation Date,MSISDN,Transaction ID,Amount,Currency,Country,MNO,Type';

function fileOf(world: World, { country, currency, from, to }: Order): string {
  const rows = movementsIn(world).flatMap(({ payment, at, isReturn }) => {
    const { phone, data } = payment.parent ?? payment;
    if (isReturn || at < from || at > to || payment.currency !== currency || !data.provider?.endsWith(country))
      return [];
    const type = payment.data.noun?.toUpperCase();
    const sum = [toMajor(payment.amount, 2), currency];
    return [new Date(at).toISOString(), phone, payment.id, ...sum, country, data.provider, type].join(',');
  });
  return `${[HEADER, ...rows].join('\n')}\n`;
}

export function serveStatements(router: Router<ExchangeState>, world: World): void {
  const orders = new Map<string, Order>();
  router.post('/v2/statements', (ctx) => {
    const { wallet, startDate, endDate, callbackUrl, compressed } = ctx.state.json;
    const [from, to] = [Date.parse(`${startDate}Z`), Date.parse(`${endDate}Z`)];
    if (!wallet?.country || !wallet.currency || !callbackUrl || !(to > from && to - from <= LONGEST_MS)) {
      return answer(ctx, 400, { status: 'REJECTED', failureReason: { failureCode: 'INVALID_PARAMETER' } });
    }
    const statementId = randomUUID();
    orders.set(statementId, { ...wallet, from, to, compressed, polls: 0 });
    answer(ctx, 200, { statementId, status: 'ACCEPTED', created: new Date().toISOString() });
  });
  router.get('/v2/statements/:id', (ctx) => {
    const statementId = ctx.params.id ?? '';
    const order = orders.get(statementId);
    if (!order) return answer(ctx, 200, { status: 'NOT_FOUND' });
    // Only a statement with rows in it takes time to make.
    const isReady = order.polls++ > 0 || fileOf(world, order).trim() === HEADER;
    const downloadUrl = `${world.url}/storage/${statementId}`;
    const data = { statementId, ...(isReady ? { status: 'COMPLETED', downloadUrl } : { status: 'PROCESSING' }) };
    answer(ctx, 200, { status: 'FOUND', data });
  });
  router.get('/storage/:id', (ctx) => {
    const order = orders.get(ctx.params.id ?? '');
    if (!order) return answer(ctx, 404);
    answer(ctx, 200, order.compressed ? gzipSync(fileOf(world, order)) : fileOf(world, order));
  });
}
