import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import { moved } from '../../src/simulator/bank.js';
import { launchProgram, QUICK_START } from '../support/cli.js';
import { freePort } from '../support/postgres.js';
import { WEBHOOK_SECRET } from '../support/receiving-app.js';
import { API_KEY, useRig } from '../support/rig.js';
import { eventually } from '../support/waiting.js';
import { startRelay } from './relay.js';

const EXAMPLE = 'examples/remittance-app';
export const PATIENCE_MS = 90_000;
export const RATES = { GBP: 1, NGN: 2000, KES: 165 };

/** The example app as a process, with a relay on each line between it and the gateway, and a mail service. */
class RemittanceApp {
  /** What the mail service has sent, by idempotency key. */
  receipts = new Map();

  async open() {
    this.folder = mkdtempSync(join(tmpdir(), 'momogate-example-'));
    this.port = await freePort();
    this.url = `http://127.0.0.1:${this.port}`;
    this.toApp = await startRelay(this.url);
    this.mail = await startRelay('');
  }

  async connect() {
    this.toGateway = await startRelay(`http://127.0.0.1:${this.rig.ports[0]}`);
    this.reset();
    await this.start();
  }

  reset() {
    this.toGateway.script();
    this.toApp.script();
    this.mail.handle = (call) => this.sendMail(call);
  }

  sendMail({ headers, body }) {
    this.receipts.set(headers['idempotency-key'], JSON.parse(body));
    return { status: 202 };
  }

  start() {
    const env = {
      // So that `momogate/client` is today's source, and not the last build.
      TSX_TSCONFIG_PATH: `${EXAMPLE}/tsconfig.json`,
      MOMOGATE_URL: this.toGateway.url,
      MOMOGATE_API_KEY: API_KEY,
      MOMOGATE_WEBHOOK_SECRET: WEBHOOK_SECRET,
      PORT: `${this.port}`,
      DATA_DIR: this.folder,
      RECEIPTS_URL: this.mail.url,
    };
    this.process = launchProgram(process.execPath, [QUICK_START, '--import', 'tsx', `${EXAMPLE}/main.ts`], { env });
    return this.process.prints(/is at http/);
  }

  async close() {
    await this.process?.stop();
    await Promise.all([this.toGateway, this.toApp, this.mail].map((relay) => relay?.stop()));
    rmSync(this.folder, { recursive: true, force: true });
  }

  async post(path, body, headers = { 'content-type': 'application/json' }) {
    const response = await fetch(this.url + path, { method: 'POST', headers, body });
    return { status: response.status, text: await response.text() };
  }

  async get(path) {
    return (await fetch(this.url + path)).json();
  }

  /** Each order has its own amount, by which its payments are found in the providers' records. */
  order(id, pounds, accountEnding = '6789', fields = {}) {
    const payee = { name: 'Amaka Okafor', bank: { code: '058', account_number: `012345${accountEnding}` } };
    const payer = { gbp: `${pounds}.00`, email: `${id}@example.com`, card_token: 'pm_card_visa' };
    return this.post('/remittances', JSON.stringify({ id, ...payer, ...payee, ...fields }));
  }

  until(id, wanted) {
    return eventually(async () => {
      const remittance = await this.get(`/remittances/${id}`);
      expect(remittance).toMatchObject(wanted);
      return remittance;
    }, PATIENCE_MS);
  }

  paymentsOf(pounds) {
    const payments = Object.values(this.rig.sims).flatMap((sim) => sim.payments);
    return payments.filter(
      ({ currency, requested }) => requested === BigInt(pounds * RATES[currency.toUpperCase()] * 1000),
    );
  }

  /** The simulated providers' own record of an order: what each payment moved. */
  atProviders(pounds) {
    return this.paymentsOf(pounds)
      .map((payment) => `${payment.kind} ${moved(payment) / 1000n}`)
      .toSorted();
  }

  receiptsOf(id) {
    return [...this.receipts.values()].filter(({ to }) => to === `${id}@example.com`).map(({ text }) => text);
  }
}

export function useRemittanceApp() {
  const app = new RemittanceApp();
  beforeAll(() => app.open());
  app.rig = useRig(() => ({
    accounts: { stripe: {}, paystack: {}, mpesa: {} },
    app: { webhook: { url: `${app.toApp.url}/hooks`, secrets: [WEBHOOK_SECRET], first_retry_after: '50ms' } },
    gateway: {
      reconcile: { refund_after: '300ms' },
      routes: [
        { currency: 'GBP', provider: 'stripe' },
        { currency: 'NGN', provider: 'paystack' },
        { currency: 'KES', provider: 'mpesa' },
      ],
    },
  }));
  beforeAll(() => app.connect());
  afterEach(() => app.reset());
  afterAll(() => app.close());
  return app;
}
