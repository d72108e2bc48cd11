import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, jest, test } from '@jest/globals';
import { parse } from 'csv-parse/sync';
import { describeInBrowser, launchChromium } from '../console/chromium.js';
import { PASSWORD, useConsole } from '../console/visitor.js';
import { xlsx } from '../statements/files.js';
import { eventually } from '../support/waiting.js';
import { batchesOf, payroll, XLSX } from './payroll.js';

jest.setTimeout(600_000);

describeInBrowser('a payroll in a browser', () => {
  const { rig } = useConsole({
    accounts: { mpesa: {} },
    gateway: {
      routes: [{ currency: 'KES', provider: 'mpesa' }],
      // The usual quick pace would query 2,000 paid rows over and over.
      reconcile: { first_after: '45s', max_interval: '15m' },
      log_level: 'info',
    },
  });
  const batches = batchesOf(rig);
  const complaints = [];
  let browser;

  beforeAll(async () => void (browser = await launchChromium()));
  afterAll(() => browser?.close());

  async function signIn(name, width) {
    const page = await browser.newPage({ baseURL: rig.services[0].adminUrl, viewport: { width, height: 800 } });
    page.setDefaultTimeout(60_000);
    page.on('pageerror', (error) => complaints.push(error.message));
    page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
    await page.goto('/batches');
    await page.getByLabel('Name').fill(name);
    await page.getByLabel('Password').fill(PASSWORD);
    await page.keyboard.press('Enter');
    await page.waitForURL('/batches');
    return page;
  }

  const press = (page, name) => page.getByRole('button', { name, exact: true }).click();

  /** Waits for the text, on a page that fits its window. */
  async function shows(page, text, options) {
    await page.getByText(text).first().waitFor(options);
    expect(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth)).toBe(true);
  }

  async function upload(page, rows) {
    const header = ['Ref No.', 'Employee Name', 'Mobile Number', 'Net Pay (KES)', 'Department'];
    const sheet = [
      ['Example Ltd'],
      ['Payroll for January'],
      [],
      header,
      ...rows.slice(0, 900),
      [],
      ...rows.slice(900),
      [],
      ['TOTAL', '', '', '3,000,000.00'],
    ];
    await page.goto('/batches');
    await page
      .getByLabel('File')
      .setInputFiles({ name: 'January.xlsx', mimeType: XLSX, buffer: Buffer.from(xlsx({ Payroll: sheet })) });
    await page.getByLabel('Name (optional)').fill('January salaries');
    await press(page, 'Upload and check');
  }

  async function download(page, name) {
    const [file] = await Promise.all([page.waitForEvent('download'), page.getByRole('link', { name }).click()]);
    return parse(readFileSync(await file.path()), { columns: true });
  }

  test('is uploaded, corrected, approved by another operator, paused, resumed and downloaded', async () => {
    const people = payroll(2000);
    const rows = people.map(([reference, phone], n) => [
      reference,
      `Employee <b>${n}`.replace('<', '&lt;'),
      [phone, { number: phone.slice(1) }, phone.replace('+254', '0')][n % 3],
      ['1,500.00', { number: '1500' }, 'Ksh 1 500'][n % 3],
      'Sales',
    ]);
    const slips = { 3: { 2: '2.54712E+11' }, 10: { 2: { number: people[10][1].slice(4) } }, 1500: { 0: rows[0][0] } };
    const ama = await signIn('ama', 1280);
    await upload(
      ama,
      rows.map((row, n) => Object.assign([...row], slips[n])),
    );
    await shows(ama, 'Correct the problems');
    await shows(ama, 'Phone has lost its leading zero');
    expect((await download(ama, 'Download the problems')).map(({ cell, code }) => `${cell} ${code}`)).toEqual([
      'C8 mangled_number',
      'C15 mangled_number',
      'A1506 duplicate_reference',
    ]);

    await upload(ama, rows);
    await press(ama, 'Ask for approval');
    await shows(ama, 'Another operator must approve it.');
    const id = ama.url().split('/').at(-1);
    expect(rig.sims.mpesa.payments).toEqual([]);

    const kofi = await signIn('kofi', 375);
    await shows(kofi, 'Waiting for approval');
    await kofi.getByRole('link', { name: 'January salaries' }).first().click();
    await shows(kofi, '2,000 payouts, KES 3,000,000.00');
    await press(kofi, 'Approve and send');
    await eventually(() => expect(rig.sims.mpesa.payments.length).toBeGreaterThan(10));
    await press(kofi, 'Pause');
    await shows(kofi, 'Paused. No further row is sent.');
    const { counts } = await batches.until(id, { status: 'paused', counts: { pending: 0 } }, 90_000);
    expect(counts.initiated).toBeGreaterThan(0);
    await kofi.close();

    await ama.reload();
    await shows(ama, 'Employee <b>0');
    expect(rig.sims.mpesa.payments).toHaveLength(counts.succeeded);
    await press(ama, 'Resume');
    await shows(ama, 'Completed', { timeout: 500_000 });
    const results = await download(ama, 'Download the results');
    expect(results.map(({ reference, status }) => [reference, status])).toEqual(
      people.map(([one]) => [one, 'succeeded']),
    );
    expect(new Set(results.map(({ receipt }) => receipt)).size).toBe(2000);
    expect(batches.timesPaid(people)).toEqual(people.map(() => 1));
    expect(complaints).toEqual([]);
  });
});
