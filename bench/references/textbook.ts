/**
 * The handler that a careful developer writes first: one transaction of a dedupe insert, a conditional update, a
 * history row and an outbox row. It runs on a copy of the gateway's own database, with a pool of the same size.
 */
import { createHash, randomUUID } from 'node:crypto';
import knex, { type Knex } from 'knex';
import { type Charge, serveVerified } from './verified.js';

const ACCOUNT = 'paystack';
const PAID = 'transfer.succeeded';

const database = knex({ client: 'pg', connection: process.argv[3], pool: { min: 0, max: 10 } });

async function settle(transaction: Knex.Transaction, charge: Charge, now: Date): Promise<void> {
  const named = transaction('refs').where({ account_id: ACCOUNT, kind: 'key', value: charge.reference });
  const [transfer] = await transaction('transfers')
    .where('id', named.select('transfer_id'))
    .where({ status: 'pending', amount: charge.amount, currency: charge.currency })
    .update({
      status: 'succeeded',
      settled: charge.amount,
      provider_reference: charge.id,
      receipt: charge.receipt_number,
      settled_at: now,
      updated_at: now,
    })
    .returning(['id', 'app_id', 'type', 'status', 'amount', 'currency', 'reference', 'receipt']);
  if (!transfer) return;
  const transfer_id: string = transfer.id;
  await transaction('history').insert({ transfer_id, at: now, kind: 'status', summary: 'pending → succeeded' });
  const id = randomUUID();
  await transaction('events').insert({
    id,
    app_id: transfer.app_id,
    transfer_id,
    // The first was the prompt on the payer's phone.
    sequence: 2,
    type: PAID,
    delta: charge.amount,
    payload: JSON.stringify({ id, type: PAID, timestamp: now, data: transfer }),
    created_at: now,
  });
}

serveVerified(({ data }, body) =>
  database.transaction(async (transaction) => {
    const now = new Date();
    const id = createHash('sha256').update(body).digest('hex').slice(0, 32);
    const fresh = await transaction('callbacks')
      .insert({ id, account_id: ACCOUNT, received_at: now, proof: 'content', outcome: 'applied', call: body })
      .onConflict('id')
      .ignore()
      .returning('id');
    if (fresh.length > 0) await settle(transaction, data, now);
  }),
);
