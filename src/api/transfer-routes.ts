import { readPhone } from '../domain/phone.js';
import { invalidField, Problem } from '../domain/problem.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import { present, presentParties, type TransferView } from '../domain/transfer/view.js';
import { readFeed } from '../events/feed.js';
import type { Gateway } from '../runtime/gateway.js';
import { readTransfer } from '../store/read.js';
import { cancel, capture, giveInput } from '../transfers/actions.js';
import type { Started } from '../transfers/admission.js';
import { dryRun } from '../transfers/dry-run.js';
import { listTransfers } from '../transfers/list.js';
import { startRefund } from '../transfers/refund.js';
import { type StartOptions, startTransfer } from '../transfers/start.js';
import { timelineOf } from '../transfers/timeline.js';
import { ENDPOINTS } from './contract/endpoints.js';
import { bodyOf, idempotencyKeyOf, queryOf } from './input.js';
import { type Call, publicPath, type Serve } from './serve.js';

const startOptions = (ctx: Call): StartOptions => ({
  app: ctx.state.app,
  idempotencyKey: idempotencyKeyOf(ctx),
  later: /\brespond-async\b/i.test(ctx.get('prefer')),
});

const expanded = (transfer: Transfer, expand: 'parties' | undefined) => ({
  ...present(transfer),
  ...(expand && presentParties(transfer)),
});

function internationalPhone(text: string): string {
  const phone = readPhone(text);
  if (!phone) throw invalidField('phone', 'must be in international form, such as %2B254700000001.');
  return phone.e164;
}

export function transferRoutes(serve: Serve, gateway: Gateway): void {
  const { database } = gateway;

  async function own(ctx: Call): Promise<Transfer> {
    const transfer = await readTransfer(database, ctx.params.id ?? '');
    if (transfer?.appId !== ctx.state.app.id) throw new Problem('not_found', 'This app has no transfer with that id.');
    ctx.state.transferId = transfer.id;
    return transfer;
  }

  function answerStart(ctx: Call, { transfer, replayed }: Started): TransferView {
    ctx.state.transferId = transfer.id;
    ctx.status = replayed ? 200 : 201;
    if (replayed) ctx.set('Idempotent-Replayed', 'true');
    else ctx.set('Location', `${publicPath(gateway)}/v1/transfers/${transfer.id}`);
    return present(transfer);
  }

  serve(ENDPOINTS.startTransfer, async (ctx, { body }) =>
    answerStart(ctx, await startTransfer(gateway, await bodyOf(ctx, body), startOptions(ctx))),
  );

  serve(ENDPOINTS.checkTransfer, async (ctx, { body }) => dryRun(gateway, ctx.state.app, await bodyOf(ctx, body)));

  serve(ENDPOINTS.listTransfers, async (ctx, { query }) => {
    const { phone, needs_review, expand, ...filter } = queryOf(ctx, query);
    const { data, next } = await listTransfers(database, ctx.state.app.id, {
      ...filter,
      phone: phone && internationalPhone(phone),
      needs_review: needs_review && needs_review === 'true',
    });
    return { data: data.map((transfer) => expanded(transfer, expand)), next };
  });

  serve(ENDPOINTS.getTransfer, async (ctx, { query }) => expanded(await own(ctx), queryOf(ctx, query).expand));

  serve(ENDPOINTS.getTimeline, async (ctx) => {
    const entries = await timelineOf(database, (await own(ctx)).id);
    return { data: entries.map(({ at, kind, summary }) => ({ at: at.toISOString(), kind, summary })) };
  });

  serve(ENDPOINTS.startRefund, async (ctx, { body }) =>
    answerStart(ctx, await startRefund(gateway, await own(ctx), await bodyOf(ctx, body), startOptions(ctx))),
  );

  serve(ENDPOINTS.captureTransfer, async (ctx, { body }) =>
    present(await capture(gateway, await own(ctx), (await bodyOf(ctx, body)).amount)),
  );

  serve(ENDPOINTS.cancelTransfer, async (ctx, { body }) => {
    await bodyOf(ctx, body);
    return present(await cancel(gateway, await own(ctx)));
  });

  serve(ENDPOINTS.submitCode, async (ctx, { body }) =>
    present(await giveInput(gateway, await own(ctx), (await bodyOf(ctx, body)).code)),
  );

  serve(ENDPOINTS.listEvents, async (ctx, { query }) => {
    const { after, limit } = queryOf(ctx, query);
    // A read-only key may belong to a report, whose progress says nothing of what the app has booked.
    const acknowledges = gateway.setup.config.retain_history !== undefined && !ctx.state.readOnly;
    const { bodies, next } = await readFeed(database, ctx.state.app.id, after, limit, acknowledges);
    return { data: bodies.map((event) => JSON.parse(event)), next };
  });
}
