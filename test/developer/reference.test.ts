import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { describeInBrowser, launchChromium } from '../console/chromium.js';
import { launchProgram } from '../support/cli.js';
import { API_KEY, useRig } from '../support/rig.js';
import { operationsIn } from './conformity.js';

describeInBrowser('the reference, in a browser', () => {
  const rig = useRig({ accounts: { mpesa: {} }, gateway: { routes: [{ currency: 'KES', provider: 'mpesa' }] } });

  let browser;
  let page;
  const requested = [];
  const complaints = [];

  beforeAll(async () => {
    browser = await launchChromium();
    page = await browser.newPage();
    page.on('request', (request) => requested.push(request.url()));
    page.on('console', (message) => complaints.push(message.text()));
    await page.goto(`${rig.setup.urls.publicUrl}/docs`);
  });
  afterAll(() => browser?.close());

  test('the page needs no key, loads nothing else, and is styled under its own policy', async () => {
    expect([requested, complaints]).toEqual([[`${rig.setup.urls.publicUrl}/docs`], []]);
    expect(await page.$eval('nav', (nav) => getComputedStyle(nav).position)).toBe('fixed');
  });

  test('it shows every path and code, and each link leads somewhere', async () => {
    const { body: document } = await rig.http('GET', await page.$eval('header a', (link) => link.href));
    const codes = Object.values(document.components.schemas).flatMap((schema) => schema['x-extensible-enum'] ?? []);
    const text = await page.textContent('main');
    expect([...operationsIn(document).map(({ path }) => path), ...codes].filter((one) => !text.includes(one))).toEqual(
      [],
    );
    const targets = await page.$$eval('a[href^="#"]', (links) => links.map(({ hash }) => hash.slice(1)));
    expect(await page.$$eval('[id]', (all) => all.map(({ id }) => id))).toEqual(expect.arrayContaining(targets));
  });

  test('its first command pays out as it stands', async () => {
    const command = await page.textContent('#startTransfer pre');
    const { stdout } = await launchProgram('sh', ['-c', command], { env: { API_KEY, no_proxy: '127.0.0.1' } }).exited;
    await rig.until(JSON.parse(stdout).id, { status: 'succeeded', amount_settled: '1500.00' });
    expect(rig.sims.mpesa.payments).toHaveLength(1);
  });

  test('it fits a phone', async () => {
    await page.setViewportSize({ width: 390, height: 800 });
    expect(await page.$eval('html', ({ scrollWidth }) => scrollWidth)).toBe(390);
    expect(await page.$eval('nav', ({ offsetHeight }) => offsetHeight)).toBeLessThan(800 / 3);
    expect(await page.isVisible('nav a[href="#Objects"]')).toBe(true);
  });
});
