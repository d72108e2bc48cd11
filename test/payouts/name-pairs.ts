import { readFileSync } from 'node:fs';
import { isPayable, matchNames } from '../../src/domain/names.js';

const [, same, different] = readFileSync('test/payouts/name-pairs.txt', 'utf8').split(/^\[\w+\]$/m);

const pairsIn = (part, keptAside) =>
  part
    .trim()
    .split('\n')
    .filter((_, index) => (index % 3 === 2) === keptAside)
    .map((line) => line.split(' | '));

/** The matcher's errors. Tune it on `measure(false)` alone, or the pairs that are kept aside measure nothing. */
export function measure(keptAside) {
  const pays = ([expected, holder]) => isPayable(matchNames(expected, holder));
  const [right, wrong] = [pairsIn(same, keptAside), pairsIn(different, keptAside)];
  return {
    same: right.length,
    stopped: right.filter((pair) => !pays(pair)),
    different: wrong.length,
    paid: wrong.filter(pays),
  };
}
