import { digest } from '../ids.js';
import type { Ref } from '../observation.js';
import type { StoredAttempt } from './attempt.js';
import type { CaseKind } from './case-kinds.js';
import { announce, type AppEvent, isSameState, type VisibleState, visibleState } from './events.js';
import { masked, maskFor } from './masking.js';
import { isOpen, isUnpaid, mayBecome, type Status } from './status.js';
import type { Policy, Transfer } from './transfer.js';

/** The stored state that decisions are made on. A collection is always loaded together with its refunds. */
export type Snapshot = {
  transfers: Map<string, Transfer>;
  refundIds: Map<string, string[]>;
  /** By `refKey`: the transfer that owns each ref. A refund's refs are owned by its collection. */
  owners: Map<string, string>;
  /** By `usageKey`: how much an app with a daily cap has started on one day. */
  usage: Map<string, bigint>;
};

export type NoteKind = 'created' | 'status' | 'sent' | 'reply' | 'query' | 'waiting' | 'request' | 'case' | 'note';
export type Note = { transferId: string; kind: NoteKind; summary: string; detail?: unknown };
export type CaseChange =
  | { opens: true; key: string; kind: CaseKind; transferId: string; account: string; summary: string }
  | { opens: false; key: string; resolution: string };
export type LearntRef = Ref & { account: string; rootId: string; refundId?: string | undefined };

export const refKey = (account: string, { kind, value }: Ref): string => `${account}\n${kind}\n${value}`;
export const rootIdOf = (transfer: Transfer): string => transfer.parentId ?? transfer.id;

/** Only the objects named here are copied. Any other list or object is shared, so a rule must replace it, not change it. */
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

/** Whether an operator has closed this exact case. If the summary differs, the facts have changed and the case is new. */
export const isDismissed = ({ dismissedCases }: Transfer, key: string, summary: string): boolean =>
  dismissedCases?.some((dismissed) => dismissed.key === key && dismissed.summary === hashOf(summary)) ?? false;

/**
 * The result of one decision: copies of the transfers that it changes, and the notes, events and cases to store with them.
 * A draft does no I/O and never changes its snapshot, so it can simply be dropped if the decision throws or loses a race.
 */
export class Draft {
  readonly changed = new Map<string, Transfer>();
  readonly notes: Note[] = [];
  readonly events: AppEvent[] = [];
  readonly cases: CaseChange[] = [];
  readonly refs = new Map<string, LearntRef>();
  /** By `usageKey`: the daily caps that must still hold when this decision is committed. */
  readonly caps = new Map<string, bigint>();
  /** Each changed transfer as the app last heard of it. */
  private readonly published = new Map<string, VisibleState>();

  constructor(
    private readonly snapshot: Snapshot,
    readonly now: number,
    readonly policy: Policy,
  ) {}

  peek(id: string | undefined): Readonly<Transfer> | undefined {
    return id === undefined ? undefined : (this.changed.get(id) ?? this.snapshot.transfers.get(id));
  }

  /** Returns the copy of the transfer that may be changed, and marks it to be stored. */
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

  /** Attaches the refs to the attempt, except those that already belong to a transfer. */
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
    transfer.nextAction = undefined;
    this.closeCase(transfer, 'held', `The transfer is now ${status}.`);
    this.closeCase(transfer, 'no_answer', `The transfer is now ${status}.`);
    if (!isUnpaid(status)) transfer.failure = undefined;
    // A success after a failure closes the transfer anew. A later refund or reversal does not.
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

  /** Closes a case whose cause has gone. Any dismissal is forgotten too, so that the case opens again if the cause returns. */
  closeCase(transfer: Transfer, key: string, resolution: string): void {
    transfer.dismissedCases &&= transfer.dismissedCases.filter((dismissed) => dismissed.key !== key);
    if (!transfer.openCases.includes(key)) return;
    transfer.openCases = transfer.openCases.filter((open) => open !== key);
    this.cases.push({ opens: false, key: `${transfer.id}:${key}`, resolution });
    this.note(transfer, 'case', `Case closed: ${resolution}`);
  }

  /** Closes a case whose cause is still there, and remembers not to open it again for the same facts. */
  dismissCase(transfer: Transfer, key: string, summary: string, resolution: string): void {
    this.closeCase(transfer, key, resolution);
    transfer.dismissedCases = [...(transfer.dismissedCases ?? []), { key, summary: hashOf(summary) }];
    if (key === 'disagreement') transfer.disagreement = undefined;
  }

  /** Tells the app what has changed since it was last told. `fact` names what moved the money, if anything did. */
  publish(transfer: Transfer, fact = 'sums'): void {
    if (transfer.failure) {
      const { message } = transfer.failure;
      transfer.failure = { ...transfer.failure, message: masked(transfer, message) };
    }
    const before = this.published.get(transfer.id);
    const after = visibleState(transfer);
    if (!before || isSameState(before, after)) return;
    transfer.updatedAt = this.now;
    if (transfer.provisional) return;
    this.published.set(transfer.id, after);
    this.events.push(...announce(transfer, { before, after }, fact));
  }

  /** Makes the next `publish` send `action_required` again, although the action has not changed. */
  repeatAction(transfer: Transfer): void {
    const before = this.published.get(transfer.id);
    if (before) before.nextAction = '';
  }

  /** Ends the decision: publishes every change, and masks personal data in the notes. */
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
    this.published.set(transfer.id, visibleState(transfer));
    return transfer;
  }
}
