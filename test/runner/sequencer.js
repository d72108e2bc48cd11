import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import Sequencer from '@jest/test-sequencer';

const TESTS = fileURLToPath(new URL('..', import.meta.url));

/** A long file that started last would leave the other workers idle. */
const LONGEST_FIRST = [
  /salary-day/,
  /browser|conformance|quick-start|sick-database|bad-day|float.alerts|staging|fuzz/,
  /gateway.(load|recovery|outages|paying|changes|deadlines|sweep)|certify|small-files|cli.setup/,
  /./,
];
const rankOf = ({ path }) => LONGEST_FIRST.findIndex((files) => files.test(relative(TESTS, path)));

/** Jest starts the slowest files first only once it has timed them. Before that it goes by size, and some are tiny. */
export default class LongFilesFirst extends Sequencer {
  sort(tests) {
    const sorted = super.sort(tests);
    if (tests.every(({ duration }) => duration !== undefined)) return sorted;
    return sorted.toSorted((a, b) => rankOf(a) - rankOf(b));
  }
}
