import { randomUUID } from 'node:crypto';
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { adapters } from '../../providers/index.js';
import { simulators } from '../../providers/simulators.js';
import { loadConfig } from '../../src/config/load.js';
import { createLogger } from '../../src/runtime/log.js';
import { startService } from '../../src/service/service.js';
import { Simulator } from '../../src/simulator/simulator.js';
import { EVENT_TEXT, STATE_TEXT } from '../../src/store/dictionaries.js';
import { EVENT_COLUMNS, eventBody } from '../../src/store/events.js';
import { checkInvariants } from '../../src/store/invariants.js';
import { unpack } from '../../src/store/packing.js';
import { readTransfer } from '../../src/store/read.js';
import { unseal } from '../../src/store/sealed.js';
import * as columns from '../../src/store/sealed-columns.js';
import { createDatabase, freePort, runSql } from './postgres.js';
import { startReceivingApp, WEBHOOK_SECRET } from './receiving-app.js';
import { request } from './request.js';
import { mills } from './samples.js';
import { eventually } from './waiting.js';

export { mills };

export const API_KEY = 'key-of-the-app-under-test';
export const DATA_KEY = 'the-data-key-of-the-gateway-under-test';

/** For tests that need real concurrency, which the embedded database would hide. */
export const describeRaces = process.env.DATABASE_URL ? describe : describe.skip;

/** For tests of a live account, or of a command beside a running gateway. The embedded database refuses both. */
export const testOnServer = process.env.DATABASE_URL ? test : test.skip;

const QUICK = {
  provider_timeout: '5s',
  // Balance readings would upset the tests that count a provider's calls or script its next answer.
  balance_every: '1h',
  reconcile: { first_after: '150ms', max_interval: '500ms', review_after: '1h' },
};

const sumOfDeltas = (events) => events.reduce((total, { delta }) => total + mills(delta), 0n);

/** A row's JSON with its bytes as text. Packing hides nothing from whoever has the source, so it is undone. */
const spelledOut = (line) =>
  line.replace(/"(state|payload|sealed|content|summary|detail|call)":"\\\\x([0-9a-f]*)"/g, (whole, column, hex) => {
    const bytes = Buffer.from(hex, 'hex');
    if (line.startsWith('vault ')) return whole;
    if (bytes[0] === 0xff) return `"${column}":"sealed:${hex.slice(2, 10)}:${bytes.toString('base64', 5)}"`;
    return `"${column}":${unpack(bytes, column === 'state' ? STATE_TEXT : EVENT_TEXT)}`;
  });

/**
 * Real gateway instances on a database of their own, with a simulator for each account and a receiving app.
 *
 * `accounts` maps an id to `{ adapter?, protocol?, settings?, ...other keys of the account's file }`; the adapter is by
 * default the id. `gateway` and `app` are merged into gateway.yaml and its one app, `remit`. `surroundings` are passed
 * to each instance (a clock, for one).
 */
class Rig {
  /** An account's `adapter` may be one of the test's own, in place of a name. */
  adapters = adapters;
  sims = {};
  services = [];
  logs = [];
  ports = [];

  async open({
    accounts,
    instances = 1,
    gateway = {},
    app = {},
    surroundings = {},
    serverUrl = process.env.DATABASE_URL,
  }) {
    this.surroundings = surroundings;
    this.directory = mkdtempSync(join(tmpdir(), 'momogate-test-'));
    this.database = await this.newDatabase(serverUrl);
    this.app = await startReceivingApp();
    while (this.ports.length < instances) this.ports.push(await freePort());
    this.accountFiles = {};
    for (const [id, account] of Object.entries(accounts)) await this.addAccount(id, account);
    const webhook = { url: this.app.url, secrets: [WEBHOOK_SECRET], first_retry_after: '50ms' };
    this.gatewayFile = {
      public_url: `http://127.0.0.1:${this.ports[0]}`,
      port: '${PORT}',
      database_url: this.database?.url,
      data_keys: [DATA_KEY],
      log_level: 'debug',
      apps: [{ id: 'remit', api_keys: [API_KEY], providers: Object.keys(accounts), webhook, ...app }],
      ...QUICK,
      ...gateway,
      reconcile: { ...QUICK.reconcile, ...gateway.reconcile },
    };
    this.writeConfig();
    await Promise.all(this.ports.map((_, index) => this.startInstance(index)));
    await this.connectSimulators();
    return this;
  }

  /** A copy of the run's migrated template, unless the test has chosen another server, or none. */
  async newDatabase(serverUrl) {
    const template = process.env.TEST_TEMPLATE;
    if (serverUrl !== process.env.DATABASE_URL) return serverUrl ? createDatabase(serverUrl) : undefined;
    if (!serverUrl) return cpSync(template, join(this.directory, 'data'), { recursive: true });
    const database = await createDatabase(serverUrl, template);
    await runSql(database.url, 'update installation set callback_secret = $1', [randomUUID() + randomUUID()]);
    return database;
  }

  /** Starts a simulator and prepares the account's file. */
  async addAccount(id, { adapter = id, protocol = simulators[adapter](), settings, ...file }) {
    const sim = await new Simulator(protocol).listen();
    this.sims[id] = sim;
    if (adapter.name) this.adapters = [...new Set([...this.adapters, adapter])];
    this.accountFiles[id] = {
      adapter: adapter.name ?? adapter,
      mode: 'test',
      base_url: sim.url,
      // List calls would upset the tests that count a provider's calls or script its next answer.
      fetch: { statements: false, changes: false },
      settings: { ...protocol.settings, ...settings },
      ...file,
    };
    let turn = 0;
    // As a load balancer would, it gives each callback to the next instance that is running.
    sim.courier.reroute = (url) => {
      const running = this.services.filter(Boolean);
      const { publicUrl } = this.setup.urls;
      return running.length > 0 ? url.replace(publicUrl, running[turn++ % running.length].url) : url;
    };
  }

  /** Gives each simulator its callback URL, as an operator does in the provider's dashboard. */
  async connectSimulators() {
    for (const [id, sim] of Object.entries(this.sims)) sim.callbackUrl = this.setup.accounts.get(id)?.callbackUrl;
  }

  /** Writes `gatewayFile` and `accountFiles`, which a test may change first. */
  writeConfig() {
    const folder = join(this.directory, 'providers');
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    writeFileSync(join(this.directory, 'gateway.yaml'), stringify(this.gatewayFile));
    for (const [id, file] of Object.entries(this.accountFiles))
      writeFileSync(join(folder, `${id}.yaml`), stringify(file));
  }

  async reload() {
    this.writeConfig();
    const results = await Promise.all(this.services.filter(Boolean).map((service) => service.reload()));
    return results.every(Boolean);
  }

  async startInstance(index = 0) {
    const log = createLogger('debug', { write: (line) => this.logs.push(line) });
    const environment = { ...process.env, PORT: `${this.ports[index]}` };
    this.services[index] = await startService(() => loadConfig(this.directory, this.adapters, environment), {
      log,
      ...this.surroundings,
    });
    this.lastGateway = this.services[index].gateway;
  }

  async stopInstance(index = 0) {
    const service = this.services[index];
    await service?.stop();
    this.services[index] = undefined;
  }

  async restart() {
    await Promise.all(this.ports.map((_, index) => this.stopInstance(index)));
    await Promise.all(this.ports.map((_, index) => this.startInstance(index)));
  }

  async close() {
    await Promise.all(Object.values(this.sims).map((sim) => sim.stop()));
    await this.app?.stop();
    await Promise.all(this.ports.map((_, index) => this.stopInstance(index)));
    await this.database?.drop();
    rmSync(this.directory, { recursive: true, force: true });
  }

  get gateway() {
    return this.services.find(Boolean)?.gateway ?? this.lastGateway;
  }

  get setup() {
    return this.gateway.setup;
  }

  sql(text, values) {
    return this.gateway.database.query(text, values);
  }

  /** Any request to an instance. A body that is not a string or bytes is sent as JSON. */
  async http(method, path, { body, headers = {}, instance = this.services.findIndex(Boolean) } = {}) {
    const url = `http://127.0.0.1:${this.ports[instance]}${path.replace(this.setup.urls.publicUrl, '')}`;
    const raw = body === undefined || typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body);
    const type = raw === undefined ? {} : { 'content-type': 'application/json' };
    const response = await request(url, { method, headers: { ...type, ...headers } }, raw);
    const { text } = response;
    const isJson = /json/.test(response.headers.get('content-type'));
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  }

  get(path, { apiKey = API_KEY, ...options } = {}) {
    return this.http('GET', path, { ...options, headers: { authorization: `Bearer ${apiKey}` } });
  }

  post(path, body, { key = randomUUID(), apiKey = API_KEY, headers, ...options } = {}) {
    const all = { authorization: `Bearer ${apiKey}`, 'idempotency-key': key, ...headers };
    return this.http('POST', path, { ...options, body, headers: all });
  }

  /** Starts a transfer, under a new reference unless it has one, and expects 201. */
  async start(request, options) {
    const { status, body } = await this.post('/v1/transfers', { reference: randomUUID(), ...request }, options);
    expect({ status, problem: body.detail }).toEqual({ status: 201 });
    return body;
  }

  async refund(id, request = {}, options) {
    const { status, body } = await this.post(`/v1/transfers/${id}/refunds`, request, options);
    expect({ status, problem: body.detail }).toEqual({ status: 201 });
    return body;
  }

  async transfer(id) {
    return (await this.get(`/v1/transfers/${id}`)).body;
  }

  /** The transfer as the rules see it, with its attempts and facts. */
  stored(id) {
    return readTransfer(this.gateway.database, id);
  }

  async timeline(id) {
    return (await this.get(`/v1/transfers/${id}/timeline`)).body.data;
  }

  /** Waits until the stored transfer has this status, or these fields. A failure shows its timeline. */
  async until(id, wanted) {
    try {
      return await eventually(async () => {
        const transfer = await this.transfer(id);
        expect(transfer).toMatchObject(typeof wanted === 'string' ? { status: wanted } : wanted);
        return transfer;
      });
    } catch (error) {
      const story = (await this.timeline(id)).slice(0, 25).map(({ summary }) => summary);
      const errors = this.errorsLogged().slice(-2);
      throw new Error([error.message, ...story, ...errors].join('\n'), { cause: error });
    }
  }

  /**
   * Waits until the provider has been asked about the transfer this many more times. Pass what brings the query as
   * `cause` if that query could be over before the count begins.
   */
  async queried(id, times = 1, cause = () => undefined) {
    const count = async () => (await this.timeline(id)).filter(({ kind }) => kind === 'query').length;
    const wanted = (await count()) + times;
    await cause();
    await eventually(async () => expect(await count()).toBeGreaterThanOrEqual(wanted));
  }

  /** The transfer's events, once the app has accepted all that are stored. They must be in order, and add up. */
  events(id) {
    return eventually(async () => {
      const stored = await this.sql(`select ${EVENT_COLUMNS} from events where transfer_id = $1 order by sequence`, [
        id,
      ]);
      const events = this.app.eventsOf(id);
      expect(events).toEqual(stored.map((row) => JSON.parse(eventBody(this.setup.keyring, row))));
      expect(sumOfDeltas(events)).toBe(mills((await this.transfer(id)).amount_settled));
      return events;
    });
  }

  /** As `events`, in short: `['succeeded 1500.00', 'reversed -1500.00']`. Calls for the payer to act are left out. */
  async story(id) {
    const events = (await this.events(id)).filter(({ type }) => type !== 'transfer.action_required');
    return events.map(({ type, delta }) => `${type.replace('transfer.', '')}${mills(delta) === 0n ? '' : ` ${delta}`}`);
  }

  /** How many transfers have this status. */
  async count(status) {
    return (await this.sql('select count(*)::int from transfers where status = $1', [status]))[0].count;
  }

  /** The rules of `momogate verify` that the stored data breaks. */
  async brokenRules() {
    return (await checkInvariants(this.gateway.database)).filter(({ broken }) => broken > 0);
  }

  errorsLogged() {
    return this.logs.filter((line) => line.includes('"level":50'));
  }

  /** The kinds of the open cases: of one transfer, or of all. */
  async openCases(id) {
    const text =
      'select kind from cases where closed_at is null and ($1::text is null or transfer_id = $1) order by id';
    return (await this.sql(text, [id])).map(({ kind }) => kind);
  }

  /** The values of a sealed column, opened. `condition` is SQL, and may end in an order. */
  async opened(column, condition = 'true', values = []) {
    const rows = await this.sql(
      `select *, ${column.column} as stored from ${column.table} where ${column.column} is not null and ${condition}`,
      values,
    );
    return rows.map((row) => unseal(this.setup.keyring, column, row, row.stored));
  }

  /** Every row of every table, as someone sees it who has the database and no key. */
  async dump(except = '') {
    const text = `select tablename from pg_tables where schemaname = 'public' and tablename <> $1`;
    const dumps = await Promise.all(
      (await this.sql(text, [except])).map(({ tablename }) =>
        this.sql(`select '${tablename} ' || to_json(t) as line from ${tablename} t`),
      ),
    );
    return dumps.flatMap((rows) => rows.map(({ line }) => spelledOut(line))).join('\n');
  }

  /** All that the gateway has stored or logged, as text, with what is sealed opened. */
  async everythingKept() {
    const { SEALED_COLUMNS, CALLBACK_SECRET, TRANSFER_WORDS, EVENT_WORDS, PERSONAL_DATA } = columns;
    const sealed = [...SEALED_COLUMNS, TRANSFER_WORDS, EVENT_WORDS, PERSONAL_DATA];
    const opened = await Promise.all(
      sealed.flatMap((column) => (column === CALLBACK_SECRET ? [] : this.opened(column))),
    );
    // Sealed values are left out, because a long run of base64 can contain any short word by chance.
    const plain = (await this.dump('installation')).replace(/sealed:[0-9a-f]{8}:[\w+/=]+/g, 'sealed');
    return [plain, ...opened.flat(), ...this.logs].join('\n');
  }
}

/** One rig for all the tests of a file or a `describe`. `options` may be a function. */
export function useRig(options) {
  const rig = new Rig();
  beforeAll(() => rig.open(typeof options === 'function' ? options() : options));
  afterAll(() => rig.close());
  return rig;
}

/** A rig for one test. */
export async function withRig(options, run) {
  const rig = new Rig();
  try {
    await run(await rig.open(options));
  } finally {
    await rig.close();
  }
}
