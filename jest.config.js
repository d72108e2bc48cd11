import { availableParallelism } from 'node:os';

export default {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  globalSetup: './test/runner/global-setup.js',
  globalTeardown: './test/runner/global-teardown.js',
  // Node loads the tests itself, so jest has nothing to transform.
  testRunner: './test/runner/run-file.js',
  transform: {},
  injectGlobals: false,
  testTimeout: 60_000,
  testSequencer: './test/runner/sequencer.js',
  // Tests spend most of their time waiting on sockets and timers, so there are three workers for each core.
  maxWorkers: Math.min(3 * availableParallelism(), 8),
};
