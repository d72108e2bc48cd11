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
  // Most tests wait on sockets and timers, so two workers pay off even on two cores.
  maxWorkers: 2,
};
