/** The simulated Checkout.com's Financial Actions reports: one for each UTC day, and one for today so far. */
import { type Exchange, type Movement, movementsIn, toMajor, type World } from '../../src/simulator/index.js';
import { actionsOf, refundAction } from './simulator-objects.js';

const DAY = 86_400_000;
const iso = (time: number) => new Date(time).toISOString();

export function listReports(ctx: Exchange) {
  const limit = Number(ctx.query.limit ?? 100);
  const since = Date.parse(String(ctx.query.created_after)) || Date.now() - 30 * DAY;
  const first = Number(ctx.query.pagination_token ?? Math.floor(since / DAY));
  const left = Math.max(0, Math.floor(Date.now() / DAY) - first + 1);
  const data = Array.from({ length: Math.min(left, limit) }, (_, index) => first + index).map((day) => ({
    id: `rpt_${day}`,
    type: 'FinancialActions',
    from: iso(day * DAY),
    to: iso(Math.min((day + 1) * DAY, Date.now() + 1000)),
    files: [{ id: `file_${day}`, filename: `financial-actions_${day}_1.csv`, format: 'CSV' }],
  }));
  const next = left > limit ? { href: `${ctx.URL.origin}/reports?pagination_token=${first + limit}` } : undefined;
  return { count: data.length, limit, data, _links: { next } };
}

function actionOf({ payment, dispute, isReturn }: Movement): [id: string | undefined, breakdown: string] {
  if (isReturn) return [`act_${dispute?.id ?? payment.receipt}`, 'Chargeback (ADJM)'];
  if (payment.parent) return [refundAction(payment).id, 'Refund'];
  return [actionsOf(payment).find(({ type, approved }) => type === 'Capture' && approved)?.id, 'Capture'];
}

const HEADER =
  'Action ID,Breakdown Type,Payment ID,Reference,Processed On,Processing Currency,Processing Currency Amount,Holding Currency,Holding Currency Amount';

export function reportFile(world: World, report: string): string {
  const rows = movementsIn(world)
    .filter(({ at }) => `rpt_${Math.floor(at / DAY)}` === report)
    .map((movement) => {
      const { id, key, currency } = movement.payment.parent ?? movement.payment;
      const sum = [currency, toMajor(movement.amount, 2)];
      return [...actionOf(movement), id, key, iso(movement.at), ...sum, ...sum].join(',');
    });
  return `${[HEADER, ...rows].join('\n')}\n`;
}
