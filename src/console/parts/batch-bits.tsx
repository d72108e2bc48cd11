import type { ComponentChildren } from 'preact';
import type { Batch, BatchStatus } from '../../batches/batch.js';
import { capitalised, grouped } from '../words.js';
import { Badge, type Tone } from './bits.js';

const TONES: Record<BatchStatus, Tone> = {
  checking: 'info',
  invalid: 'bad',
  ready: 'info',
  awaiting_approval: 'warn',
  running: 'info',
  paused: 'warn',
  completed: 'good',
  cancelled: 'plain',
};

export const BatchBadge = ({ status }: { status: BatchStatus }) => (
  <Badge tone={TONES[status]}>{capitalised(status)}</Badge>
);

export const BatchLink = ({ id, children }: { id: string; children?: ComponentChildren }) => (
  <a class={children ? undefined : 'id'} href={`/batches/${id}`}>
    {children ?? id}
  </a>
);

/** The digits are grouped, so that an approver notices an extra zero. */
export const totalsOf = ({ report }: Batch): string[] =>
  Object.entries(report?.totals ?? {}).map(([currency, total]) => `${currency} ${grouped(total)}`);

export const Totals = ({ batch }: { batch: Batch }) => (
  <>
    {totalsOf(batch).map((total) => (
      <div>{total}</div>
    ))}
  </>
);
