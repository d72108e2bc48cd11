/** What the calls about batches take and answer. */
import { z } from 'zod';
import { BATCH_STATUSES, type BatchStatus } from '../../batches/batch.js';
import type { BatchView, RowView } from '../../batches/view.js';
import { text } from '../../transfers/requests.js';
import { documented } from './bodies.js';
import { named, wordsOf } from './components.js';
import { after, limit } from './queries.js';
import { certainty, status, textOrNull } from './replies.js';

const STATUS_MEANINGS: Record<BatchStatus, string> = {
  checking: 'Its rows are being checked.',
  invalid: 'It has problems, and can never be started. Correct the file, and upload it again.',
  ready: 'It has no problems, and waits to be started.',
  awaiting_approval: 'An operator must approve it in the console.',
  running: 'Its rows are going out.',
  paused: 'Nothing more is sent until it is resumed.',
  completed: 'Every row has an outcome, paid or not.',
  cancelled: 'Its unsent rows are called off. Those that were sent have their outcomes by `ended_at`.',
};

export const batchesQuery = z.strictObject({
  reference: text(200).optional().describe('Only those with exactly this reference.'),
  status: z.enum(BATCH_STATUSES).optional().describe('Only those in this status.'),
  after,
  limit,
});

export const rowsQuery = z.strictObject({
  flagged: z.enum(['true', 'false']).optional().describe('Only those with a problem or a warning, or only the others.'),
  after: after.refine((line = '1') => /^\d{1,9}$/.test(line), 'must be the "next" of an earlier page.'),
  limit,
});

export const upload = documented(
  'BatchRequest',
  z.strictObject({
    payouts: z
      .array(z.record(z.string(), z.unknown()))
      .describe(
        "Each as the body of `POST /v1/transfers`, where `type` can be left out. What is wrong with one is its row's problem.",
      ),
  }),
  {
    description: 'The payouts of a batch, where they do not come as a file.',
    example: { payouts: [{ reference: 'jan-0001', phone: '+254700000001', amount: '15000.00', currency: 'KES' }] },
  },
);

export const start = documented(
  'StartBatchRequest',
  z.strictObject({
    digest: text(200).describe("The batch's own, which shows that these are the rows that you have looked at."),
    accept_warnings: z.boolean('must be true or false.').optional().describe('Required where it has warnings.'),
  }),
  { description: 'The go-ahead for a batch.', example: { digest: '9f2c41d07be35a68'.repeat(4) } },
);

export const noFields = documented('BatchActionRequest', z.strictObject({}), {
  description: 'It has no fields.',
  example: {},
});

const timeOrNull = (about: string) => z.iso.datetime().nullable().describe(about);
const count = (about: string) => z.int().min(0).describe(about);
const failureCode = z
  .string()
  .describe('A `FailureCode`, or the `ProblemCode` that refused the row when its turn came.');

const finding = named(
  'BatchFinding',
  z
    .object({
      code: z.string().describe('A `ProblemCode`, or one of those that the manual lists for batches.'),
      field: textOrNull("The payout's field that it is about."),
      cell: textOrNull('Where that is in the file, such as `C14`.'),
      message: z.string().describe('The cause and the fix. With a `field`, it reads on from its name.'),
    })
    .describe('A problem or a warning.'),
);

export const batch = named(
  'Batch',
  z
    .object({
      id: z.string().describe('It follows from the idempotency key.'),
      reference: textOrNull('Yours.'),
      status: named('BatchStatus', wordsOf(STATUS_MEANINGS).describe('Where a batch stands.')),
      digest: z.string().describe('A hash of its payouts. A start and an approval are bound to it.'),
      rows: count('How many payouts it has.'),
      totals: z
        .record(z.string(), z.string())
        .describe('By currency, once it is checked. Rows that cannot be routed are left out.'),
      counts: z
        .record(z.string(), z.int())
        .describe('Its rows by `Status`, once it has started. Above 5,000 rows they can be a few seconds old.'),
      problems: count('How many the check found.'),
      warnings: count('How many the check found, with `file_warnings`.'),
      file_warnings: z.array(finding).describe('Those that belong to no one row.'),
      ignored_columns: z.array(z.string()).describe('The columns of the file that are no field of a payout.'),
      skipped_rows: z.array(z.int()).describe('The first 20 lines that were taken for totals or notes.'),
      failures: z
        .array(z.object({ code: failureCode, certainty, count: count('How many rows.') }))
        .describe('The rows that failed or expired, by cause.'),
      waiting_reason: textOrNull(
        'What a running batch waits for: a `WaitingReason`, `daily_cap`, or `needs_review` where every open row has a case.',
      ),
      created_at: z.iso.datetime().describe('When it was uploaded.'),
      started_at: timeOrNull('When it began to run.'),
      ended_at: timeOrNull('Set once it is completed or cancelled, and no row is left open.'),
    } satisfies Record<keyof BatchView, z.ZodType>)
    .describe('Many payouts that are checked, approved and followed as one.'),
);

const row = named(
  'BatchRow',
  z
    .object({
      row: z.int().describe('Its line in the file, or its place in `payouts`, counted from 1.'),
      reference: textOrNull("The payout's."),
      name: textOrNull("The payee's."),
      payee: textOrNull('The phone, the bank code and account number, or the business number.'),
      amount: textOrNull('As it was read.'),
      currency: textOrNull('As it was read.'),
      problems: z.array(finding).describe('What the check found, and what refused the row when its turn came.'),
      warnings: z.array(finding).describe('What may be a mistake.'),
      transfer_id: textOrNull('Null until its turn has come. After a retry, the latest.'),
      status: status
        .nullable()
        .describe("Its transfer's. With none: `initiated` in line, `failed` if refused, or `cancelled`."),
      failure: z
        .object({ code: failureCode, certainty, message: z.string().describe('For people.') })
        .nullable()
        .describe('Why no money moved.'),
      receipt: textOrNull("The provider's."),
    } satisfies Record<keyof RowView, z.ZodType>)
    .describe('One payout of a batch.'),
);

const pageOf = <Item extends z.ZodType>(item: Item, order: string) =>
  z.object({ data: z.array(item).describe(order), next: textOrNull('Pass it as `after`. Null on the last page.') });

export const batchPage = named('BatchPage', pageOf(batch, 'Newest first.').describe('A page of batches.'));
export const rowPage = named('BatchRowPage', pageOf(row, "In the file's order.").describe("A page of a batch's rows."));
