/** What the run prints. */
import type { Verdict } from './audit/audit.js';
import { RULES } from './audit/catalogue.js';
import type { Violation } from './audit/findings.js';
import { groupBy, Tally } from './tally.js';

type Counted = keyof Verdict['counts'] | 'faults' | 'scenes';

/** One seed's outcome. It is plain JSON, so that it can be kept in a file and summed later. */
export type Result = {
  seed: number;
  startedAt: number;
  endedAt: number;
  counts: Record<Counted, Record<string, number>>;
  violations: Violation[];
};

export const MOST_VIOLATIONS_SHOWN = 40;

const row = (times: number, name: string) => `${`${times}`.padStart(9)}  ${name}`;
const percent = (part: number, whole: number, decimals: number) => `${((100 * part) / whole).toFixed(decimals)}%`;

function sumOf(results: Result[], what: Counted): Tally {
  const sum = new Tally();
  for (const { counts } of results) for (const [name, times] of Object.entries(counts[what])) sum.count(name, times);
  return sum;
}

function table(title: string, tally: Tally): string[] {
  const rows = [...tally].toSorted(([a], [b]) => a.localeCompare(b));
  return ['', `${title}: ${tally.total}`, ...rows.map(([name, times]) => row(times, name))];
}

function peopleTable(people: Tally, transfers: number): string[] {
  const rows = [...people].toSorted(([, a], [, b]) => b - a);
  return [
    '',
    `Transfers that need a person: ${people.total} (${percent(people.total, transfers, 2)} of all)`,
    ...rows.map(([why, times]) => row(times, `${percent(times, transfers, 2).padStart(6)}  ${why}`)),
  ];
}

function rulesTable(judged: Tally): string[] {
  const rules = Object.entries(RULES).flatMap(([group, ofGroup]) =>
    Object.entries(ofGroup).map(([rule, unit]) => ({
      times: judged.get(rule) ?? 0,
      name: `${group}: ${rule} (${unit})`,
    })),
  );
  const exercised = rules.filter(({ times }) => times > 0).length;
  return [
    '',
    `Rules that had something to judge: ${exercised} of ${rules.length}`,
    ...rules.map(({ times, name }) => row(times, name)),
  ];
}

/** The time during which any seed was running. Seeds overlap, and the parts of a run may be hours apart. */
function secondsTaken(results: Result[]): number {
  let [ms, reached] = [0, 0];
  for (const { startedAt, endedAt } of results.toSorted((a, b) => a.startedAt - b.startedAt)) {
    ms += Math.max(0, endedAt - Math.max(startedAt, reached));
    reached = Math.max(reached, endedAt);
  }
  return ms / 1000;
}

export function describeWait(seed: number, { violations }: Verdict, leftMs: number): string {
  const behind = violations.filter(({ mayMend }) => mayMend);
  const [first] = behind;
  const example = first ? `, such as ${first.transferId ?? 'this'}: ${first.rule}. ${first.detail}` : '.';
  return `seed ${seed}: waiting up to ${Math.round(leftMs / 1000)} s for ${behind.length} things to settle${example}`;
}

/** A line for the seed and, for each violation, what is needed to look into it. `timelines` go by transfer id. */
export function describeSeed(result: Result, timelines: Map<string, string[]>): string {
  const { seed, violations } = result;
  const [transfers, people] = [sumOf([result], 'transfers').total, sumOf([result], 'people').total];
  const seconds = Math.round(secondsTaken([result]));
  const lines = [
    `seed ${seed}: ${transfers} transfers in ${seconds} s, ${people} for a person, ${violations.length} violations`,
  ];
  for (const [id, found] of groupBy(violations.slice(0, MOST_VIOLATIONS_SHOWN), ({ transferId }) => transferId)) {
    lines.push('', ...found.map(({ rule, detail }) => `VIOLATION seed ${seed} ${id ?? '-'} [${rule}] ${detail}`));
    lines.push(...(timelines.get(id ?? '') ?? []).map((line) => `    ${line}`));
  }
  return lines.join('\n');
}

/** The sum of all seeds. A transfer fails once however many rules it breaks, and a violation about none counts as one. */
export function summarise(results: Result[]): { text: string; failed: number } {
  const sum = (what: Counted) => sumOf(results, what);
  const [transfers, faulted, seconds] = [sum('transfers').total, sum('faulted').total, secondsTaken(results)];
  const violations = results.flatMap((result) => result.violations);
  const broken = new Tally();
  for (const { rule } of violations) broken.count(rule);
  const failedTransfers = new Set(violations.flatMap(({ transferId }) => transferId ?? [])).size;
  const failed = failedTransfers + violations.filter(({ transferId }) => !transferId).length;
  const lines = [
    ...table('Transfers', sum('transfers')),
    ...table('Transfers by play', sum('byPlay')),
    ...table('Scenes played to their end', sum('scenes')),
    ...table('What the plays brought about', sum('brought')),
    ...table('Faults injected', sum('faults')),
    '',
    `Transfers that met a fault of their own: ${faulted} (${percent(faulted, transfers, 0)})`,
    ...rulesTable(sum('judged')),
    ...peopleTable(sum('people'), transfers),
    ...table('Findings that a play accounts for', sum('waived')),
    ...table("Providers' balances that equal the ledger's", sum('balances')),
    ...table('Set apart from those balances', sum('setApart')),
    ...table('Violations', broken),
    '',
    `Seeds: ${results.map(({ seed }) => seed).join(', ')}`,
    `${Math.round(seconds)} s, ${Math.round(transfers / seconds)} transfers a second`,
    `chaos: ${transfers - failedTransfers} passed, ${failed} failed`,
  ];
  return { text: lines.join('\n'), failed };
}
