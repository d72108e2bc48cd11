import type { Readable } from 'node:stream';
import { z } from 'zod';
import { LARGEST_FILE_MB, MOST_ROWS } from '../../batches/batch.js';
import { uploadOptions } from '../../batches/upload.js';
import * as schemas from './batch-schemas.js';
import type { Endpoint } from './endpoint.js';

const tag = 'Batches';

const action = (name: string, summary: string, description: string) =>
  ({
    method: 'post',
    path: `/v1/batches/{id}/${name}`,
    tag,
    summary,
    description,
    body: schemas.noFields,
    reply: schemas.batch,
    problems: ['invalid_state'],
  }) satisfies Endpoint;

const file = (name: string, summary: string, description: string) =>
  ({
    method: 'get',
    path: `/v1/batches/{id}/${name}.csv`,
    tag,
    summary,
    description,
    reply: z.custom<Readable>().describe('A CSV file, in which no cell can become a formula.'),
    csv: true,
  }) satisfies Endpoint;

export const BATCH_ENDPOINTS = {
  createBatch: {
    method: 'post',
    path: '/v1/batches',
    tag,
    summary: 'Upload a batch',
    description: `The body is a CSV file, an XLSX workbook or JSON, of at most ${LARGEST_FILE_MB} MB and
      ${MOST_ROWS.toLocaleString('en')} payouts. Columns bear the names of a start's fields, such as \`bank.code\`, or usual
      spellings of them. Every row is checked, and nothing is sent. While \`status\` is \`checking\`, read the batch again.`,
    query: uploadOptions,
    body: schemas.upload,
    files: [
      'text/csv',
      'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
      'application/octet-stream',
    ],
    reply: schemas.batch,
    creates: 'batch',
  },
  getBatch: {
    method: 'get',
    path: '/v1/batches/{id}',
    tag,
    summary: 'Read a batch',
    description: 'It has ended once `ended_at` is set. Each row that becomes a transfer also has its usual events.',
    reply: schemas.batch,
  },
  listBatches: {
    method: 'get',
    path: '/v1/batches',
    tag,
    summary: 'List batches',
    description: "This app's batches, newest first.",
    query: schemas.batchesQuery,
    reply: schemas.batchPage,
  },
  listBatchRows: {
    method: 'get',
    path: '/v1/batches/{id}/rows',
    tag,
    summary: "List a batch's rows",
    description: 'Each row as it was read, with its problems, its warnings and its outcome.',
    query: schemas.rowsQuery,
    reply: schemas.rowPage,
  },
  getBatchProblems: file('problems', 'Download the problems', 'Every problem and warning, by row and cell.'),
  getBatchResults: file('results', 'Download the results', 'Every row, with its outcome and receipt as they stand.'),
  startBatch: {
    ...action(
      'start',
      'Start a batch',
      `Refused while the batch has problems, or warnings that you have not accepted. Above the app's threshold it becomes
      \`awaiting_approval\`. A repeat is safe.`,
    ),
    body: schemas.start,
  },
  pauseBatch: action('pause', 'Pause a batch', 'Once this has answered, no instance begins to send another row.'),
  resumeBatch: action('resume', 'Resume a batch', 'The rows that wait go out again.'),
  cancelBatch: action(
    'cancel',
    'Cancel a batch',
    'Ends the unsent rows, for good. Those that a provider may have go on.',
  ),
  retryBatch: action(
    'retry',
    "Retry a batch's failures",
    `Starts again, each as a new transfer, the rows that failed as \`not_sent\` or \`confirmed\`. Do not call it if you
    have paid those people another way.`,
  ),
} satisfies Record<string, Endpoint>;
