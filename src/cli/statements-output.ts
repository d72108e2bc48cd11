/** How the `statements` commands print their progress and results. */
import type { Sql } from '../db/database.js';
import { divergenceInWords } from '../float/proof.js';
import { findingPages, findingsPage, inWords } from '../statements/findings.js';
import { gapInWords } from '../statements/gaps.js';
import type { Progress, Summary } from '../statements/import.js';
import { balanceBreakInWords } from '../statements/posting.js';
import { TO_LOOK_AT, VERDICTS } from '../statements/reasons.js';
import { printable, printTable } from './output.js';

const BAR_WIDTH = 30;
const SHOWN_OF_EACH = 20;
/** Rows that are compared with no transfer, and go into the ledger. */
const POSTED = new Set(['fees', 'withdrawals', 'top_ups']);

/** Redrawn in place on a terminal. A log gets a line for each quarter. */
export function progressBar(): { draw(progress: Progress): void; clear(): void } {
  const { stderr } = process;
  const steps = stderr.isTTY ? 100 : 4;
  const clear = () => stderr.isTTY && stderr.write('\r\x1b[K');
  let shown = '';
  return {
    clear,
    draw({ step, fraction }) {
      const part = Math.floor(fraction * steps) / steps;
      const bar = '#'.repeat(Math.round(part * BAR_WIDTH)).padEnd(BAR_WIDTH, '-');
      const line = `[${bar}] ${Math.round(part * 100)}% ${step}`;
      if (line === shown) return;
      shown = line;
      clear();
      stderr.write(stderr.isTTY ? line : `${line}\n`);
    },
  };
}

/** Yields one JSON object in pieces, because an import can have too many rows to hold in memory. */
export async function* asJson(sql: Sql, head: object, imports: Summary[]): AsyncGenerator<string> {
  yield `${JSON.stringify(head).slice(0, -1)},"details":{`;
  for (const [index, verdict] of VERDICTS.entries()) {
    yield `${index > 0 ? ',' : ''}"${verdict}":[`;
    let comma = '';
    for (const { import_id } of imports) {
      for await (const page of findingPages(sql, import_id, verdict)) {
        yield comma + page.map((finding) => JSON.stringify({ ...finding, cursor: undefined })).join(',');
        comma = ',';
      }
    }
    yield ']';
  }
  yield '}}\n';
}

/** Adds up several imports into the same shape as the summary of one. */
export function combinedSummary(account: string, imports: Summary[]) {
  const totals = <Name extends string>(names: readonly Name[], parts: Record<NoInfer<Name>, number>[]) =>
    Object.fromEntries(names.map((name) => [name, parts.reduce((total, part) => total + part[name], 0)]));
  const ignored = imports.map((one) => one.ignored);
  return {
    account,
    period: { from: imports[0]?.period?.from, to: imports.at(-1)?.period?.to },
    ties: imports.every(({ ties }) => ties),
    ...totals(['rows', ...VERDICTS, 'cases_opened', 'cases_closed'], imports),
    ignored: totals(Object.keys(ignored[0] ?? {}), ignored),
    imports,
  };
}

export async function printSummary(sql: Sql, summary: Summary): Promise<void> {
  const { period, ignored } = summary;
  console.log(
    `${summary.account}: ${summary.rows} rows, read as ${summary.layout}. This is import ${summary.import_id}.`,
  );
  if (period) console.log(`Period: ${period.from} to ${period.to}. Local times: ${summary.time_zone ?? 'none'}.`);
  const counts = [...VERDICTS.map((verdict) => [verdict, summary[verdict]] as const), ...Object.entries(ignored)];
  console.log();
  printTable(
    counts
      .filter(([name, count]) => count > 0 || !(name in ignored || name === 'at_edge'))
      .map(([name, count]) => ({
        result: name in ignored ? `${POSTED.has(name) ? 'ledger' : 'ignored'}: ${name}` : name,
        count: `${count}`,
      })),
  );
  for (const verdict of TO_LOOK_AT.filter((kind) => summary[kind] > 0)) {
    const findings = await findingsPage(sql, summary.import_id, verdict, { limit: SHOWN_OF_EACH });
    console.log();
    printTable(findings.map((finding) => ({ transfer: finding.transfer_id ?? '-', [verdict]: inWords(finding) })));
    if (summary[verdict] > findings.length) console.log(`${summary[verdict] - findings.length} more: use --json.`);
  }
  const notes = (summary.float ?? []).flatMap(({ wallet, closing, provider_closing, parts_at }) =>
    parts_at && parts_at.cause !== 'jump'
      ? `The ${wallet} ledger closes at ${closing}, and the statement at ${provider_closing}. ${divergenceInWords(wallet, parts_at)}`
      : [],
  );
  for (const note of [
    ...(summary.balance_breaks ?? []).map(balanceBreakInWords),
    ...(summary.gaps ?? []).map(gapInWords),
    ...notes,
  ]) {
    console.log(`\n${printable(note)}`);
  }
  const outcome = summary.ties ? 'The statement ties.' : 'The statement does not tie.';
  console.log(`\n${outcome} Cases opened: ${summary.cases_opened}, closed: ${summary.cases_closed}.`);
}
