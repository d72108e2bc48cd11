/**
 * A provider's README is the one list of its unconfirmed facts. A comment in a row says which check bears on it:
 *
 *   <!-- certify: payout.proof -->            held if that check passes, and failed if it fails
 *   <!-- certify confirms: payout -->         the check can fail for other causes, so the fact is held or not tried
 *   <!-- certify: payout.repeat=absent -->    held if the guard is found so, and failed if it is found otherwise
 *   <!-- certify refutes: payout.repeat -->   a run can show it false, but never true
 *   <!-- certify in UGX: collection.seen -->  only a run in that currency says anything
 *
 * With several checks, it fails if any does, and holds if all do.
 */
import type { Check } from './terms.js';

export type Fact = { fact: string; reading: string; result: 'held' | 'failed' | 'not_tried'; checks: string[] };

const TAG = /\s*<!-- certify(?: (confirms|refutes))?(?: in ([A-Z]{3}))?: ([a-z.= ]+) -->/;

const letters = (name: string) => name.toLowerCase().replace(/[^a-z0-9]/g, '');

/** The rows of the table. Where a README covers several providers, its first column names them. */
function rowsIn(readme: string, provider: string): string[][] {
  const section = /^## Unconfirmed facts.*\n([^]*?)(?=^## |$(?![^]))/m.exec(readme)?.[1] ?? '';
  const [head = [], , ...rows] = (section.match(/^\|.*\|/gm) ?? []).map((line) =>
    line
      .split(/(?<!\\)\|/)
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
  if (head[0] !== 'Provider') return rows;
  return rows.filter(([name = '']) => letters(name) === letters(provider)).map((row) => row.slice(1));
}

function bearing(condition: string, checks: Check[]): Fact['result'] {
  const [id, guard] = condition.split('=');
  const check = checks.find((each) => each.id === id);
  // A call to a secret URL passes, but says nothing of how the provider signs.
  if (!check || check.result === 'not_tried' || check.proof === 'unsigned') return 'not_tried';
  return (guard ? check.guard === guard : check.result === 'passed') ? 'held' : 'failed';
}

/** `only` is `confirms` or `refutes` where the checks can settle the fact in one direction alone. */
function resultOf(found: Fact['result'][], only: string | undefined): Fact['result'] {
  if (found.includes('failed')) return only === 'confirms' ? 'not_tried' : 'failed';
  const allHeld = found.length > 0 && found.every((each) => each === 'held');
  return allHeld && only !== 'refutes' ? 'held' : 'not_tried';
}

export function judgeFacts(readme: string, provider: string, currency: string, checks: Check[]): Fact[] {
  return rowsIn(readme, provider).map((cells) => {
    const [, only, onlyIn = currency, named] = TAG.exec(cells.join(' ')) ?? [];
    const [fact = '', reading = ''] = cells.map((cell) => cell.replace(TAG, ''));
    const conditions = named?.split(' ') ?? [];
    const found = onlyIn === currency ? conditions.map((condition) => bearing(condition, checks)) : [];
    const result = resultOf(found, only);
    return { fact, reading, result, checks: conditions.map((condition) => condition.replace(/=.*/, '')) };
  });
}
