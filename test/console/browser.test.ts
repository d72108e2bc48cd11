/** The console in real Chromium, against the sandbox as `momogate sandbox` starts it. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, jest, test } from '@jest/globals';
import { STARTS } from '../../src/api/reference/walkthrough.js';
import { readIdentity } from '../../src/sandbox/state.js';
import { QUICK_START } from '../support/cli.js';
import { freePort } from '../support/postgres.js';
import { startReceivingApp } from '../support/receiving-app.js';
import { eventually } from '../support/waiting.js';
import { describeInBrowser, launchChromium } from './chromium.js';

// The sandbox opens a case on a silent provider after 30 seconds.
jest.setTimeout(150_000);
const LONG_WAIT = 120_000;

describeInBrowser('in a browser', () => {
  const complaints = [];
  let data, sandbox, app, browser, identity, apiUrl, consoleUrl, stuck, ama;

  async function api(path, body, key = 'one') {
    const headers = {
      authorization: `Bearer ${identity.apiKey}`,
      'content-type': 'application/json',
      'idempotency-key': key,
    };
    return (
      await fetch(apiUrl + path, { headers, ...(body && { method: 'POST', body: JSON.stringify(body) }) })
    ).json();
  }

  async function startSandbox() {
    data = mkdtempSync(join(tmpdir(), 'momogate-browser-'));
    app = await startReceivingApp();
    const options = ['--port', `${await freePort()}`, '--data', data, '--forward-to', app.url];
    sandbox = spawn(process.execPath, [QUICK_START, process.env.TEST_CLI, 'sandbox', ...options], {
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    let said = '';
    sandbox.stdout.on('data', (chunk) => (said += chunk));
    await eventually(() => expect(said).toMatch(/Console +http\S+ /), LONG_WAIT);
    [apiUrl, consoleUrl] = ['API', 'Console'].map((label) => new RegExp(`${label} +(http\\S+)`).exec(said)[1]);
    identity = readIdentity(data);
    app.secret = identity.webhookSecret;
  }

  /** By keyboard, in a browser profile of their own. */
  async function signIn(name, options = {}) {
    const page = await browser.newPage({ baseURL: consoleUrl, viewport: { width: 1280, height: 800 }, ...options });
    page.setDefaultTimeout(LONG_WAIT);
    page.on('pageerror', (error) => complaints.push(error.message));
    page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
    await page.goto('/');
    await page.getByLabel('Name').pressSequentially(name);
    await page.keyboard.press('Tab');
    await page.keyboard.type(identity.operators[name]);
    await page.keyboard.press('Enter');
    await page.waitForURL('/');
    return page;
  }

  /** Presses Tab until the element has the focus, which fails if the keyboard cannot reach it. */
  async function tabTo(page, element) {
    for (let presses = 0; presses < 60; presses++) {
      await page.keyboard.press('Tab');
      if (await element.evaluate((node) => node.matches(':focus-visible'))) return;
    }
    throw new Error(`Tab never reached ${element}`);
  }

  beforeAll(async () => {
    await startSandbox();
    const payout = { type: 'payout', provider: 'mtn-cm', amount: '50000', currency: 'XAF', reference: 'remit-2041' };
    stuck = await api('/v1/transfers', { ...payout, phone: '+237670009913' });
    browser = await launchChromium();
    ama = await signIn('ama');
  });

  afterEach(() => expect(complaints.splice(0)).toEqual([]));

  afterAll(async () => {
    await browser?.close();
    if (sandbox?.kill()) await once(sandbox, 'exit');
    await app?.stop();
    if (data) rmSync(data, { recursive: true, force: true });
  });

  test('the playground shows a misbehaviour being handled, without a reload', async () => {
    await ama.getByRole('link', { name: 'Playground' }).click();
    await ama.getByLabel('Provider and flow').selectOption('mpesa-ke: B2C payout');
    await ama.getByLabel('The transfer').selectOption('delayed');
    await ama.getByRole('button', { name: 'Start the transfer' }).click();
    await ama.getByText(/The app accepted transfer\.succeeded/).waitFor();
    await ama
      .getByText(/^Callback: /)
      .first()
      .waitFor();
    expect(await ama.getByRole('region', { name: "The provider's own record" }).innerText()).toMatch(
      /succeeded, and KES \d+/,
    );
    expect(await ama.getByRole('region', { name: "The gateway's books" }).innerText()).toContain('succeeded');
  });

  test('the playground offers only what can happen, and shows a forgery and a declined card', async () => {
    await ama.goto('/playground');
    await ama.getByLabel('Provider and flow').selectOption('stripe: hosted page');
    expect(await ama.locator('option[value=lost_reply]').isDisabled()).toBe(true);
    await ama.getByLabel('The transfer').selectOption('forged');
    await ama.getByRole('button', { name: 'Start the transfer' }).click();
    await ama.getByText("The payer's last try was declined").waitFor();
    await ama.getByText('declined on its page, then expired').waitFor();
    expect(await ama.getByRole('region', { name: 'The forgery' }).innerText()).toContain('turned it away (HTTP 401)');
  });

  test("the API reference's examples run one after another", async () => {
    const reach = (id, wanted) =>
      eventually(async () => expect(await api(`/v1/transfers/${id}`)).toMatchObject(wanted), LONG_WAIT);
    const { schemas } = (await api('/openapi.json')).components;
    const steps = [
      ['COLLECTION_ID', { status: 'succeeded' }, 'refunds', 'RefundRequest', { amount_refunded: '20.00' }],
      ['HOLD_ID', { status: 'authorised' }, 'capture', 'CaptureRequest', { amount_settled: '45.00' }],
    ];
    const reference = await (await fetch(`${apiUrl}/docs`)).text();
    for (const [variable, before, call, schema, after] of steps) {
      expect(reference).toContain(`/v1/transfers/$${variable}/${call}`);
      const { id } = await api('/v1/transfers', STARTS[variable].body, variable);
      await reach(id, before);
      await api(`/v1/transfers/${id}/${call}`, schemas[schema].examples[0], call);
      await reach(id, after);
    }
  });

  test('a statement can be uploaded, and the totals downloaded, with scripts off', async () => {
    const page = await signIn('kofi', { javaScriptEnabled: false });
    await page.getByRole('link', { name: 'Statements' }).click();
    await page.getByLabel('Account').selectOption('mtn-cm');
    const csv = 'Id,Date,Status,Type,Amount,Currency\n4400123,2025-03-01 10:00:00Z,Successful,Payment,2500,XAF\n';
    await page
      .getByLabel('File')
      .first()
      .setInputFiles({ name: 'march.csv', mimeType: 'text/csv', buffer: Buffer.from(csv) });
    await page.getByRole('button', { name: 'Import and match' }).click();
    expect(await page.getByRole('region', { name: 'Missing in gateway' }).innerText()).toContain('4400123');

    await page.getByRole('link', { name: 'Daily totals' }).click();
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('button', { name: 'Totals as CSV' }).click(),
    ]);
    expect(readFileSync(await download.path(), 'utf8')).toMatch(/^day,account,currency.*\n[\d-]+,mpesa-ke,KES,0,1,/s);
    await page.close();
  });

  test.each([320, 390, 900, 1280])(
    'no page is wider than a window of %d pixels, and every control has a name',
    async (width) => {
      await ama.setViewportSize({ width, height: 800 });
      const transfer = [`/transfers/${stuck.id}`, `/playground/${stuck.id}`];
      const others = [
        '/transfers',
        '/cases',
        '/cases/statement_break?account=mtn-cm',
        '/statements',
        '/statements/1',
        '/totals',
        '/audit',
        '/providers',
        '/providers/mtn-cm',
        '/float',
        '/codes',
      ];
      for (const path of ['/', ...transfer, ...others]) {
        const response = await ama.goto(path);
        const found = await ama.evaluate(() => {
          for (const details of document.querySelectorAll('details')) details.open = true;
          const controls = [...document.querySelectorAll('input:not([type=hidden]), select, textarea')];
          return {
            width: document.documentElement.scrollWidth,
            headings: document.querySelectorAll('h1').length,
            unnamed: controls.filter((one) => one.labels.length === 0 && !one.ariaLabel).map(({ name }) => name),
          };
        });
        expect({ path, status: response.status(), ...found }).toEqual({
          path,
          status: 200,
          width,
          headings: 1,
          unnamed: [],
        });
      }
    },
  );

  test("a stuck payout is found by the customer's phone, settled by two operators, and booked by the app once", async () => {
    const told = () =>
      app.deliveries
        .filter(({ event }) => event.data.id === stuck.id)
        .map(({ event }) => `${event.type} ${event.delta}`);
    await eventually(() => expect(told()).toEqual(['transfer.needs_review 0']), LONG_WAIT);

    await ama.goto('/');
    await ama.keyboard.press('/');
    await ama.keyboard.type('6 70 00 99 13');
    await ama.keyboard.press('Enter');
    await ama.waitForURL(/search/);
    await tabTo(ama, ama.getByRole('link', { name: 'Payout remit-2041' }));
    await ama.keyboard.press('Enter');
    await ama.waitForURL(`/transfers/${stuck.id}`);
    await ama.getByText('The money may have moved, so do not send it again.').waitFor();

    const fold = ama.locator('details', { hasText: 'Mark as paid' });
    await tabTo(ama, fold.locator('summary'));
    await ama.keyboard.press('Enter');
    await tabTo(ama, fold.getByLabel('Reason'));
    await ama.keyboard.type('The portal shows it as paid.');
    // The page refreshes itself meanwhile, and must leave the form alone.
    await ama.waitForResponse((response) => 'x-live-refresh' in response.request().headers());
    await tabTo(ama, fold.getByRole('button', { name: 'Propose' }));
    await ama.keyboard.press('Enter');
    await ama.getByText('Another operator must approve it.').waitFor();
    expect(await api(`/v1/transfers/${stuck.id}`)).toMatchObject({ status: 'pending' });

    const kofi = await signIn('kofi', { viewport: { width: 390, height: 800 } });
    await kofi.getByRole('navigation', { name: 'Sections' }).getByRole('link', { name: 'Cases' }).click();
    await kofi.getByRole('link', { name: 'Payout of XAF 50,000' }).click();
    await kofi.getByText('The portal shows it as paid.').waitFor();
    await kofi.getByRole('button', { name: 'Approve and apply' }).dblclick();
    await kofi.getByText('XAF 50,000 was paid to +237670009913.').waitFor();
    await kofi.getByText('The app accepted transfer.succeeded').waitFor();

    expect(await api(`/v1/transfers/${stuck.id}`)).toMatchObject({
      status: 'succeeded',
      amount_settled: '50000',
      needs_review: false,
    });
    expect(told()).toEqual(['transfer.needs_review 0', 'transfer.succeeded 50000']);
    expect((await api('/v1/events?limit=100')).data.filter((event) => event.data.id === stuck.id)).toHaveLength(2);
  });
});
