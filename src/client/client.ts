import { setTimeout as sleep } from 'node:timers/promises';
import { type Call, type ClientOptions, Sender } from './sender.js';
import {
  type Batch,
  type BatchRequest,
  type BatchRow,
  type CaptureRequest,
  type CheckRecipientQuery,
  type CreateBatchQuery,
  type EventPage,
  type GetTransferQuery,
  type ListBatchesQuery,
  type ListBatchRowsQuery,
  type ListEventsQuery,
  type ListTransfersQuery,
  type RefundRequest,
  type Replies,
  ROUTES,
  type StartBatchRequest,
  type StartRequest,
  type Transfer,
  type TransferEvent,
} from './types.js';

export type CallOptions = { signal?: AbortSignal | undefined };

export type StartOptions = CallOptions & {
  /**
   * Identifies the transfer permanently. Derive it from a record that you have stored, as in `order-2041:payout`. The
   * client never generates one, because a random key would be lost in a crash, and the next run would pay again.
   */
  idempotencyKey: string;
  /** Resolves as soon as the transfer is stored, without waiting for the provider. */
  respondAsync?: boolean | undefined;
};

export type BatchOptions = Omit<StartOptions, 'respondAsync'> & CreateBatchQuery;

export type FeedOptions = CallOptions & {
  /** At the end of the feed, keep polling at this interval. Aborting `signal` then stops it with an error. */
  pollEveryMs?: number | undefined;
};

type Parts = Omit<Call, 'method' | 'path'> & { id?: string; query?: Record<string, string | number | undefined> };

function pathOf(template: string, { id, query = {} }: Parts): string {
  // An id that is empty, or is "..", would turn the path into that of a different call.
  if (template.includes('{id}') && !/^[\w-][\w.-]*$/.test(id ?? '')) throw new TypeError(`"${id}" is not an id.`);
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null);
  const search = new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)]));
  return template.replace('{id}', id ?? '') + (given.length > 0 ? `?${search.toString()}` : '');
}

function withKey(options: StartOptions | undefined): StartOptions {
  if (options && /^[!-~]([ -~]{0,253}[!-~])?$/.test(options.idempotencyKey ?? '')) return options;
  throw new TypeError(
    'Give an idempotencyKey of 1 to 255 ASCII characters, and the same one whenever you repeat the call.',
  );
}

type Page<Item> = { data: Item[]; next: string | null };

async function* allPages<Item>(after: string | undefined, read: (after: string | undefined) => Promise<Page<Item>>) {
  do {
    const { data, next } = await read(after);
    yield* data;
    after = next ?? undefined;
  } while (after);
}

const isChecked = ({ status }: Batch) => status !== 'checking';

/** An invalid batch can never run, so waiting for it to end would take for ever. */
const hasEnded = ({ status, ended_at }: Batch) => ended_at !== null || status === 'invalid';

/** A client for one app at one gateway. */
export class Momogate {
  private readonly sender: Sender;

  constructor(options: ClientOptions) {
    this.sender = new Sender(options);
  }

  /** Starts a collection or a payout. A decline is a transfer whose status is `failed`, and not an error. */
  async startTransfer(body: StartRequest, options: StartOptions) {
    return this.call('startTransfer', { ...withKey(options), body });
  }

  /** Refunds a collection: by default, all that is left of it. */
  async startRefund(id: string, body: RefundRequest, options: StartOptions) {
    return this.call('startRefund', { ...withKey(options), id, body });
  }

  /** A dry run, which stores nothing and moves no money. It throws any error that `startTransfer` would throw now. */
  checkTransfer(body: StartRequest, options?: CallOptions) {
    return this.call('checkTransfer', { ...options, body, readOnly: true });
  }

  getTransfer(id: string, { expand, ...options }: CallOptions & GetTransferQuery = {}) {
    return this.call('getTransfer', { ...options, id, query: { expand } });
  }

  /** The transfer's history, written for people to read. */
  async getTimeline(id: string, options?: CallOptions) {
    return (await this.call('getTimeline', { ...options, id })).data;
  }

  /** Captures an authorised card payment: by default, all of it. */
  captureTransfer(id: string, body: CaptureRequest = {}, options?: CallOptions) {
    return this.call('captureTransfer', { ...options, id, body });
  }

  /** If the transfer comes back still open, the cancel is under way, and the transfer may yet be paid. */
  cancelTransfer(id: string, options?: CallOptions) {
    return this.call('cancelTransfer', { ...options, id, body: {} });
  }

  /** Sends a payer's one-time code. It is never retried, as each try can count against the payer. */
  submitCode(id: string, code: string, options?: CallOptions) {
    return this.call('submitCode', { ...options, id, body: { code }, neverRetry: true });
  }

  /** Every transfer that matches, newest first. `limit` is the size of the pages in which they are fetched. */
  listTransfers(query: ListTransfersQuery = {}, options?: CallOptions): AsyncGenerator<Transfer, void> {
    return allPages(query.after, (after) => this.call('listTransfers', { ...options, query: { ...query, after } }));
  }

  /** Uploads the content of a CSV file or a workbook, or a list of payouts, to be checked. Nothing is sent. */
  async createBatch(content: Uint8Array | string | BatchRequest, options: BatchOptions) {
    const { idempotencyKey, signal } = withKey(options);
    const { reference, currency, country, provider } = options;
    const given = typeof content === 'string' || ArrayBuffer.isView(content) ? { file: content } : { body: content };
    return this.call('createBatch', {
      idempotencyKey,
      signal,
      query: { reference, currency, country, provider },
      ...given,
    });
  }

  getBatch(id: string, options?: CallOptions) {
    return this.call('getBatch', { ...options, id });
  }

  /** Resolves once the batch has been checked or, with `ended`, once no row is left open. Aborting `signal` throws. */
  async waitForBatch(id: string, until: 'checked' | 'ended', { pollEveryMs = 2000, signal }: FeedOptions = {}) {
    const isDone = until === 'checked' ? isChecked : hasEnded;
    for (;;) {
      const batch = await this.getBatch(id, { signal });
      if (isDone(batch)) return batch;
      await sleep(pollEveryMs, undefined, { signal });
    }
  }

  listBatches(query: ListBatchesQuery = {}, options?: CallOptions): AsyncGenerator<Batch, void> {
    return allPages(query.after, (after) => this.call('listBatches', { ...options, query: { ...query, after } }));
  }

  listBatchRows(id: string, query: ListBatchRowsQuery = {}, options?: CallOptions): AsyncGenerator<BatchRow, void> {
    return allPages(query.after, (after) => this.call('listBatchRows', { ...options, id, query: { ...query, after } }));
  }

  /** The problems and warnings, as CSV. */
  getBatchProblems(id: string, options?: CallOptions) {
    return this.call('getBatchProblems', { ...options, id });
  }

  /** Each row's outcome and receipt, as CSV. */
  getBatchResults(id: string, options?: CallOptions) {
    return this.call('getBatchResults', { ...options, id });
  }

  startBatch(id: string, body: StartBatchRequest, options?: CallOptions) {
    return this.call('startBatch', { ...options, id, body });
  }

  pauseBatch(id: string, options?: CallOptions) {
    return this.call('pauseBatch', { ...options, id });
  }

  resumeBatch(id: string, options?: CallOptions) {
    return this.call('resumeBatch', { ...options, id });
  }

  /** Permanently cancels the rows that have not been sent. */
  cancelBatch(id: string, options?: CallOptions) {
    return this.call('cancelBatch', { ...options, id });
  }

  /** Starts a new transfer for each row that has certainly failed. */
  retryBatch(id: string, options?: CallOptions) {
    return this.call('retryBatch', { ...options, id });
  }

  /** The feed, oldest first, in pages that are never empty. Store `next` in the transaction that books the page. */
  async *listEventPages(query: ListEventsQuery = {}, options: FeedOptions = {}): AsyncGenerator<EventPage, void> {
    const { pollEveryMs, signal } = options;
    for (let { after } = query; ; ) {
      const page = await this.call('listEvents', { signal, query: { ...query, after } });
      after = page.next;
      if (page.data.length > 0) yield page;
      else if (pollEveryMs === undefined) return;
      else await sleep(pollEveryMs, undefined, { signal });
    }
  }

  /** The feed, event by event. */
  async *listEvents(query?: ListEventsQuery, options?: FeedOptions): AsyncGenerator<TransferEvent, void> {
    for await (const { data } of this.listEventPages(query, options)) yield* data;
  }

  /** The accounts that this app may use, and what each can do. */
  async listProviders(options?: CallOptions) {
    return (await this.call('listProviders', { ...options })).data;
  }

  getBalance(provider: string, options?: CallOptions) {
    return this.call('getBalance', { ...options, id: provider });
  }

  /** Looks up the holder of a wallet or bank account, through one provider account. */
  checkRecipient(provider: string, query: CheckRecipientQuery, options?: CallOptions) {
    return this.call('checkRecipient', { ...options, id: provider, query });
  }

  /** Looks up the holder through the accounts that the routes would choose for a payout. */
  findRecipient(query: CheckRecipientQuery, options?: CallOptions) {
    return this.call('findRecipient', { ...options, query });
  }

  async listBanks(country: string, options?: CallOptions) {
    return (await this.call('listBanks', { ...options, query: { country } })).data;
  }

  async listNetworks(country: string, options?: CallOptions) {
    return (await this.call('listNetworks', { ...options, query: { country } })).data;
  }

  private async call<Name extends keyof Replies>(name: Name, parts: Parts): Promise<Replies[Name]> {
    const { method, path } = ROUTES[name];
    return (await this.sender.send({ ...parts, method, path: pathOf(path, parts) })) as Replies[Name];
  }
}

/**
 * Whether you may try again or refund the sender, because no money moved or all of it came back. A provider can still
 * contradict itself later. You then get `transfer.succeeded`, and an operator gets a case.
 */
export function hasCertainlyFailed({ status, failure }: Pick<Transfer, 'status' | 'failure'>): boolean {
  if (status === 'reversed') return true;
  const isUnpaid = status === 'failed' || status === 'expired' || status === 'cancelled';
  return isUnpaid && (failure?.certainty === 'not_sent' || failure?.certainty === 'confirmed');
}
