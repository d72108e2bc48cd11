import { createWriteStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { parseJson } from '../adapter/json.js';
import { appActor, type Batch, LARGEST_FILE_MB, listBatches, readBatch } from '../batches/batch.js';
import { BATCH_ACTIONS, startBatch } from '../batches/control.js';
import { BATCH_FILES } from '../batches/files.js';
import { tooMany } from '../batches/reading.js';
import { type Upload, uploadBatch } from '../batches/upload.js';
import { listRows, viewOf } from '../batches/view.js';
import { invalidField, Problem } from '../domain/problem.js';
import type { Gateway } from '../runtime/gateway.js';
import { makeScratch, removeScratch } from '../runtime/scratch.js';
import { ENDPOINTS } from './contract/endpoints.js';
import { bodyOf, idempotencyKeyOf, queryOf } from './input.js';
import { type Call, publicPath, type Serve } from './serve.js';

const LARGEST_BODY = LARGEST_FILE_MB * 2 ** 20;

/** Windows gives a CSV file the last of these. */
const FILE_TYPES = [...ENDPOINTS.createBatch.files, 'text/tab-separated-values', 'application/vnd.ms-excel'];

const tooLarge = () => tooMany(`${LARGEST_FILE_MB} MB`);

async function* bounded({ req }: Call) {
  let size = 0;
  // The connection stays open after a refusal, so that the sender can read the answer.
  for await (const chunk of req.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > LARGEST_BODY) throw tooLarge();
    yield chunk;
  }
}

async function payoutsIn(file: string): Promise<Upload['source']> {
  const text = new TextDecoder().decode(await readFile(file));
  if (parseJson(text) === undefined)
    throw new Problem('malformed_request', 'The body is not JSON, or gives one field two values.');
  const body = ENDPOINTS.createBatch.body.safeParse(JSON.parse(text));
  if (!body.success) throw invalidField('payouts', 'must be the only field, and a list of objects.');
  return body.data;
}

/** Keeps the body in a folder that only this user can read, and removes it afterwards. */
async function withSource<Result>(ctx: Call, use: (source: Upload['source']) => Promise<Result>): Promise<Result> {
  if ((ctx.request.length ?? 0) > LARGEST_BODY) throw tooLarge();
  if (ctx.is('json', ...FILE_TYPES) === false || ctx.get('content-encoding'))
    throw new Problem(
      'unsupported_media_type',
      'Send the file itself as the body, with "Content-Type: text/csv" or that of XLSX, or send JSON.',
    );
  const folder = await makeScratch();
  try {
    const file = join(folder, 'batch');
    await pipeline(bounded(ctx), createWriteStream(file));
    return await use(ctx.is('json') ? await payoutsIn(file) : { file });
  } finally {
    await removeScratch(folder);
  }
}

export function batchRoutes(serve: Serve, gateway: Gateway): void {
  const { database } = gateway;
  const own = (ctx: Call) => readBatch(database, ctx.params.id ?? '', ctx.state.app.id);
  const shown = (batch: Batch) => viewOf(database, batch);

  serve(ENDPOINTS.createBatch, async (ctx, { query }) => {
    const { app } = ctx.state;
    const { reference, ...defaults } = queryOf(ctx, query);
    const upload = { app, reference, defaults, idempotencyKey: idempotencyKeyOf(ctx), by: appActor(app.id) };
    const { batch, replayed } = await withSource(ctx, (source) => uploadBatch(gateway, { ...upload, source }));
    ctx.status = replayed ? 200 : 201;
    if (replayed) ctx.set('Idempotent-Replayed', 'true');
    else ctx.set('Location', `${publicPath(gateway)}/v1/batches/${batch.id}`);
    return shown(batch);
  });

  serve(ENDPOINTS.getBatch, async (ctx) => shown(await own(ctx)));

  serve(ENDPOINTS.listBatches, async (ctx, { query }) => {
    const page = await listBatches(database, { ...queryOf(ctx, query), appId: ctx.state.app.id });
    const data = [];
    for (const batch of page.data) data.push(await shown(batch));
    return { data, next: page.next };
  });

  serve(ENDPOINTS.listBatchRows, async (ctx, { query }) => {
    const batch = await own(ctx);
    const { flagged, after = '0', limit } = queryOf(ctx, query);
    const { data, next } = await listRows(database, batch, {
      flagged: flagged && flagged === 'true',
      after: +after,
      limit,
    });
    return { data: data.map(({ view }) => view), next: next?.toString() ?? null };
  });

  for (const [endpoint, name] of [
    [ENDPOINTS.getBatchProblems, 'problems'],
    [ENDPOINTS.getBatchResults, 'results'],
  ] as const) {
    serve(endpoint, async (ctx) => {
      const batch = await own(ctx);
      ctx.attachment(`${batch.id}-${name}.csv`);
      return BATCH_FILES[name](database, batch);
    });
  }

  serve(ENDPOINTS.startBatch, async (ctx, { body }) => {
    const { id, app_id } = await own(ctx);
    return shown(await startBatch(gateway, id, await bodyOf(ctx, body), appActor(app_id)));
  });

  for (const name of ['pause', 'resume', 'cancel', 'retry'] as const) {
    serve(ENDPOINTS[`${name}Batch`], async (ctx, { body }) => {
      const { id, app_id } = await own(ctx);
      await bodyOf(ctx, body);
      return shown(await BATCH_ACTIONS[name](gateway, id, appActor(app_id)));
    });
  }
}
