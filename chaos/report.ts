import type { Verdict } from './audit/audit.js';
import { groupBy, Tally } from './tally.js';

export type Result = Verdict & { seed: number; faults: Tally; scenes: Tally; timelines: Map<string, string[]> };

const MOST_VIOLATIONS_SHOWN = 40;

function table(title: string, tally: Tally): string[] {
  const rows = [...tally].toSorted(([a], [b]) => a.localeCompare(b));
  return ['', `${title}: ${tally.total}`, ...rows.map(([name, times]) => `${`${times}`.padStart(9)}  ${name}`)];
}

export function describeWait(seed: number, { violations }: Verdict, leftMs: number): string {
  const behind = violations.filter(({ mayMend }) => mayMend);
  const example = behind[0] ? `, such as: ${behind[0].rule}. ${behind[0].detail}` : '.';
  return `seed ${seed}: waiting up to ${Math.round(leftMs / 1000)} s for ${behind.length} things to settle${example}`;
}

/** A line for the seed and, for each violation, what is needed to look into it. */
export function describeRound({ seed, transfers, violations, people, timelines }: Result): string {
  const counts = `${transfers.total} transfers, ${people.total} for a person, ${violations.length} violations`;
  const lines = [`seed ${seed}: ${counts}`];
  for (const [id, found] of groupBy(violations.slice(0, MOST_VIOLATIONS_SHOWN), ({ transferId }) => transferId)) {
    lines.push('', ...found.map(({ rule, detail }) => `VIOLATION seed ${seed} ${id ?? '-'} [${rule}] ${detail}`));
    lines.push(...(timelines.get(id ?? '') ?? []).map((line) => `    ${line}`));
  }
  return lines.join('\n');
}

/** The sum of all seeds. A transfer fails once however many rules it breaks, and a violation about none counts as one. */
export function summarise(results: Result[], seconds: number): { text: string; failed: number } {
  const sum = (pick: (result: Result) => Tally) => {
    const tally = new Tally();
    for (const result of results) tally.include(pick(result));
    return tally;
  };
  const transfers = sum((result) => result.transfers);
  const faulted = results.reduce((total, result) => total + result.faulted, 0);
  const violations = results.flatMap((result) => result.violations);
  const broken = new Tally();
  for (const { rule } of violations) broken.count(rule);
  const failedTransfers = new Set(violations.flatMap(({ transferId }) => transferId ?? [])).size;
  const failed = failedTransfers + violations.filter(({ transferId }) => !transferId).length;
  const lines = [
    ...table('Transfers', transfers),
    ...table(
      'Transfers by play',
      sum(({ byPlay }) => byPlay),
    ),
    ...table(
      'Scenes played to their end',
      sum(({ scenes }) => scenes),
    ),
    ...table(
      'What the plays brought about',
      sum(({ brought }) => brought),
    ),
    ...table(
      'Faults injected',
      sum(({ faults }) => faults),
    ),
    '',
    `Transfers that met a fault of their own: ${faulted} (${Math.round((100 * faulted) / transfers.total)}%)`,
    ...table(
      'Transfers that need a person',
      sum(({ people }) => people),
    ),
    ...table(
      'Findings that a play accounts for',
      sum(({ waived }) => waived),
    ),
    ...table(
      "Providers' balances that equal the ledger's",
      sum(({ balances }) => balances),
    ),
    ...table(
      'Set apart from those balances',
      sum(({ setApart }) => setApart),
    ),
    ...table('Violations', broken),
    '',
    `${Math.round(seconds)} s, ${Math.round(transfers.total / seconds)} transfers a second`,
    `chaos: ${transfers.total - failedTransfers} passed, ${failed} failed`,
  ];
  return { text: lines.join('\n'), failed };
}
