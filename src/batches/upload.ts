/** Stores an upload as a batch, once per idempotency key. A worker then checks it. Nothing is sent. */
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { audit } from '../cases/audit.js';
import type { AppConfig } from '../config/schema.js';
import { type Sql, storableJson } from '../db/database.js';
import { digest } from '../domain/ids.js';
import { Problem } from '../domain/problem.js';
import { SECOND } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { sealed, searchHashes, unseal } from '../store/sealed.js';
import { BATCH_FINGERPRINT } from '../store/sealed-columns.js';
import { fingerprintOf } from '../transfers/admission.js';
import { country, currency, text } from '../transfers/requests.js';
import { type Actor, type Batch, readBatch } from './batch.js';
import type { Defaults } from './cells.js';
import { badFile } from './columns.js';
import { type Entry, type Line, textAt } from './entry.js';
import { giveWay } from './give-way.js';
import { type Reading, readFile, readPayouts } from './reading.js';
import { insertRows } from './rows.js';

export const uploadOptions = z.strictObject({
  reference: text(180).optional().describe("Yours. In a file with no `reference` column, row 7's is this and `:7`."),
  currency: currency.optional().describe('For the rows that state none.'),
  country: country.optional().describe('For the rows that state none.'),
  provider: text(64).optional().describe('For the rows that state none.'),
});

export type Upload = {
  app: AppConfig;
  source: { file: string } | { payouts: Record<string, unknown>[] };
  reference: string | undefined;
  defaults: Defaults;
  /** Without one, as in the console, each upload makes a new batch. */
  idempotencyKey?: string | undefined;
  by: Actor;
};

/** An upload holds its rows in memory, so further ones wait their turn. */
const UPLOADS_AT_ONCE = 2;
const STORED_AT_ONCE = 250;
/** An upload waits this long, so that a small batch is answered with the result of its check. */
const WAIT_FOR_CHECK = 3 * SECOND;

/** Two hashes: one of the payouts' values, which is the same in any file format, and one of their line numbers. */
async function hashesOf(lines: Line[]): Promise<[payouts: string, lines: string]> {
  const [ofPayouts, ofLines] = [createHash('sha256'), createHash('sha256')];
  for (const [line, json] of lines) {
    const { payout } = JSON.parse(json) as Entry;
    const phone = textAt(payout, 'phone')?.replace(/[\s()+.-]/g, '');
    const amount = textAt(payout, 'amount')?.replace(/^(\d{1,13})(?:\.0{1,12}|(\.\d{1,12}?)0{0,12})$/, '$1$2');
    ofPayouts.update(fingerprintOf({ ...payout, type: payout.type ?? 'payout', phone, amount }));
    ofLines.update(`${line} `);
    await giveWay();
  }
  return [ofPayouts.digest('hex'), ofLines.digest('hex')];
}

const payoutsHashOf = (sql: Sql, batch: Batch): string =>
  unseal(sql.keyring, BATCH_FINGERPRINT, batch, batch.fingerprint).split(' ')[0] ?? '';

const uploadsOf = (sql: Sql, appId: string, payoutsHash: string) =>
  sql.query<Batch>(
    `select * from batches where hashes && $2 and app_id = $1 and status <> 'uploading' order by n desc`,
    [appId, searchHashes(sql.keyring, [payoutsHash])],
  );

/** The app's other batches that have the very same payouts, newest first. */
export const sameUploads = async (sql: Sql, batch: Batch): Promise<Batch[]> =>
  (await uploadsOf(sql, batch.app_id, payoutsHashOf(sql, batch))).filter(({ id }) => id !== batch.id);

function checkReading({ lines, layout: { columns } }: Reading, reference: string | undefined): void {
  if (lines.length === 0) throw badFile('It holds no payouts.');
  if (columns && columns.reference === undefined && reference === undefined)
    throw badFile('It has no column "reference". Add one, or give the batch a reference from which to make them.');
}

// An upload that comes while the accounts are paused after a restore may repeat one that the restore lost.
const INSERT = `
  insert into batches (id, app_id, reference, status, digest, fingerprint, hashes, row_count, layout, uploaded_by,
    proposed_by, created_at, has_key, restored_to)
  values ($1, $2, $3, 'uploading', $4, $5, $6, $7, $8, $9, $10, $11, $12, (select min(restored_to) from accounts))
  on conflict (id) do update set id = excluded.id returning *, status = 'uploading' as is_new`;

/** Two tries of one upload store the same rows, so either can finish what the other began. */
async function store(gateway: Gateway, { app, reference, idempotencyKey, by }: Upload, { lines, layout }: Reading) {
  const { database } = gateway;
  const hashes = await hashesOf(lines);
  const rowsDigest = database.keyring.hash('batch digest', hashes[0]).toString('hex');
  const key =
    idempotencyKey ??
    `${rowsDigest} ${reference} ${hashes[1]} ${(await uploadsOf(database, app.id, hashes[0])).length}`;
  const id = `bat_${digest('batch', app.id, key).slice(0, 24)}`;
  const content = hashes.join(' ');
  const fingerprint = sealed(database.keyring, BATCH_FINGERPRINT, { id }, content);
  const [batch] = (await database.query(INSERT, [
    id,
    app.id,
    reference,
    rowsDigest,
    fingerprint.fingerprint,
    fingerprint.hashes,
    lines.length,
    storableJson(layout),
    by.name,
    by.operator,
    new Date(gateway.clock()),
    idempotencyKey !== undefined,
  ])) as [Batch & { is_new: boolean }];
  if (
    unseal(database.keyring, BATCH_FINGERPRINT, batch, batch.fingerprint) !== content ||
    batch.reference !== (reference ?? null)
  )
    throw new Problem(
      'idempotency_conflict',
      `This Idempotency-Key already made ${id} with other content. Use a new key.`,
    );
  if (!batch.is_new) return { id, replayed: true };

  for (let start = 0; start < lines.length; start += STORED_AT_ONCE)
    await insertRows(database, id, lines.slice(start, start + STORED_AT_ONCE));
  return database.transaction(async (sql) => {
    const shown = await sql.query(
      `update batches set status = 'checking', due_at = created_at where id = $1 and status = 'uploading' returning 1`,
      [id],
    );
    const summary = `Uploaded ${id} for ${app.id}: ${lines.length} row(s), with the digest ${batch.digest}.`;
    if (shown.length > 0) await audit(gateway, { actor: by.name, action: 'batch', summary }, sql);
    return { id, replayed: shown.length === 0 };
  });
}

const turns = new WeakMap<Gateway, Set<Promise<unknown>>>();

async function inTurn<Result>(gateway: Gateway, work: () => Promise<Result>): Promise<Result> {
  const underWay = turns.get(gateway) ?? new Set();
  turns.set(gateway, underWay);
  while (underWay.size >= UPLOADS_AT_ONCE) await Promise.race(underWay);
  const result = work();
  const ended: Promise<unknown> = result.catch(() => undefined).finally(() => underWay.delete(ended));
  underWay.add(ended);
  return result;
}

export const storeBatch = (gateway: Gateway, upload: Upload): Promise<{ id: string; replayed: boolean }> =>
  inTurn(gateway, async () => {
    const { source, defaults, reference } = upload;
    const reading = await ('file' in source ? readFile(source.file, defaults) : readPayouts(source.payouts, defaults));
    checkReading(reading, reference);
    return store(gateway, upload, reading);
  });

/** As `storeBatch`, in a running service. */
export async function uploadBatch(gateway: Gateway, upload: Upload): Promise<{ batch: Batch; replayed: boolean }> {
  const { id, replayed } = await storeBatch(gateway, upload);
  gateway.signals.emit('reopened');
  const giveUpAt = performance.now() + WAIT_FOR_CHECK;
  for (let pause = 20; ; pause *= 1.3) {
    const batch = await readBatch(gateway.database, id);
    if (batch.status !== 'checking' || performance.now() > giveUpAt) return { batch, replayed };
    await sleep(pause);
  }
}
