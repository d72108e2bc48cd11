import Sequencer from '@jest/test-sequencer';

/** Each of these takes half a minute or more. One that started last would leave the other workers idle. */
const LONG_FILES = /salary-day|browser|conformance|quick-start|sick-database|bad-day|float.alerts|staging|fuzz/;

/** Jest starts the slowest files first only once it has timed them. Before that it goes by size, and some are tiny. */
export default class LongFilesFirst extends Sequencer {
  sort(tests) {
    const sorted = super.sort(tests);
    if (tests.every(({ duration }) => duration !== undefined)) return sorted;
    return sorted.toSorted((a, b) => LONG_FILES.test(b.path) - LONG_FILES.test(a.path));
  }
}
