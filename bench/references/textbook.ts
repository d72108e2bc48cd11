/**
 * The handler that a careful developer writes first: one transaction of a dedupe insert, a conditional update, a
 * history row and an outbox row. It has tables of its own, and a pool of the same size as the gateway's.
 */
import { createHash } from 'node:crypto';
import knex, { type Knex } from 'knex';
import { type Charge, serveVerified } from './verified.js';

const database = knex({ client: 'pg', connection: process.argv[3], pool: { min: 0, max: 10 } });

async function settle(transaction: Knex.Transaction, charge: Charge): Promise<void> {
  const [payment] = await transaction('payments')
    .where({ reference: charge.reference, status: 'pending', amount: charge.amount, currency: charge.currency })
    .update({ status: 'succeeded', provider_id: charge.id, receipt: charge.receipt_number, updated_at: new Date() })
    .returning('*');
  if (!payment) return;
  await transaction('history').insert({ payment_id: payment.id, status: 'succeeded' });
  const body = JSON.stringify({ type: 'payment.succeeded', data: payment });
  await transaction('outbox').insert({ payment_id: payment.id, body });
}

serveVerified(({ data }, body) =>
  database.transaction(async (transaction) => {
    const id = createHash('sha256').update(body).digest('hex').slice(0, 32);
    const fresh = await transaction('callbacks').insert({ id, body }).onConflict('id').ignore().returning('id');
    if (fresh.length > 0) await settle(transaction, data);
  }),
);
