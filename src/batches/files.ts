/** The spreadsheets that a batch gives back, and the one to start from. No cell of them can become a formula. */
import type { Readable } from 'node:stream';
import type { Sql } from '../db/database.js';
import { present } from '../domain/transfer/view.js';
import { csvOf } from '../statements/csv.js';
import type { Batch } from './batch.js';
import { textAt } from './entry.js';
import { listRows } from './view.js';

const PAGE = 100;

/** The phones are spaced, so that a spreadsheet keeps them as text. */
export const TEMPLATE = [
  'reference,name,phone,country,amount,currency,description',
  'jan-0001,Amina Otieno,0700 000 001,KE,15000.00,KES,January salary',
  'jan-0002,Brian Kamau,0700 000 002,KE,22500.00,KES,January salary',
  '',
].join('\r\n');

async function* everyRow(sql: Sql, batch: Batch, flagged?: true) {
  for (let after: number | undefined = 0; after !== undefined; ) {
    const { data, next } = await listRows(sql, batch, { flagged, after, limit: PAGE });
    yield* data;
    after = next;
  }
}

async function* findings(sql: Sql, batch: Batch) {
  for (const { code, message } of batch.report?.fileWarnings ?? []) yield { kind: 'warning', code, message };
  for await (const { view, entry } of everyRow(sql, batch, true)) {
    const { row, reference, problems, warnings } = view;
    for (const finding of [...problems, ...warnings]) {
      const value = finding.field && textAt(entry?.payout, ...finding.field.split('.'));
      yield { row, reference, kind: problems.includes(finding) ? 'problem' : 'warning', value, ...finding };
    }
  }
}

async function* results(sql: Sql, batch: Batch) {
  for await (const { view, transfer } of everyRow(sql, batch)) {
    const shown = transfer && present(transfer);
    yield {
      ...view,
      amount: shown?.amount ?? view.amount,
      currency: shown?.currency ?? view.currency,
      amount_settled: shown?.amount_settled,
      fee: shown?.fee?.amount,
      provider: shown?.provider,
      provider_reference: shown?.provider_reference,
      paid_to: shown?.paid_to,
      settled_at: shown?.settled_at,
      failure_code: view.failure?.code,
      certainty: view.failure?.certainty,
      failure_message: view.failure?.message,
    };
  }
}

const FINDING_COLUMNS = ['row', 'cell', 'reference', 'kind', 'field', 'value', 'message', 'code'];
const RESULT_COLUMNS = `row reference name payee amount currency status receipt amount_settled fee paid_to settled_at
  failure_code certainty failure_message transfer_id provider provider_reference`.split(/\s+/);

export const BATCH_FILES = {
  problems: (sql: Sql, batch: Batch): Readable => csvOf<Record<string, unknown>>(FINDING_COLUMNS, findings(sql, batch)),
  results: (sql: Sql, batch: Batch): Readable => csvOf<Record<string, unknown>>(RESULT_COLUMNS, results(sql, batch)),
};
