/**
 * Runs a test file with circus, jest's usual framework, but outside jest's sandbox. The sandbox would load and compile
 * the whole product again for each file, and then run it slowly. This way a worker loads it once.
 */
import './typescript.js';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { ModuleMocker } from 'jest-mock';

const require = createRequire(import.meta.url);
const runWithCircus = require('jest-circus/runner').default;

/**
 * Circus tracks the running test with an AsyncLocalStorage, which on Node 20 slows every promise in the process. It
 * needs that only to tell concurrent tests' snapshots and stray errors apart, so it is given one that tracks nothing.
 */
function withoutTracking(load) {
  const hooks = require('node:async_hooks');
  const { AsyncLocalStorage } = hooks;
  hooks.AsyncLocalStorage = class {
    run = (_store, work, ...values) => work(...values);
    getStore = () => undefined;
  };
  try {
    return load();
  } finally {
    hooks.AsyncLocalStorage = AsyncLocalStorage;
  }
}

/**
 * Playwright and the identity provider use such storage too, and it would go on slowing the worker's later files. One
 * that is disabled turns itself on again when it is next used.
 */
const storagesUsed = new Set();
const { prototype: storage } = require('node:async_hooks').AsyncLocalStorage;
storage.run = new Proxy(storage.run, {
  apply(run, used, values) {
    storagesUsed.add(used);
    return Reflect.apply(run, used, values);
  },
});

// Circus keeps these in the global object, which it expects to be new for each file.
const EVENT_HANDLERS = Symbol.for('EVENT_HANDLERS');
const TIMEOUT = Symbol.for('TEST_TIMEOUT_SYMBOL');

const mocker = new ModuleMocker(globalThis);

const jest = {
  fn: mocker.fn.bind(mocker),
  spyOn: mocker.spyOn.bind(mocker),
  isMockFunction: mocker.isMockFunction.bind(mocker),
  restoreAllMocks: mocker.restoreAllMocks.bind(mocker),
  setTimeout: (ms) => void (globalThis[TIMEOUT] = ms),
};

// oxlint-disable-next-line typescript/unbound-method -- it does not use `this`
const nodesFormatStack = Error.prepareStackTrace;

/** Jest's own formatter knows only its sandbox's source maps. And it hides a frame that starts with `<anonymous>`. */
const formatStack = (error, frames) =>
  nodesFormatStack(error, frames).replaceAll(' at <anonymous> (', ' at anonymous (');

// Beside a server, the embedded database is used too briefly to repay the optimising of its WebAssembly.
if (process.env.DATABASE_URL) setFlagsFromString('--liftoff-only');

let filesRun = 0;

/** The part of jest's module loader that circus calls, done by Node's own. */
const nodeRuntime = {
  // Circus loads the module that lists the file's tests in this way, so it must be a new copy.
  requireInternalModule(path) {
    delete require.cache[path];
    return withoutTracking(() => require(path));
  },
  requireModule: require,
  unstable_shouldLoadAsEsm: () => true,
  unstable_importModule: (path) => import(`${pathToFileURL(path)}?file=${++filesRun}`),
  setGlobalsForRuntime: (globals) => void (globalThis.jestGlobals = { ...globals, jest }),
  enterTestCode() {},
  leaveTestCode() {},
};

/** Returns the way to undo what a file may change in the process, so that the next file does not meet it. */
function rememberProcess() {
  const { console } = globalThis;
  const variables = { ...process.env };
  return () => {
    mocker.restoreAllMocks();
    for (const used of storagesUsed) used.disable();
    delete globalThis[EVENT_HANDLERS];
    delete globalThis[TIMEOUT];
    globalThis.console = console;
    for (const name of Object.keys(process.env)) if (!(name in variables)) delete process.env[name];
    Object.assign(process.env, variables);
    process.exitCode = undefined;
  };
}

export default async function runFile(globalConfig, config, environment, _sandboxRuntime, path, sendMessage) {
  const restoreProcess = rememberProcess();
  globalThis.console = environment.global.console;
  Error.prepareStackTrace = formatStack;
  try {
    return await runWithCircus(globalConfig, config, environment, nodeRuntime, path, sendMessage);
  } finally {
    restoreProcess();
  }
}
