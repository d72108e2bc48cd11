import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { stringify } from 'yaml';
import { CallbackUrls } from '../src/accounts/callback-urls.js';
import { freePort, runSql, startCluster } from '../test/support/postgres.js';
import { type Balancer, startBalancer } from './balancer.js';
import { API_KEY, APP_ID } from './client.js';
import { WEBHOOK_SECRET } from './inbox.js';
import { Instance, PROGRAM } from './instance.js';
import type { Settings } from './plays/play.js';
import type { Provider } from './provider.js';
import type { Timing } from './timing.js';

type Postgres = Awaited<ReturnType<typeof startCluster>>;
type Surroundings = {
  settings: Settings;
  providers: Map<string, Provider>;
  webhookUrl: string;
  timing: Timing;
  ending: AbortSignal;
};

const INSTANCES = 3;

const run = promisify(execFile);

/** The system under test: three gateway processes behind a balancer, on a private Postgres. */
export class Cluster {
  readonly dataKey = randomBytes(32).toString('hex');
  private readonly callbackSecrets = [randomBytes(16).toString('hex'), randomBytes(16).toString('hex')];

  private constructor(
    readonly postgres: Postgres,
    readonly balancer: Balancer,
    readonly adminBalancer: Balancer,
    readonly instances: Instance[],
    readonly folder: string,
    private readonly surroundings: Surroundings,
  ) {}

  /** Starts Postgres and the balancer. The instances wait for `start`. */
  static async prepare(surroundings: Surroundings): Promise<Cluster> {
    // First, so that nothing is left listening on a machine where it cannot start.
    const postgres = await startCluster();
    const folder = mkdtempSync(join(tmpdir(), 'momogate-chaos-'));
    const instances: Instance[] = [];
    while (instances.length < INSTANCES) {
      const env = { DATABASE_URL: postgres.url };
      instances.push(new Instance(await freePort(), await freePort(), env, folder, surroundings.ending));
    }
    const balance = (port: 'port' | 'adminPort') =>
      startBalancer(() => instances.filter(({ up }) => up).map((instance) => instance[port]));
    return new Cluster(postgres, await balance('port'), await balance('adminPort'), instances, folder, surroundings);
  }

  async start(): Promise<void> {
    const { providers, settings } = this.surroundings;
    mkdirSync(join(this.folder, 'providers'));
    for (const [id, { adapter, protocol, file }] of Object.entries(settings.accounts)) {
      const reach = { mode: 'test', base_url: providers.get(id)?.url, settings: protocol.settings };
      this.write(`providers/${id}.yaml`, { adapter, ...reach, ...file });
    }
    this.writeGatewayFile();
    await Promise.all(this.instances.map((instance) => instance.start()));
    for (const [account, provider] of providers) provider.callbackUrl = await this.dashboardUrl(account);
  }

  /** Makes the other callback secret the first, so that a reload has something to change. */
  reload(): void {
    this.callbackSecrets.reverse();
    this.writeGatewayFile();
    for (const instance of this.instances) if (instance.up) instance.signal('SIGHUP');
  }

  /** Runs `momogate` as an operator would, and gives what it printed. It throws unless the exit code is 0. */
  async command(words: string[], input = ''): Promise<string> {
    const env = { ...process.env, DATABASE_URL: this.postgres.url, PORT: '0', ADMIN_PORT: '0' };
    const options = { env, signal: this.surroundings.ending };
    const running = run(process.execPath, [PROGRAM, ...words, '--config', this.folder], options);
    running.child.stdin?.on('error', () => undefined).end(input);
    return (await running).stdout;
  }

  /** Runs one of PostgreSQL's client programs on the database. */
  async postgresCommand(program: string, words: string[]): Promise<void> {
    const { binaries, url } = this.postgres;
    await run(join(binaries, program), ['--dbname', url, ...words], { signal: this.surroundings.ending });
  }

  async sql<Row>(text: string, values: unknown[] = []): Promise<Row[]> {
    return (await runSql(this.postgres.url, text, values)) as Row[];
  }

  async stop(): Promise<void> {
    this.balancer.stop();
    this.adminBalancer.stop();
    await Promise.all(this.instances.map((instance) => instance.end('SIGKILL')));
    rmSync(this.folder, { recursive: true, force: true });
    await this.postgres.stop();
  }

  /** Only an account whose provider signs has a URL under its own name. */
  private async dashboardUrl(account: string): Promise<string> {
    const urls = new CallbackUrls(this.balancer.url, this.callbackSecrets);
    const { status } = await fetch(urls.signed(account), { method: 'POST' });
    return status === 404 ? urls.forAccount(account) : urls.signed(account);
  }

  private writeGatewayFile(): void {
    const { settings, providers, webhookUrl, timing } = this.surroundings;
    const webhook = { url: webhookUrl, secrets: [WEBHOOK_SECRET], first_retry_after: '500ms' };
    this.write('gateway.yaml', {
      public_url: this.balancer.url,
      port: '${PORT}',
      admin: { port: '${ADMIN_PORT}' },
      database_url: '${DATABASE_URL}',
      log_level: 'error',
      provider_timeout: `${timing.providerTimeout}ms`,
      reconcile: {
        first_after: `${timing.firstQuery}ms`,
        max_interval: `${timing.longestQueryGap}ms`,
        review_after: `${timing.reviewAfter}ms`,
      },
      data_keys: [this.dataKey],
      callback_secrets: this.callbackSecrets,
      apps: [{ id: APP_ID, api_keys: [API_KEY], providers: [...providers.keys()], webhook, caps: settings.caps }],
      routes: settings.routes,
    });
  }

  /** An instance that is starting must not read half a file. */
  private write(name: string, content: object): void {
    const draft = join(this.folder, 'draft');
    writeFileSync(draft, stringify(content));
    renameSync(draft, join(this.folder, name));
  }
}
