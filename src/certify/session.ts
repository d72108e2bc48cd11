import { setTimeout as sleep } from 'node:timers/promises';
import type { Account } from '../accounts/account.js';
import type { Provider } from '../adapter/contract.js';
import type { Read } from '../codes/meanings.js';
import type { Station } from './station.js';
import type { Tape, Use } from './tape.js';
import type { Check, Part, Person, Terms, Verdict } from './terms.js';

/** What all the checks of one run share. */
export class Session {
  readonly account: Account;
  readonly checks: Check[] = [];
  /** Statuses and codes that neither the adapter nor the account's `codes` list. */
  readonly unlisted = new Set<string>();
  /** One-time codes, which no output may hold. */
  readonly codes: string[] = [];

  constructor(
    readonly station: Station,
    readonly tape: Tape,
    readonly terms: Terms,
    readonly person: Person,
    readonly realMoney: boolean,
    readonly stopping: AbortSignal,
  ) {
    this.account = station.account;
  }

  wants(part: Part): boolean {
    return !this.terms.skip.includes(part);
  }

  /** Whether a check has failed whose id matches `ids`. */
  hasFailed(ids = /./): boolean {
    return this.checks.some(({ id, result }) => result === 'failed' && ids.test(id));
  }

  note(id: string, verdict: Verdict): void {
    this.checks.push({ id, ...verdict });
    this.person.say(`${verdict.result.replace('_', ' ').padEnd(10)} ${id}: ${verdict.detail}`);
  }

  /** Returns the news, and records each code in it that the account's `codes` give no meaning. */
  understand<News>({ news, met }: Read<News>): News {
    const { account } = this;
    for (const { code } of met) if (!account.meaningOf(code)) this.unlisted.add(account.redactor.text(code));
    return news;
  }

  /** Opens the provider for one call, which is recorded for the transcript. */
  open(during: string, use: Use): Provider {
    return this.tape.record(during, use, () => this.account.open().provider);
  }

  /**
   * Reads callbacks and calls `meanwhile` until `isDone`. Returns false if time runs out or the run is stopped first.
   */
  async waitFor(isDone: () => boolean, limitMs: number, meanwhile?: () => Promise<void>): Promise<boolean> {
    const deadline = Date.now() + limitMs;
    for (;;) {
      await this.station.inbox.sort();
      if (!isDone()) await meanwhile?.();
      if (isDone()) return true;
      if (Date.now() >= deadline || this.stopping.aborted) return false;
      await sleep(Math.min(this.terms.pollMs, 250));
    }
  }
}
