/** The textbook handler's database: four slim tables, with only the indexes that it needs. */
import assert from 'node:assert/strict';
import { createDatabase } from '../../test/support/postgres.js';
import { namesOf } from '../copies.js';
import { AMOUNT, collectionBody } from '../paystack.js';
import type { Rig } from '../rig.js';
import type { Added, Books } from '../rounds.js';
import { rowOf, rowsOf } from '../sql.js';

const TABLES = `
  create table payments (
    id bigserial primary key, reference text not null unique, status text not null, amount bigint not null,
    currency text not null, provider_id text, receipt text, updated_at timestamptz not null default now());
  create table callbacks (id text primary key, body text not null, received_at timestamptz not null default now());
  create table history (id bigserial primary key, payment_id bigint not null, status text not null, at timestamptz not null default now());
  create table outbox (id bigserial primary key, payment_id bigint not null, body text not null, sent_at timestamptz)`;

const FILL = `
  with paid as (
    insert into payments (reference, status, amount, currency)
    select gen_random_uuid(), 'succeeded', ${AMOUNT}, 'GHS' from generate_series(1, $1) returning *
  ), heard as (insert into callbacks (id, body) select md5(reference), $2 from paid),
  noted as (insert into history (payment_id, status) select id, status from paid)
  insert into outbox (payment_id, body, sent_at) select id, to_json(paid), now() from paid`;

const PAID_ONCE = `
  with paid as (select id from payments where reference = any($1) and status = 'succeeded')
  select array[(select count(*) from paid), (select count(*) from history where payment_id in (table paid)),
    (select count(*) from outbox where payment_id in (table paid))]::int[] as counts`;

export async function textbookTables(rig: Rig, stored: number): Promise<Books & { url: string }> {
  const { url } = await createDatabase(rig.postgres.url);
  await rowsOf(url, TABLES);
  await rowsOf(url, FILL, [stored, collectionBody(namesOf(0).key)]);
  await rowsOf(url, 'vacuum analyze');
  let serial = stored;
  const keysOf = (payments: Added[]) => payments.map(({ key }) => key);
  return {
    url,
    async addPending(count) {
      const payments = Array.from({ length: count }, () => namesOf(++serial));
      await rowsOf(
        url,
        `insert into payments (reference, status, amount, currency) select unnest($1::text[]), 'pending', ${AMOUNT}, 'GHS'`,
        [keysOf(payments)],
      );
      return payments;
    },
    async checkRound(payments) {
      const { counts } = await rowOf<{ counts: number[] }>(url, PAID_ONCE, [keysOf(payments)]);
      assert.deepEqual(counts, [payments.length, payments.length, payments.length]);
    },
  };
}
