/** Pauses and holds, shared by all instances. Their times are the database's, so no instance's clock can stretch one. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Sql, Statement } from '../db/database.js';
import { backoff, type Clock, MINUTE, SECOND } from '../domain/time.js';
import type { CaseKind } from '../domain/transfer/case-kinds.js';
import type { Candidate } from '../domain/work/jobs.js';
import { closeAccountCase, openAccountCase } from '../store/account-cases.js';
import { readBacklogs } from '../store/work.js';
import { EVERY_WALLET, type Hold, type HoldKey, type LateCause, type Pause, type Standing } from './standing.js';

/** How old an instance's knowledge of pauses and holds may be. */
const FRESH_MS = 250;
const FIRST_LATE_PROBE = 2 * SECOND;
const LONGEST_LATE_HOLD = 5 * MINUTE;

/**
 * While a queue reopens, each paid payout lets this many more go. If the float runs out again, the payouts in flight
 * are then only about a tenth as many as were paid.
 */
const RELEASED_BY_A_PAYOUT = '1.1';

const LATE_CASES = {
  provider_float_low: { kind: 'float_low', advice: 'Top up the balance' },
  configuration_error: {
    kind: 'provider_unavailable',
    advice: "The provider refuses the account's credentials or permissions. Correct them and reload",
  },
} as const;

const STANDINGS: Statement = {
  name: 'standings',
  text: `
    select id, paused, restored_to, coalesce(queries_resume_at > now(), false) as throttled,
      coalesce(queries_resume_at > now() - interval '5 seconds', false) as "atLimit", (
      select coalesce(json_agg(hold order by cause = 'provider_unavailable' desc, cause, wallet), '[]') from (
        select account_id as account, cause, wallet, probes, greatest(floor(allowance), (greatest(until, empty_until) <= now())::int) as tickets,
          floor(extract(epoch from since) * 1000) as since, floor(extract(epoch from now() - since) * 1000) as "ageMs"
        from holds where account_id = accounts.id
      ) hold
    ) as holds, (
      select coalesce(json_agg(json_build_object('purpose', purpose, 'account', account_id, 'currency', currency)), '[]')
      from pauses where account_id in (accounts.id, '')
    ) as pauses
    from accounts`,
};

type Row = Standing & { id: string; restored_to: Date | null };

const UNHINDERED: Standing = { paused: false, pauses: [], throttled: false, atLimit: false, holds: [] };

const THIS_HOLD = '(account_id, cause, wallet) = ($1, $2, $3)';
const IN_MS = (parameter: string) => `now() + ${parameter} * interval '1 ms'`;

const caseKeyOf = ({ account, cause, wallet }: HoldKey): string => `${cause}:${account}${wallet && `:${wallet}`}`;

export class Holds {
  private cached: { at: number; standings: Promise<Map<string, Standing>> } | undefined;

  constructor(
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  async of(account: string): Promise<Standing> {
    if (!this.cached || performance.now() - this.cached.at > FRESH_MS) {
      this.cached = { at: performance.now(), standings: this.read() };
    }
    return (await this.cached.standings).get(account) ?? UNHINDERED;
  }

  /**
   * Resolves once every instance knows. With `restoredTo`, each new transfer is treated as a possible repeat of one
   * that the restore lost, until the account is resumed.
   */
  async pause(account: string, restoredTo?: number): Promise<void> {
    const values = [account, restoredTo === undefined ? null : new Date(restoredTo)];
    await this.write(
      'update accounts set paused = true, restored_to = coalesce($2, restored_to) where id = $1',
      values,
    );
    await sleep(FRESH_MS * 1.5);
  }

  /**
   * Also ends holds and throttling. A queue that was held for float or settings starts at once, but reopens gradually.
   */
  async resume(account: string): Promise<void> {
    await this.write(
      'update accounts set paused = false, restored_to = null, queries_resume_at = null, next_slot_at = null where id = $1',
      [account],
    );
    for (const hold of (await this.of(account)).holds) {
      const reopensGradually = hold.cause !== 'provider_unavailable' && (await this.hasQueue(hold));
      if (reopensGradually)
        await this.change(hold, `update holds set until = now(), empty_until = null, probes = 0 where ${THIS_HOLD}`);
      else await this.lift(hold, 'An operator resumed the account.');
    }
    await sleep(FRESH_MS * 1.5);
  }

  /** Resolves once every instance knows. Resuming a whole account leaves these pauses as they are. */
  async setPause({ purpose, account, currency }: Pause, pausedBy: string | undefined): Promise<void> {
    const key = [purpose, account, currency];
    if (pausedBy)
      await this.write('insert into pauses values ($1, $2, $3, $4) on conflict do nothing', [...key, pausedBy]);
    else await this.write('delete from pauses where (purpose, account_id, currency) = ($1, $2, $3)', key);
    await sleep(FRESH_MS * 1.5);
  }

  async putOffQueries(account: string, pauseMs: number): Promise<void> {
    await this.write(
      `update accounts set queries_resume_at = greatest(queries_resume_at, ${IN_MS('$2')}) where id = $1`,
      [account, pauseMs],
    );
  }

  /** Opens the circuit, or keeps it open after a failed probe. */
  async trip(account: string, pauseMs: number, afterProbe: boolean): Promise<void> {
    await this.write(
      `insert into holds (account_id, cause, since, until) values ($1, 'provider_unavailable', now(), ${IN_MS('$2')})
       on conflict (account_id, cause, wallet) do update set until = excluded.until, allowance = 0 where $3`,
      [account, pauseMs, afterProbe],
    );
  }

  /** Holds payouts and refunds, or stops a queue that was reopening. */
  async holdOutgoing(account: string, cause: LateCause, emptyWallet: string): Promise<void> {
    const hold = { account, cause, wallet: cause === 'provider_float_low' ? emptyWallet : EVERY_WALLET };
    await this.change(
      hold,
      `insert into holds (account_id, cause, wallet, since, until) values ($1, $2, $3, now(), ${IN_MS('$4')})
       on conflict (account_id, cause, wallet) do update set allowance = 0, failed_at = now()`,
      FIRST_LATE_PROBE,
    );
    const { kind, advice } = LATE_CASES[cause];
    const from = hold.wallet ? `from the ${hold.wallet} wallet of ${account}` : `through ${account}`;
    const summary = `Payouts and refunds ${from} are waiting. ${advice}; they then go out by themselves.`;
    await this.openCase(hold, kind, summary);
  }

  /**
   * Opens the hold's case. If the hold was lifted meanwhile, nothing else would close the case, so it is closed here.
   */
  async openCase(hold: HoldKey, kind: CaseKind, summary: string): Promise<void> {
    await openAccountCase(this.sql, this.clock(), { key: caseKeyOf(hold), kind, account: hold.account, summary });
    const stands = await this.change(hold, `select from holds where ${THIS_HOLD}`);
    if (!stands) await closeAccountCase(this.sql, this.clock(), caseKeyOf(hold), 'The hold has ended.');
  }

  /** Wins the right to send one transfer through a hold. */
  async takeTicket(hold: Hold, timeoutMs: number): Promise<boolean> {
    // A late cause shows long after the send, so the next probe is scheduled now and not when this one is answered.
    const wait =
      hold.cause === 'provider_unavailable' ? timeoutMs : backoff(FIRST_LATE_PROBE, hold.probes + 1, LONGEST_LATE_HOLD);
    return this.change(
      hold,
      `update holds set allowance = greatest(allowance - 1, 0), probes = probes + (allowance < 1)::int,
         until = case when allowance < 1 then ${IN_MS('$4')} else until end
       where ${THIS_HOLD} and (allowance >= 1 or greatest(until, empty_until) <= now()) returning 1`,
      wait,
    );
  }

  /** No probe goes out for this long, as the wallet's balance shows that it would fail. */
  async knownEmptyFor(hold: HoldKey, ms: number): Promise<void> {
    await this.change(hold, `update holds set empty_until = ${IN_MS('$4')} where ${THIS_HOLD}`, ms);
  }

  /** Gives back a ticket whose transfer did not show whether the hold's cause is over. */
  async returnTicket(hold: HoldKey): Promise<void> {
    await this.change(hold, `update holds set allowance = allowance + 1 where ${THIS_HOLD}`);
  }

  /** A payout that was sent after the last failure has been paid. The hold ends once its queue has drained. */
  async widen(hold: Hold, sentAt: number, resolution: string): Promise<void> {
    const widened = await this.change(
      hold,
      `update holds set allowance = allowance + ${RELEASED_BY_A_PAYOUT}, probes = 0, until = ${IN_MS('$4')}
       where ${THIS_HOLD} and failed_at <= $5 returning 1`,
      FIRST_LATE_PROBE,
      new Date(sentAt),
    );
    if (widened && !(await this.hasQueue(hold))) await this.lift(hold, resolution);
  }

  async lift(hold: HoldKey, resolution: string): Promise<void> {
    const close = () => closeAccountCase(this.sql, this.clock(), caseKeyOf(hold), resolution);
    // The case is closed first so that a crash cannot leave it without its hold, and again in case it opened in
    // between.
    await close();
    await this.change(hold, `delete from holds where ${THIS_HOLD}`);
    await close();
  }

  private async hasQueue(hold: HoldKey): Promise<boolean> {
    const isHeld = ({ account, wallet }: Candidate) =>
      account === hold.account && [wallet, EVERY_WALLET].includes(hold.wallet);
    const backlogs = await readBacklogs(this.sql, this.clock());
    return backlogs.some(({ purpose, candidates }) => purpose === 'outgoing' && candidates.some(isHeld));
  }

  private async change({ account, cause, wallet }: HoldKey, statement: string, ...values: unknown[]): Promise<boolean> {
    return (await this.write(statement, [account, cause, wallet, ...values])).length > 0;
  }

  private async write(statement: string, values: unknown[]): Promise<unknown[]> {
    const rows = await this.sql.query(statement, values);
    this.cached = undefined;
    return rows;
  }

  private async read(): Promise<Map<string, Standing>> {
    const rows = await this.sql.query<Row>(STANDINGS);
    return new Map(
      rows.map(({ id, restored_to, ...standing }) => [id, { ...standing, restoredTo: restored_to?.getTime() }]),
    );
  }
}
