import { digest, eventId } from '../ids.js';
import { formatMinor } from '../money.js';
import type { Ref } from '../observation.js';
import { iso } from '../time.js';
import type { StoredAttempt } from './attempt.js';
import type { CaseKind } from './case-kinds.js';
import { maskFor } from './masking.js';
import { personalFields } from './personal-data.js';
import { isOpen, isUnpaid, mayBecome, type Status } from './status.js';
import type { Policy, Transfer } from './transfer.js';
import { present } from './view.js';

/** The stored state that decisions are made on. A collection is always loaded together with its refunds. */
export type Snapshot = {
  transfers: Map<string, Transfer>;
  refundIds: Map<string, string[]>;
  /** From `refKey` to the id of the transfer, or of its collection, that the ref names. */
  owners: Map<string, string>;
  /** From `usageKey` to what an app has started on one day, where it has a daily cap. */
  usage: Map<string, bigint>;
};

export type NoteKind = 'created' | 'status' | 'sent' | 'reply' | 'query' | 'waiting' | 'request' | 'case' | 'note';
export type Note = { transferId: string; kind: NoteKind; summary: string; detail?: unknown };
export type AppEvent = {
  id: string;
  appId: string;
  transferId: string;
  sequence: number;
  type: string;
  delta: bigint;
  /** The body as JSON, without personal data. `eventBody` completes it. */
  payload: string;
};
export type CaseChange =
  | { opens: true; key: string; kind: CaseKind; transferId: string; account: string; summary: string }
  | { opens: false; key: string; resolution: string };
export type LearntRef = Ref & { account: string; rootId: string; refundId?: string | undefined };

export const refKey = (account: string, { kind, value }: Ref): string => `${account}\n${kind}\n${value}`;
export const rootIdOf = (transfer: Transfer): string => transfer.parentId ?? transfer.id;

/** What the app has been told of a transfer, or would find if it asked. */
const standing = (transfer: Transfer) => ({
  status: transfer.status,
  settled: transfer.settled,
  otherSums: `${transfer.refunded} ${transfer.reversed}`,
  certainty: transfer.failure?.certainty,
  nextAction: JSON.stringify(transfer.nextAction),
  needsReview: transfer.openCases.length > 0,
  rest: `${transfer.receipt} ${transfer.providerReference} ${transfer.waitingReason} ${transfer.fee?.amount}`,
});

/** Deep enough that the rules can change a copy freely, as long as they replace the lists below it, not push to them. */
const copy = (transfer: Transfer): Transfer => ({
  ...transfer,
  facts: { ...transfer.facts },
  attempts: transfer.attempts.map((attempt) => ({
    ...attempt,
    step: attempt.step && { ...attempt.step },
    sends: { ...attempt.sends },
    queries: { ...attempt.queries },
  })),
});

const hashOf = (summary: string): string => digest(summary).slice(0, 12);

/** Whether an operator has closed this very case. One of the same kind with other facts is a new case. */
export const isDismissed = ({ dismissedCases }: Transfer, key: string, summary: string): boolean =>
  dismissedCases?.some((dismissed) => dismissed.key === key && dismissed.summary === hashOf(summary)) ?? false;

/**
 * One decision in the making: copies of the transfers that it changes, and all that must be committed with them.
 * It does no I/O and leaves its snapshot alone, so a decision that throws, or loses a race, is simply dropped.
 */
export class Draft {
  readonly changed = new Map<string, Transfer>();
  readonly notes: Note[] = [];
  readonly events: AppEvent[] = [];
  readonly cases: CaseChange[] = [];
  readonly refs = new Map<string, LearntRef>();
  /** From `usageKey` to the daily cap that this decision relies on. */
  readonly caps = new Map<string, bigint>();
  private readonly published = new Map<string, ReturnType<typeof standing>>();

  constructor(
    private readonly snapshot: Snapshot,
    readonly now: number,
    readonly policy: Policy,
  ) {}

  peek(id: string | undefined): Readonly<Transfer> | undefined {
    return id === undefined ? undefined : (this.changed.get(id) ?? this.snapshot.transfers.get(id));
  }

  /** The transfer, to be changed and stored. */
  edit(id: string): Transfer {
    const edited = this.changed.get(id);
    if (edited) return edited;
    const stored = this.snapshot.transfers.get(id);
    if (!stored) throw new Error(`Transfer ${id} was not loaded`);
    return this.track(copy(stored));
  }

  add(transfer: Transfer, summary: string): Transfer {
    const added = this.track(copy(transfer));
    this.note(added, 'created', summary);
    return added;
  }

  refundsOf({ id }: Transfer): Readonly<Transfer>[] {
    const added = [...this.changed.values()].filter(({ parentId }) => parentId === id).map((refund) => refund.id);
    const ids = new Set([...(this.snapshot.refundIds.get(id) ?? []), ...added]);
    return [...ids].flatMap((refundId) => this.peek(refundId) ?? []);
  }

  /** The app's other payouts, or refunds, under the same reference. */
  namesakesOf({
    id,
    appId,
    type,
    reference,
  }: Pick<Transfer, 'id' | 'appId' | 'type' | 'reference'>): Readonly<Transfer>[] {
    if (type === 'collection' || reference === null) return [];
    return [...this.snapshot.transfers.values()].filter(
      (other) => other.reference === reference && other.appId === appId && other.type === type && other.id !== id,
    );
  }

  usageOf(key: string): bigint | undefined {
    return this.snapshot.usage.get(key);
  }

  ownerOf(account: string, ref: Ref): string | undefined {
    const key = refKey(account, ref);
    return this.refs.get(key)?.rootId ?? this.snapshot.owners.get(key);
  }

  /** Gives the attempt each of these names that nothing has yet. */
  learn(transfer: Transfer, attempt: StoredAttempt, refs: Ref[]): void {
    for (const { kind, value } of refs) {
      const { account } = attempt;
      if (this.ownerOf(account, { kind, value }) !== undefined) continue;
      attempt.refs = [...attempt.refs, { kind, value }];
      const refundId = transfer.parentId ? transfer.id : undefined;
      this.refs.set(refKey(account, { kind, value }), { account, kind, value, rootId: rootIdOf(transfer), refundId });
    }
  }

  note(transfer: Transfer, kind: NoteKind, summary: string, detail?: unknown): void {
    this.notes.push({ transferId: transfer.id, kind, summary, detail });
  }

  /** The one place where a status changes. */
  setStatus(transfer: Transfer, status: Status, reason: string): void {
    const from = transfer.status;
    if (status === from) return;
    if (!mayBecome(from, status)) throw new Error(`Transfer ${transfer.id} cannot go from ${from} to ${status}`);
    transfer.status = status;
    this.note(transfer, 'status', `${from} → ${status}: ${reason}`);
    if (status !== 'initiated') transfer.waitingReason = null;
    if (status === 'initiated' || status === 'pending') return;
    transfer.withheldFor = undefined;
    this.closeCase(transfer, 'held', `The transfer is now ${status}.`);
    transfer.nextAction = undefined;
    this.closeCase(transfer, 'no_answer', `The transfer is now ${status}.`);
    if (!isUnpaid(status)) transfer.failure = undefined;
    if (!isOpen(status) && (isOpen(from) || isUnpaid(from))) transfer.closedAt = this.now;
  }

  /** `subject` tells apart several cases of one kind, such as two disputes. */
  openCase(transfer: Transfer, kind: CaseKind, summary: string, subject?: string): void {
    const key = subject === undefined ? kind : `${kind}:${subject}`;
    if (transfer.openCases.includes(key) || isDismissed(transfer, key, summary)) return;
    transfer.openCases = [...transfer.openCases, key];
    const { id: transferId, account } = transfer;
    this.cases.push({ opens: true, key: `${transferId}:${key}`, kind, transferId, account, summary });
    this.note(transfer, 'case', `Case opened: ${summary}`);
  }

  /** The cause has passed, so if it comes back it is a new case, even where an operator had closed this one. */
  closeCase(transfer: Transfer, key: string, resolution: string): void {
    transfer.dismissedCases &&= transfer.dismissedCases.filter((dismissed) => dismissed.key !== key);
    if (!transfer.openCases.includes(key)) return;
    transfer.openCases = transfer.openCases.filter((open) => open !== key);
    this.cases.push({ opens: false, key: `${transfer.id}:${key}`, resolution });
    this.note(transfer, 'case', `Case closed: ${resolution}`);
  }

  /** Closes a case whose cause still stands. */
  dismissCase(transfer: Transfer, key: string, summary: string, resolution: string): void {
    this.closeCase(transfer, key, resolution);
    transfer.dismissedCases = [...(transfer.dismissedCases ?? []), { key, summary: hashOf(summary) }];
    if (key === 'disagreement') transfer.disagreement = undefined;
  }

  /** Tells the app what has changed since it was last told. `fact` names what moved the money, if anything did. */
  publish(transfer: Transfer, fact = 'sums'): void {
    if (transfer.failure) {
      const { message } = transfer.failure;
      transfer.failure = { ...transfer.failure, message: maskFor(transfer)?.(message) ?? message };
    }
    const before = this.published.get(transfer.id);
    const after = standing(transfer);
    if (!before || Object.entries(after).every(([name, value]) => before[name as keyof typeof before] === value))
      return;
    transfer.updatedAt = this.now;
    if (transfer.provisional) return;
    this.published.set(transfer.id, after);

    const { status } = transfer;
    const delta = after.settled - before.settled;
    if (status !== 'initiated' && status !== 'pending' && !transfer.reached.includes(status)) {
      transfer.reached = [...transfer.reached, status];
      this.emit(transfer, status, delta === 0n ? status : fact, delta);
    } else if (delta !== 0n || after.otherSums !== before.otherSums) {
      this.emit(transfer, 'updated', delta === 0n ? `sums ${after.otherSums}` : fact, delta);
    } else if (before.certainty === 'unconfirmed' && after.certainty === 'confirmed') {
      this.emit(transfer, 'updated', 'confirmed');
    }
    if (transfer.nextAction && after.nextAction !== before.nextAction) this.emit(transfer, 'action_required');
    // An app that already has the outcome drops it when it comes again, and would be left with this as the newest event.
    const mayBeStale = transfer.restored && isOpen(status);
    if (after.needsReview && !before.needsReview && !mayBeStale) this.emit(transfer, 'needs_review');
  }

  /** Has the app told again of an action that it must take, though the action is the same. */
  repeatAction(transfer: Transfer): void {
    const before = this.published.get(transfer.id);
    if (before) before.nextAction = '';
  }

  publishAll(): void {
    for (const transfer of this.changed.values()) {
      this.publish(transfer);
      const mask = maskFor(transfer);
      if (!mask) continue;
      for (const note of this.notes.filter(({ transferId }) => transferId === transfer.id))
        Object.assign(note, mask({ summary: note.summary, detail: note.detail }));
    }
  }

  private track(transfer: Transfer): Transfer {
    this.changed.set(transfer.id, transfer);
    this.published.set(transfer.id, standing(transfer));
    return transfer;
  }

  private emit(transfer: Transfer, name: string, fact = name, delta = 0n): void {
    const id = eventId(transfer.id, fact, transfer.told.filter((told) => told === fact).length);
    transfer.told = [...transfer.told, fact];
    const type = `transfer.${name}`;
    const sequence = transfer.told.length;
    const payload = JSON.stringify({
      id,
      type,
      timestamp: iso(this.now),
      sequence,
      delta: formatMinor(delta, transfer.currency),
      data: { ...present(transfer), ...personalFields({}) },
    });
    this.events.push({ id, appId: transfer.appId, transferId: transfer.id, sequence, type, delta, payload });
  }
}
