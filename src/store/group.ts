import { followFunding } from '../domain/funding/follow-funding.js';
import type { Outcome } from '../domain/news/report.js';
import { usageKey, usedBy } from '../domain/settlement/daily-usage.js';
import { post, type Posting } from '../domain/settlement/postings.js';
import { type CaseChange, Draft, type LearntRef, type Note, rootIdOf } from '../domain/transfer/draft.js';
import type { AppEvent } from '../domain/transfer/events.js';
import type { Policy, Transfer } from '../domain/transfer/transfer.js';
import type { JobKind } from '../domain/work/moves.js';
import { type Loaded, type Needs, remember } from './load.js';

export type CallbackRecord = {
  id: string;
  account_id: string;
  proof: string;
  outcome: Outcome | 'unreadable';
  transfer_id: string | undefined;
  call: unknown;
  due_at: string | undefined;
};

/** What a decision can do besides changing transfers. */
export type Desk = {
  /** The callback named by `callbackId` is already stored. */
  isRepeat: boolean;
  keep(callback: CallbackRecord): void;
  /** Ends a worker's lease on one of the transfer's jobs. */
  endLease(transferId: string, job: JobKind): void;
};

/** `decide` must be pure: it runs again, on fresh state, whenever its commit loses a race. */
export type Change<Result> = Needs & { decide(draft: Draft, desk: Desk): Result };

/** Decisions that will share one commit. Each sees what those before it did. */
export class Group {
  readonly transfers = new Map<string, Transfer>();
  readonly notes: Note[] = [];
  readonly events: AppEvent[] = [];
  readonly cases: CaseChange[] = [];
  readonly refs: LearntRef[] = [];
  readonly callbacks: CallbackRecord[] = [];
  readonly repeatedCallbacks: string[] = [];
  readonly endedLeases: string[] = [];
  readonly postings: Posting[] = [];
  /** Each changed transfer as it was loaded, or undefined if it is new. */
  readonly originals = new Map<string, Transfer | undefined>();
  /** By `usageKey`: the change in what an app has used, and the cap that must hold after it. */
  readonly usage = new Map<string, { change: bigint; cap: bigint | undefined }>();

  constructor(
    readonly loaded: Loaded,
    readonly now: number,
    readonly policy: Policy,
  ) {}

  get isEmpty(): boolean {
    return this.transfers.size + this.callbacks.length + this.repeatedCallbacks.length === 0;
  }

  /** If the decision throws, none of its changes reach the group. */
  add<Result>(change: Change<Result>): Result {
    const { loaded } = this;
    const draft = new Draft(loaded, this.now, this.policy);
    const kept: CallbackRecord[] = [];
    const endedLeases: string[] = [];
    const repeated = change.callbackId && loaded.storedCallbacks.has(change.callbackId) ? [change.callbackId] : [];
    const result = change.decide(draft, {
      isRepeat: repeated.length > 0,
      keep: (callback) => kept.push(callback),
      endLease: (id, job) => endedLeases.push(`${draft.edit(id).id} ${job}`),
    });
    followFunding(draft);
    draft.publishAll();

    for (const transfer of draft.changed.values()) {
      this.account(loaded.transfers.get(transfer.id), transfer, draft);
      remember(loaded, transfer);
      this.transfers.set(transfer.id, transfer);
      // The collection's version guards its refunds, so it is written whenever one of them is.
      const root = draft.peek(rootIdOf(transfer));
      if (root) this.transfers.set(root.id, root);
    }
    for (const [key, ref] of draft.refs) {
      loaded.owners.set(key, ref.rootId);
      this.refs.push(ref);
    }
    for (const { id } of kept) loaded.storedCallbacks.add(id);
    this.notes.push(...draft.notes);
    this.events.push(...draft.events);
    this.cases.push(...draft.cases);
    this.callbacks.push(...kept);
    this.repeatedCallbacks.push(...repeated);
    this.endedLeases.push(...endedLeases);
    return result;
  }

  /** Records what the change does to the wallet, and to the app's use of its daily cap. */
  private account(before: Transfer | undefined, transfer: Transfer, { caps }: Draft): void {
    if (!this.originals.has(transfer.id)) this.originals.set(transfer.id, before);
    this.postings.push(...post(before, transfer, this.now));
    const change = usedBy(transfer) - usedBy(before);
    if (change === 0n) return;
    const key = usageKey(transfer, transfer.createdAt);
    const earlier = this.usage.get(key);
    this.usage.set(key, { change: (earlier?.change ?? 0n) + change, cap: caps.get(key) ?? earlier?.cap });
    const used = this.loaded.usage.get(key);
    if (used !== undefined) this.loaded.usage.set(key, used + change);
  }
}
