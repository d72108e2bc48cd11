/** Checks every row of a batch, and then the whole. It gives way to live traffic after every row. */
import { setTimeout as sleep } from 'node:timers/promises';
import { type Sql, storableJson, storableText } from '../db/database.js';
import { formatMinor } from '../domain/money.js';
import { SECOND } from '../domain/time.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import { transfersWhere } from '../store/read.js';
import { holdsReference } from '../transfers/admission.js';
import { type Batch, LEASE, Overtaken, type Report, readBatch } from './batch.js';
import { checkName, type Examined, examine, isOfName } from './check-row.js';
import { findingsOf } from './entry.js';
import { giveWay } from './give-way.js';
import { referenceOf } from './payout.js';
import { type CheckedRow, type Row, rowsAfter, storeChecked } from './rows.js';
import { warningsOfWhole } from './warnings.js';

const ROWS_AT_ONCE = 250;
const LOOK_UPS_AT_ONCE = 4;

/** The totals of the rows so far, and the references and payments that a later row could repeat. */
class Tally {
  problems = 0;
  warnings = 0;
  readonly totals = new Map<string, bigint>();
  private readonly references = new Map<string, number>();
  private readonly payments = new Map<string, number>();

  noteRepeats({ line, found, planned }: Examined, reference: string | null): void {
    const firstWith = (seen: Map<string, number>, key: string) => seen.get(key) ?? void seen.set(key, line);
    const namesake = reference === null ? undefined : firstWith(this.references, reference);
    if (namesake) {
      const message = `is also that of row ${namesake}. Give each payout its own.`;
      found.problems.push({ code: 'duplicate_reference', field: 'reference', message });
    }
    if (!planned) return;
    const { phone, amount, currency, details } = planned.transfer;
    const twin = firstWith(
      this.payments,
      JSON.stringify([phone ?? details.bank ?? details.merchant, `${amount}`, currency]),
    );
    if (twin && twin !== namesake)
      found.warnings.push({
        code: 'repeated_payment',
        field: 'amount',
        message: `is also paid to this payee in row ${twin}.`,
      });
    this.totals.set(currency, (this.totals.get(currency) ?? 0n) + amount);
  }

  count({ entry }: CheckedRow): void {
    const { problems, warnings } = findingsOf(entry);
    this.problems += problems.length;
    this.warnings += warnings.length;
  }
}

/** The app's payouts that have any of these references. The app is compared last, for the reason in store/load.ts. */
const namesakesOf = (sql: Sql, appId: string, references: (string | null)[]) =>
  transfersWhere(
    sql,
    `id = any(array(select found.id from unnest($2::text[]) wanted (reference), lateral (
       select id, app_id from transfers where reference = wanted.reference and type = 'payout' offset 0) found
       where found.app_id = $1))`,
    [appId, references.map((one) => one && storableText(one))],
  );

function noteUse({ found }: Examined, namesakes: Transfer[]): void {
  const holder = namesakes.find(holdsReference);
  const doubtful = namesakes.find(({ failure }) => failure?.certainty === 'unconfirmed');
  if (holder) {
    const message = `belongs to ${holder.id}, which is ${holder.status}. A second payout could pay twice.`;
    found.problems.push({ code: 'duplicate_reference', field: 'reference', message });
  } else if (doubtful) {
    const message = `belongs to ${doubtful.id}, which may yet be paid. The row will wait for an operator.`;
    found.warnings.push({ code: 'reference_in_doubt', field: 'reference', message });
  }
}

/** A check that was cut short starts again, but looks up no name twice. */
async function checkNames(gateway: Gateway, rows: Examined[], goOn: () => void): Promise<void> {
  for (const { entry, found } of rows) {
    found.problems.push(...(entry.checked?.problems.filter(isOfName) ?? []));
    found.warnings.push(...(entry.checked?.warnings.filter(isOfName) ?? []));
  }
  const wanted = rows.filter(
    ({ entry, found, planned }) =>
      planned?.transfer.details.verify_name && !entry.checked && entry.problems.length + found.problems.length === 0,
  );
  for (let start = 0; start < wanted.length; start += LOOK_UPS_AT_ONCE) {
    await Promise.all(wanted.slice(start, start + LOOK_UPS_AT_ONCE).map((row) => checkName(gateway, row)));
    goOn();
  }
}

function checkedRow({ line, entry, found, planned }: Examined): CheckedRow {
  const [outlet] = planned?.outlets ?? [];
  const plan = outlet && {
    account_id: outlet.account.id,
    wallet: outlet.wallet ?? '',
    amount: `${planned?.transfer.amount}`,
  };
  return { line, entry: { ...entry, checked: found }, plan };
}

async function checkPage(gateway: Gateway, batch: Batch, tally: Tally, page: Row[], goOn: () => void) {
  const rows: Examined[] = [];
  for (const { line, entry } of page) if (entry) rows.push(await giveWay(await examine(gateway, batch, line, entry)));
  const references = rows.map(({ line, entry }) => referenceOf(batch, line, entry));
  const inUse = await namesakesOf(gateway.database, batch.app_id, references);
  for (const [index, row] of rows.entries()) {
    const reference = references[index] ?? null;
    tally.noteRepeats(row, reference);
    noteUse(
      row,
      inUse.filter((one) => one.reference === reference),
    );
  }
  await checkNames(gateway, rows, goOn);
  const checked = rows.map(checkedRow);
  for (const row of checked) tally.count(row);
  return checked;
}

/** `goOn` is told how many rows are done, and throws to end the check. */
async function checkAll(gateway: Gateway, batch: Batch, goOn: (done: number) => void): Promise<void> {
  const { database } = gateway;
  const tally = new Tally();
  let checked: CheckedRow[] = [];
  for (let done = 0; done === 0 || checked.length > 0; done += ROWS_AT_ONCE) {
    goOn(done);
    const checkNext = async (after = 0) => {
      const page = await rowsAfter(database, batch.id, after, ROWS_AT_ONCE, 'content is not null');
      return checkPage(gateway, batch, tally, page, () => goOn(done));
    };
    // The database stores one page while we check the next.
    [checked] = await Promise.all([checkNext(checked.at(-1)?.line), storeChecked(database, batch.id, checked)]);
  }
  const fileWarnings = await warningsOfWhole(gateway, batch, tally.totals);
  const report: Report = {
    totals: Object.fromEntries([...tally.totals].map(([currency, total]) => [currency, formatMinor(total, currency)])),
    problems: tally.problems,
    warnings: tally.warnings + fileWarnings.length,
    fileWarnings,
  };
  await gateway.database.query(
    `update batches set status = $2, report = $3, checked_to = row_count, due_at = null, leased_until = null
     where id = $1 and status = 'checking'`,
    [batch.id, report.problems > 0 ? 'invalid' : 'ready', storableJson(report)],
  );
}

/** The caller has the lease. It is renewed on a timer, since one look-up can take longer than a lease lasts. */
export async function checkBatch(gateway: Gateway, batch: Batch, isStopping = () => false): Promise<void> {
  const progress = { done: 0, isWanted: true };
  const finished = new AbortController();
  const renew = async () => {
    while (await sleep(SECOND, true, { signal: finished.signal }).catch(() => false)) {
      const kept = await gateway.database.query(
        `update batches set leased_until = now() + $2 * interval '1 ms', checked_to = least(row_count, greatest(checked_to, $3))
         where id = $1 and status = 'checking' returning 1`,
        [batch.id, LEASE, progress.done],
      );
      progress.isWanted = kept.length > 0;
    }
  };
  gateway.inBackground('Keeping the lease on a batch', renew());
  await checkAll(gateway, batch, (done) => {
    if (isStopping() || !progress.isWanted) throw new Overtaken();
    progress.done = done;
  }).finally(() => finished.abort());
}

/** For a command, which may have no running service beside it. Resolves once this process or another has checked it. */
export async function haveChecked(gateway: Gateway, id: string): Promise<Batch> {
  for (;;) {
    const batch = await readBatch(gateway.database, id);
    if (batch.status !== 'checking') return batch;
    const leased = await gateway.database.query(
      `update batches set leased_until = now() + $2 * interval '1 ms'
       where id = $1 and status = 'checking' and (leased_until is null or leased_until <= now()) returning 1`,
      [id, LEASE],
    );
    await (leased.length > 0 ? checkBatch(gateway, batch) : sleep(SECOND)).catch((error: unknown) => {
      if (!(error instanceof Overtaken)) throw error;
    });
  }
}
