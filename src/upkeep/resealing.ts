/** Seals every sealed column again under the first key. Progress is kept in the database, so any process can continue it. */
import type { Database, Sql } from '../db/database.js';
import { NO_KEY } from '../db/keyring.js';
import { SECOND } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { mayHaveUnsealed, QUIET_MS } from '../store/keys-in-use.js';
import { PLACES, type Place, resealPage, type Scope } from '../store/reseal.js';
import type { Row } from '../store/sealed.js';
import type { Worker } from '../worker/claim-loop.js';
import { whenDue } from '../worker/repeat.js';

export type Step =
  /** Some process has recently sealed values under these old `keys`, and may still be doing so. */
  | { state: 'waiting'; keys: string[] }
  | { state: 'working'; place: string; count: number }
  | { state: 'done'; count: number };

const USUAL_INTERVAL = 10 * SECOND;

const nameOf = ({ table, column }: Place): string => `${table}.${column}`;
export const PLACE_NAMES = PLACES.map(nameOf);

/** SQL for the keys that the pass makes needless. $1 is the scope, and $2 the first key. */
const REPLACED = `keys_in_use where id <> $2 and ($1 = 'all' or id = '${NO_KEY.id}')`;
const QUIET_FROM = `used_at + interval '${QUIET_MS} ms'`;

/** A pass begins again if it was for another key, or if an old key was used after it began and it may have missed a row. */
async function lockPass(sql: Sql, pass: [Scope, string]) {
  await sql.query(`select pg_advisory_xact_lock(hashtext('momogate resealing'))`);
  await sql.query(
    `delete from resealing where scope = $1
     and (key_id <> $2 or place <> all($3) or exists (select from ${REPLACED} and ${QUIET_FROM} > began_at))`,
    [...pass, PLACE_NAMES],
  );
  const [row] = await sql.query<{ place: string; after: Row | null }>(
    `insert into resealing values ($1, $2, now(), $3) on conflict (scope) do update set scope = $1 returning place, after`,
    [...pass, PLACE_NAMES[0]],
  );
  return { index: PLACE_NAMES.indexOf(row?.place ?? ''), after: row?.after ?? null };
}

/** Seals one page, in one commit. The last step runs `beforeEnd`, and then records that the old keys are no longer needed. */
export const resealStep = (database: Database, scope: Scope, beforeEnd?: (sql: Sql) => Promise<void>): Promise<Step> =>
  database.transaction(async (sql) => {
    const pass: [Scope, string] = [scope, sql.keyring.first.id];
    const active = await sql.query<{ id: string }>(`select id from ${REPLACED} and ${QUIET_FROM} > now()`, pass);
    if (active.length > 0) return { state: 'waiting', keys: active.map(({ id }) => id) };
    const { index, after } = await lockPass(sql, pass);
    const place = PLACES[index] as Place;
    const { count, next } = await resealPage(sql, place, scope, after);
    const nextPlace = PLACE_NAMES[next === undefined ? index + 1 : index];
    if (nextPlace) {
      const checkpoint = [scope, nextPlace, next ? JSON.stringify(next) : null];
      await sql.query('update resealing set place = $2, after = $3 where scope = $1', checkpoint);
      return { state: 'working', place: nameOf(place), count };
    }
    await beforeEnd?.(sql);
    await sql.query(`delete from ${REPLACED} and ${QUIET_FROM} <= now()`, pass);
    await sql.query(`delete from resealing where scope = $1 or $1 = 'all'`, [scope]);
    return { state: 'done', count };
  });

/** Seals what was stored without a key. After each step it rests for as long as the step took, to leave room for payments. */
export function sealingWorker(gateway: Gateway): Worker {
  const { database, log } = gateway;
  let dueAt = 0;
  let place: string | undefined;
  const loop: Worker = whenDue({
    isDue: () => performance.now() >= dueAt && database.keyring.first !== NO_KEY,
    async run() {
      const startedAt = performance.now();
      dueAt = startedAt + USUAL_INTERVAL;
      if (!(await mayHaveUnsealed(database))) return;
      const step = await resealStep(database, 'unsealed');
      if (step.state === 'done') log.info('all stored data is now sealed');
      if (step.state !== 'working') return;
      if (step.place !== place) log.info({ column: (place = step.place) }, 'sealing data that was stored unsealed');
      const rest = performance.now() - startedAt;
      dueAt = performance.now() + rest;
      loop.wake(rest);
    },
    onError: (error) => gateway.report('Sealing stored data', error),
  });
  return loop;
}
