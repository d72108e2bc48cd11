/** Reads a day's pages from the provider, and moves the checkpoint after each. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Account } from '../../accounts/account.js';
import { callList } from '../../accounts/lists.js';
import type { StatementPage } from '../../adapter/lists.js';
import { Throttled } from '../../adapter/translate.js';
import { MINUTE, SECOND } from '../../domain/time.js';
import { walletId } from '../../domain/transfer/transfer.js';
import type { Gateway } from '../../runtime/gateway.js';
import type { Entry } from '../entries.js';
import { entriesAt } from './download.js';
import { dropUnsaved, type Job, keepEntries, save } from './job.js';
import { entryOf } from './rows.js';

const AT_ONCE = 500;
const MOST_PAGES = 100_000;
const RETRY_MS = 100;
/**
 * At first a page is fetched only when the account's rate limit has room to spare, so that transfers come first. After
 * this long it queues like any other call, so that it is never starved.
 */
const YIELDS_FOR = 30 * SECOND;
const QUEUES_FOR = 5 * SECOND;
const GIVES_UP_AFTER = 10 * MINUTE;

async function keepPage(gateway: Gateway, account: Account, job: Job, page: StatementPage, stop: AbortSignal) {
  if (!page.rows && !page.file) return;
  const wallet = page.wallet ? walletId(page.wallet.currency, page.wallet.name) : '';
  const batch: Entry[] = [];
  const entries = page.file ? entriesAt(account, page.file, stop) : (page.rows ?? []).map(entryOf);
  for await (const entry of entries) {
    const isInDay = entry.at >= +job.from && entry.at < +job.to;
    if (isInDay && batch.push(entry) >= AT_ONCE) await keepEntries(gateway.database, job, wallet, batch.splice(0));
  }
  await keepEntries(gateway.database, job, wallet, batch);
}

/** Waits out the account's limits, the provider's throttling and a report that is still being made. */
async function nextPage(gateway: Gateway, account: Account, job: Job, stop: AbortSignal): Promise<StatementPage> {
  const cursor = job.cursor ?? undefined;
  const began = performance.now();
  for (let waited = 0; waited < GIVES_UP_AFTER; waited = performance.now() - began) {
    stop.throwIfAborted();
    const page = await callList(gateway.gate, account, waited < YIELDS_FOR ? 0 : QUEUES_FOR, ({ statement }) =>
      statement?.page(job.from, job.to, cursor),
    ).catch((error: unknown) => {
      if (!(error instanceof Throttled)) throw error;
    });
    const isStuck = page?.next !== undefined && page.next === cursor;
    const isEndless = (isStuck && !page.waitMs) || job.pages >= MOST_PAGES;
    if (page && isEndless) throw new Error("The provider's list does not end");
    if (page && !isStuck) return page;
    await sleep(page?.waitMs ?? RETRY_MS, undefined, { signal: stop });
  }
  throw new Error('The account is paused or throttled, or the provider is still making the statement');
}

export async function fetchPages(gateway: Gateway, account: Account, job: Job, stop: AbortSignal): Promise<void> {
  await dropUnsaved(gateway.database, job);
  while (job.stage === 'fetch') {
    const page = await nextPage(gateway, account, job, stop);
    await keepPage(gateway, account, job, page, stop);
    const stage = page.next === undefined ? 'match' : 'fetch';
    Object.assign(job, { stage, cursor: page.next ?? null, pages: job.pages + 1 });
    await save(gateway.database, gateway.clock(), job);
  }
}
