/** Every column that sealed.ts seals. `momogate keys rotate` and erasure work from this list. */
import { termsOfBatchRow } from './batch-terms.js';
import { PAYLOAD_TEXT, SUMMARY_TEXT } from './dictionaries.js';
import { mentionsIn } from './mentions.js';
import type { SealedColumn } from './sealed.js';

const payload = {
  bytes: true,
  dictionary: PAYLOAD_TEXT,
  search: { column: 'mentions', termsOf: mentionsIn },
  erasure: 'clear',
} as const;
// The database numbers these rows after their values were sealed, so a seal cannot be bound to the primary key.
const history = { table: 'history', key: ['transfer_id', 'n'], boundTo: ['transfer_id'] };
const cases = { table: 'cases', key: ['id'], boundTo: ['key'] };

export const CALLBACK_SECRET: SealedColumn = {
  table: 'installation',
  column: 'callback_secret',
  key: ['only_row'],
  boundTo: [],
  erasure: 'keep',
};
export const CALL: SealedColumn = { table: 'callbacks', column: 'call', key: ['id'], ...payload };
export const NOTE_DETAIL: SealedColumn = { ...history, column: 'detail', ...payload };
export const NOTE_SUMMARY: SealedColumn = {
  ...history,
  column: 'summary',
  bytes: true,
  dictionary: SUMMARY_TEXT,
  erasure: 'scrub',
};
export const CASE_SUMMARY: SealedColumn = { ...cases, column: 'summary', erasure: 'scrub' };
export const CASE_RESOLUTION: SealedColumn = { ...cases, column: 'resolution', erasure: 'scrub' };
export const DECISION_REASON: SealedColumn = {
  table: 'decisions',
  column: 'reason',
  key: ['id'],
  boundTo: ['transfer_id'],
  erasure: 'scrub',
};
export const AUDIT_REASON: SealedColumn = {
  table: 'audit_reasons',
  column: 'reason',
  key: ['id'],
  erasure: 'scrub',
  alwaysSealed: `id > (select min(id) from audit_log where action = 'log_sealed')`,
};
export const NOTICE: SealedColumn = {
  table: 'sessions',
  column: 'notice',
  key: ['token_hash'],
  erasure: 'keep',
};
export const BATCH_ROW: SealedColumn = {
  table: 'batch_rows',
  column: 'content',
  key: ['batch_id', 'line'],
  search: { column: 'hashes', termsOf: termsOfBatchRow },
  erasure: 'clear',
};
/** Two hashes, of which the first finds other uploads of the same payouts. */
export const BATCH_FINGERPRINT: SealedColumn = {
  table: 'batches',
  column: 'fingerprint',
  key: ['id'],
  search: { column: 'hashes', termsOf: (text) => text.split(' ', 1) },
  erasure: 'keep',
};

export const SEALED_COLUMNS: SealedColumn[] = [
  CALLBACK_SECRET,
  CALL,
  NOTE_DETAIL,
  NOTE_SUMMARY,
  CASE_SUMMARY,
  CASE_RESOLUTION,
  DECISION_REASON,
  AUDIT_REASON,
  NOTICE,
  BATCH_ROW,
  BATCH_FINGERPRINT,
];

// These three are made from a transfer or an event as a whole, so resealing and erasure each have code for them.
const whole = { erasure: 'keep', key: ['id'], column: 'sealed', bytes: true } satisfies Partial<SealedColumn>;
export const TRANSFER_WORDS: SealedColumn = { ...whole, table: 'transfers' };
export const EVENT_WORDS: SealedColumn = {
  ...whole,
  table: 'events',
  key: ['transfer_id', 'sequence'],
  boundTo: ['id'],
};
export const PERSONAL_DATA: SealedColumn = {
  ...whole,
  table: 'personal_data',
  column: 'content',
  key: ['transfer_id'],
};
