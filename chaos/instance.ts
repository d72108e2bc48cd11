import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const PROGRAM = fileURLToPath(new URL('../dist/src/cli/main.js', import.meta.url));
/** Many processes share few cores here. A larger young heap and no helper threads make collecting garbage cheaper. */
export const V8_FLAGS = ['--min-semi-space-size=32', '--max-semi-space-size=32', '--single-threaded-gc'];
const OUTPUT_KEPT = 3000;
const START_PATIENCE_MS = 90_000;

/** One `momogate serve` process, which is started and ended as a supervisor would. */
export class Instance {
  up = false;
  /** How many processes have come up. */
  starts = 0;
  /** The last output of each process that ended though nobody had ended it. */
  readonly crashes: string[] = [];
  private child: ChildProcess | undefined;
  private output = '';
  /** The last process that was told to end. It may still answer that it is ready. */
  private ended: ChildProcess | undefined;

  constructor(
    readonly port: number,
    readonly adminPort: number,
    /** Read at each start, so a play can set this instance apart. */
    readonly env: NodeJS.ProcessEnv,
    private readonly configFolder: string,
    private readonly ending: AbortSignal,
  ) {
    ending.addEventListener('abort', () => this.signal('SIGKILL'));
  }

  /** A process that starts while the database is down gives up, so it is started until one is ready. */
  async start(): Promise<void> {
    const deadline = Date.now() + START_PATIENCE_MS;
    while (!this.up) {
      this.ending.throwIfAborted();
      if (Date.now() > deadline) throw new Error(`An instance did not start. It said:\n${this.output}`);
      if (!this.child) this.spawn();
      await sleep(150);
      const { child } = this;
      if (!(await this.isReady()) || !child || child !== this.child || child === this.ended || this.up) continue;
      this.up = true;
      this.starts += 1;
    }
  }

  signal(name: NodeJS.Signals): void {
    this.child?.kill(name);
  }

  async end(signal: 'SIGKILL' | 'SIGTERM'): Promise<void> {
    this.up = false;
    this.ended = this.child;
    if (this.child?.kill(signal)) await once(this.child, 'exit');
  }

  private spawn(): void {
    const child = spawn(process.execPath, [...V8_FLAGS, PROGRAM, 'serve', '--config', this.configFolder], {
      env: { ...process.env, ...this.env, PORT: `${this.port}`, ADMIN_PORT: `${this.adminPort}` },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const keep = (chunk: Buffer) => (this.output = (this.output + chunk.toString()).slice(-OUTPUT_KEPT));
    child.stdout.on('data', keep);
    child.stderr.on('data', keep);
    child.on('exit', () => {
      if (this.up) this.crashes.push(this.output);
      this.up = false;
      this.child = undefined;
    });
    this.child = child;
  }

  private isReady(): Promise<boolean> {
    return fetch(`http://127.0.0.1:${this.port}/readyz`, { signal: AbortSignal.timeout(5000) }).then(
      ({ ok }) => ok,
      () => false,
    );
  }
}
