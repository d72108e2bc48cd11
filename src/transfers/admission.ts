/** What starting a transfer and starting a refund have in common. */
import { digest } from '../domain/ids.js';
import { Problem } from '../domain/problem.js';
import { addAttempt } from '../domain/sending/steps.js';
import type { Placement } from '../domain/transfer/attempt.js';
import type { Draft } from '../domain/transfer/draft.js';
import { isOpen } from '../domain/transfer/status.js';
import { inWords, mainAttempt, type Transfer } from '../domain/transfer/transfer.js';

export type Started = { transfer: Transfer; replayed: boolean };

const inOrder = (_: string, value: unknown): unknown =>
  typeof value === 'object' && value !== null && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)))
    : value;

/** The same for the same content, whatever the order of its fields. */
export const fingerprintOf = (content: object): string => digest(JSON.stringify(content, inOrder));

/** The transfer that this idempotency key has already made, if any. */
export function replayOf(draft: Draft, id: string, fingerprint: string): Transfer | undefined {
  const existing = draft.peek(id);
  if (!existing || existing.fingerprint === fingerprint) return existing;
  const message = `This Idempotency-Key already started ${id} with other content. Use a new key for a new transfer.`;
  throw new Problem('idempotency_conflict', message, { transfer_id: id });
}

/** An open or paid transfer keeps its reference from being used again. */
export const holdsReference = ({ status, settled }: Transfer): boolean => isOpen(status) || settled > 0n;

/** Stores a new transfer with its first attempt. A unique index backs up the rule of one transfer per reference. */
export function addTransfer(draft: Draft, wanted: Transfer, placement: Placement, choice?: string): Transfer {
  const namesakes = draft.namesakesOf(wanted);
  const holder = namesakes.find(holdsReference);
  if (holder) {
    const message = `The reference belongs to ${holder.id}, which is ${holder.status}. A second ${wanted.type} could pay twice.`;
    throw new Problem('duplicate_reference', message, { transfer_id: holder.id });
  }
  const referenceTry = wanted.type === 'collection' || wanted.reference === null ? null : namesakes.length;
  const summary = `${wanted.appId} started a ${wanted.type} of ${inWords(wanted, wanted.amount)} through ${placement.account}.${choice ? ` ${choice}` : ''}`;
  const transfer = draft.add({ ...wanted, referenceTry, createdAt: draft.now, updatedAt: draft.now }, summary);
  addAttempt(draft, transfer, transfer.type, placement);
  if (mainAttempt(transfer).refs.length === 0) {
    throw new Problem(
      'idempotency_conflict',
      "The provider's key for this request belongs to another transfer. Use a new Idempotency-Key.",
    );
  }
  return transfer;
}
