/** What surrounds the measured processes: a private Postgres, two providers and an app, all on loopback. */
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { mtnMomoProtocol } from '../providers/mtn-momo/simulator.js';
import { Simulator } from '../src/simulator/simulator.js';
import { freePort, startCluster } from '../test/support/postgres.js';
import { post } from './load.js';
import { paystackReply, SECRET_KEY } from './paystack.js';
import { Server } from './server.js';
import { rowsOf } from './sql.js';

/** Only `hooked` has a webhook. `small` has next to none of the stored transfers. */
const APPS = ['remit', 'hooked', 'small'] as const;
export type App = (typeof APPS)[number];

/** All else is Postgres's default, `fsync` and `synchronous_commit` included. */
const POSTGRES_SETTINGS = { shared_buffers: '2GB', max_wal_size: '16GB' };

export const DATA_KEY = 'the data key of the benchmark, which is no secret';

const TICK_MS = 10;
const pathOf = (file: string) => fileURLToPath(new URL(file, import.meta.url));
const apiKeyOf = (app: App) => `benchmark-key-of-${app}-0123456789abcdef`;

export const asApp = (app: App) => ({ authorization: `Bearer ${apiKeyOf(app)}` });

export const startRequest = (app: App, reference: string, fields: object): Buffer =>
  post('/v1/transfers', { ...asApp(app), 'idempotency-key': reference }, JSON.stringify({ ...fields, reference }));

export class Rig {
  /** When each transfer's success reached the app. */
  readonly paidAt = new Map<string, number>();
  /** How many requests Paystack and the app have had. */
  calls = 0;
  readonly mtn = new Simulator(mtnMomoProtocol());
  /** If it is set, each gateway writes a CPU profile to this folder when it stops. */
  profiles: string | undefined;
  private readonly servers: Server[] = [];
  private readonly outside = createServer((request, response) => {
    this.calls += 1;
    let body = '';
    request.setEncoding('utf8').on('data', (text: string) => (body += text));
    request.on('end', () => {
      response.setHeader('content-type', 'application/json');
      response.end(request.url === '/hooks' ? this.takeEvent(body) : paystackReply(request.url ?? '', body));
    });
  });

  private constructor(
    readonly postgres: Awaited<ReturnType<typeof startCluster>>,
    private readonly folder: string,
    readonly postgresLog: string,
  ) {}

  static async start(): Promise<Rig> {
    const folder = mkdtempSync(join(tmpdir(), 'momogate-bench-'));
    // Under root, Postgres runs as another user.
    const logs = join(folder, 'postgres');
    mkdirSync(logs);
    chmodSync(folder, 0o711);
    chmodSync(logs, 0o777);
    const logging = { logging_collector: 'on', log_destination: 'jsonlog', log_directory: logs, log_filename: 'log' };
    const postgres = await startCluster({ ...POSTGRES_SETTINGS, ...logging, log_rotation_size: 0 });
    const rig = new Rig(postgres, folder, join(logs, 'log.json'));
    await Promise.all([rig.mtn.listen(), once(rig.outside.listen(0, '127.0.0.1'), 'listening')]);
    return rig;
  }

  get paystackPort(): number {
    return (this.outside.address() as AddressInfo).port;
  }

  /** A real `momogate serve`. It has `data_keys`, and the default of every other setting that is not in `more`. */
  async gateway(databaseUrl: string, more: object = {}): Promise<Server> {
    const port = await freePort();
    const folder = join(this.folder, `${port}`);
    const outside = `http://127.0.0.1:${this.paystackPort}`;
    const webhook = { url: `${outside}/hooks`, secrets: [`whsec_${btoa('the secret of the benchmark app')}`] };
    const apps = APPS.map((id) => ({
      id,
      api_keys: [apiKeyOf(id)],
      providers: ['paystack', 'mtn'],
      webhook: id === 'hooked' ? webhook : undefined,
    }));
    const files = {
      gateway: {
        public_url: `http://127.0.0.1:${port}`,
        port,
        database_url: databaseUrl,
        data_keys: [DATA_KEY],
        apps,
        ...more,
      },
      'providers/paystack': {
        adapter: 'paystack',
        mode: 'test',
        base_url: outside,
        settings: { secret_key: SECRET_KEY },
      },
      'providers/mtn': {
        adapter: 'mtn-momo',
        mode: 'test',
        base_url: this.mtn.url,
        settings: this.mtn.protocol.settings,
      },
    };
    mkdirSync(join(folder, 'providers'), { recursive: true });
    for (const [name, content] of Object.entries(files))
      writeFileSync(join(folder, `${name}.yaml`), stringify(content));
    const profiling = this.profiles ? ['--cpu-prof', `--cpu-prof-dir=${this.profiles}`] : [];
    return this.run(port, [...profiling, pathOf('../dist/src/cli/main.js'), 'serve', '--config', folder]);
  }

  async reference(name: 'textbook' | 'ceiling', databaseUrl = ''): Promise<Server> {
    const port = await freePort();
    return this.run(port, ['--import', 'tsx', pathOf(`references/${name}.ts`), `${port}`, databaseUrl]);
  }

  /** The CPU time of all of Postgres's processes, living and ended. Only Linux tells it. */
  async postgresCpuMs(): Promise<number> {
    if (!existsSync('/proc/self/stat')) return Number.NaN;
    const rows = await rowsOf<{ pid: number }>(
      this.postgres.url,
      `select pid from pg_stat_activity where pid <> pg_backend_pid()
       union select split_part(pg_read_file('postmaster.pid'), e'\\n', 1)::int`,
    );
    const ticks = rows.flatMap(({ pid }) =>
      existsSync(`/proc/${pid}`) ? readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13, 17) : [],
    );
    return ticks.reduce((sum, count) => sum + Number(count), 0) * TICK_MS;
  }

  /** Runs `work`, and adds the CPU time that the server and Postgres spent on each of `count` operations. */
  async costOf<Result>(server: Server, count: number, work: () => Promise<Result>) {
    const read = async () => ({ node: (await server.usage()).cpuMs, postgres: await this.postgresCpuMs() });
    const before = await read();
    const result = await work();
    const after = await read();
    return {
      result,
      nodeMs: (after.node - before.node) / count,
      postgresMs: (after.postgres - before.postgres) / count,
    };
  }

  async stopServers(): Promise<void> {
    await Promise.all(this.servers.splice(0).map((server) => server.stop()));
  }

  async stop(): Promise<void> {
    await this.stopServers();
    this.outside.close().closeAllConnections();
    await Promise.all([this.mtn.stop(), this.postgres.stop()]);
    rmSync(this.folder, { recursive: true, force: true });
  }

  private async run(port: number, nodeArguments: string[]): Promise<Server> {
    const server = await Server.start(port, nodeArguments, join(this.folder, `${port}.log`));
    this.servers.push(server);
    return server;
  }

  private takeEvent(body: string): string {
    const { type, data } = JSON.parse(body) as { type: string; data: { id: string } };
    if (type === 'transfer.succeeded' && !this.paidAt.has(data.id)) this.paidAt.set(data.id, performance.now());
    return '{}';
  }
}
