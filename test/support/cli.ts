import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect } from '@jest/globals';
import { eventually } from './waiting.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Starts a program, and keeps what it prints. With `asJob`, a signal reaches its children too, as Ctrl-C does. */
export function launchProgram(program, args, { env, cwd = ROOT, asJob = false } = {}) {
  const child = spawn(program, args, { cwd, detached: asJob, env: { ...process.env, NODE_OPTIONS: '', ...env } });
  const running = {
    child,
    stdout: '',
    stderr: '',
    exited: once(child, 'close').then(([code]) => ({ code, stdout: running.stdout, stderr: running.stderr })),
    prints: (pattern) => eventually(() => expect(running.stdout + running.stderr).toMatch(pattern), 90_000),
    stop(signal = 'SIGTERM') {
      if (asJob) process.kill(-child.pid, signal);
      else child.kill(signal);
      return running.exited;
    },
  };
  child.stdout.on('data', (chunk) => (running.stdout += chunk));
  child.stderr.on('data', (chunk) => (running.stderr += chunk));
  return running;
}

/** Optimising the embedded database's WebAssembly takes seconds, which a short process never wins back. */
export const QUICK_START = '--liftoff-only';

/** `momogate` as a process of its own, from the bundle that was made for this run. */
export const launch = (args, options) =>
  launchProgram(process.execPath, [QUICK_START, process.env.TEST_CLI, ...args], options);

export const momogate = (args, options) => launch(args, options).exited;

/** A command against a rig's configuration and database. */
export const momogateOn = (rig, ...args) => momogate([...args, '--config', rig.directory], { env: { PORT: '0' } });
