/** Single sign-on, enrolment and signing out, in real Chromium on a live gateway. */
import { afterAll, afterEach, beforeAll, expect, jest, test } from '@jest/globals';
import { addEmail, saveOperator } from '../../src/console/operators.js';
import { invite } from '../../src/console/second-factor.js';
import { freePort } from '../support/postgres.js';
import { describeRaces, useRig } from '../support/rig.js';
import { behaveNext, mtnPayout } from '../support/samples.js';
import { eventually } from '../support/waiting.js';
import { codeFor } from './authenticator.js';
import { describeInBrowser, launchChromium } from './chromium.js';
import { startIdentityProvider } from './identity-provider.js';
import { PASSWORD, pageOf, Visitor } from './visitor.js';

jest.setTimeout(180_000);

const person = (email, ...groups) => ({ email, email_verified: true, access: { groups } });
const people = {
  s1: person('Ama@example.com', 'helpdesk', 'ops'),
  s2: person('kofi@example.com', 'ops'),
  s3: person('esi@example.com', 'helpdesk'),
  s4: person('yaw@example.com', 'sales'),
  s5: person('ama@example.com', 'ops'),
};

describeRaces('on a live gateway', () =>
  describeInBrowser('in a browser', () => {
    let provider, browser, baseURL, port, ama;
    let ahead = 0;
    const clock = () => Date.now() + ahead;
    beforeAll(async () => {
      port = await freePort();
      // The console and the identity provider are different sites, as in real use, so that SameSite applies.
      baseURL = `http://localhost:${port}`;
      provider = await startIdentityProvider(baseURL, people);
      browser = await launchChromium({ keepsPages: true });
    });
    const rig = useRig(() => ({
      accounts: { mtn: { adapter: 'mtn-momo', mode: 'live' } },
      gateway: {
        public_url: 'https://127.0.0.1',
        admin: { port },
        sso: { ...provider.settings, roles_claim: 'access.groups', roles: { operator: 'ops', support: ['helpdesk'] } },
      },
      surroundings: { clock },
    }));
    afterAll(() => Promise.all([browser?.close(), provider?.stop()]));

    // A page that stays open keeps refreshing itself. Only Ama's is used by later tests.
    afterEach(async () => {
      for (const context of browser.contexts()) if (context !== ama?.context()) await context.close();
    });

    async function newPage(options) {
      const page = await browser.newPage({ baseURL, ...options });
      page.setDefaultTimeout(60_000);
      return page;
    }

    async function atProvider(page, subject) {
      await page.getByLabel('Account').fill(subject);
      await page.getByRole('button', { name: 'Continue' }).click();
      await page.waitForURL(`${baseURL}/**`);
    }

    async function signOn(subject, path = '/cases', options = {}) {
      const page = await newPage(options);
      await page.goto(path);
      await page.getByRole('link', { name: 'Use single sign-on' }).click();
      await atProvider(page, subject);
      return page;
    }

    async function proposed() {
      behaveNext(rig.sims.mtn, { outcome: 'hang' });
      const transfer = await rig.start(mtnPayout);
      await ama.goto(pageOf(transfer));
      await ama.getByText('Mark as paid').click();
      await ama.getByLabel('Reason').first().fill('Seen in the portal');
      await ama.getByRole('button', { name: 'Propose' }).first().click();
      await ama.getByText('Another operator must approve it.').waitFor();
      return transfer;
    }

    const who = (page) => page.locator('.who span').innerText();
    const refusal = (page) => page.getByRole('alert').innerText();
    const approve = (page) => page.getByRole('button', { name: 'Approve and apply' }).click();
    async function confirm(page, subject) {
      await page.getByRole('link', { name: 'Confirm that it is you' }).click();
      await atProvider(page, subject);
    }

    test('single sign-on leads to the page that was asked for, with the role that the claim gives', async () => {
      ama = await signOn('s1');
      expect([ama.url(), await who(ama)]).toEqual([`${baseURL}/cases`, 'sso:ama@example.com']);
      const esi = await signOn('s3');
      expect(await who(esi)).toBe('sso:esi@example.com (support)');
      expect((await esi.goto('/totals')).status()).toBe(403);
      expect(await refusal(await signOn('s4'))).toContain('You have no role');
      expect(await refusal(await signOn('nobody'))).toContain('did not sign you in');
      expect(await rig.sql('select subject from operators order by 1')).toEqual([{ subject: 's1' }, { subject: 's3' }]);
      expect((await new Visitor(rig).signIn('sso:ama@example.com', '')).status).toBe(401);
      expect(await rig.everythingKept()).not.toContain(provider.settings.client_secret);
    });

    test('an operator is their subject: a new address changes nothing, and a lost role ends their sessions', async () => {
      people.s3.email = 'esi.mensah@example.com';
      const esi = await signOn('s3');
      expect(await who(esi)).toBe('sso:esi@example.com (support)');
      people.s3.access.groups = [];
      expect(await refusal(await signOn('s3'))).toContain('You have no role');
      await esi.goto('/cases');
      expect(esi.url()).toContain('/sign-in');
    });

    test("the provider's answer is good only once, and only in the browser that asked", async () => {
      const page = await newPage();
      await page.goto('/sign-in/sso');
      const answer = page.waitForRequest(/sso\/callback/);
      await atProvider(page, 's2');
      const other = await newPage();
      await other.goto('/sign-in/sso');
      for (const one of [other, page]) expect((await one.goto((await answer).url())).status()).toBe(401);
      await other.goto('/cases');
      expect(other.url()).toContain('/sign-in');
    });

    test('approving takes another person, who has just signed in again', async () => {
      const transfer = await proposed();
      const again = await signOn('s5', pageOf(transfer));
      await confirm(again, 's5');
      await approve(again);
      expect(await refusal(again)).toContain('You are also sso:ama@example.com');

      // Scripts are off, or a refresh after the clock has moved would take the button away before it is clicked.
      const kofi = await signOn('s2', pageOf(transfer), { javaScriptEnabled: false });
      await confirm(kofi, 's2');
      ahead += 6 * 60_000;
      await approve(kofi);
      expect(await refusal(kofi)).toContain('Confirm that it is you');
      expect(await rig.story(transfer.id)).toEqual([]);
      ahead = 0;
      await kofi.reload();
      await approve(kofi);
      await rig.until(transfer.id, 'succeeded');
    });

    test("a local operator enrols, and cannot approve what may be their own other sign-in's proposal", async () => {
      const { database } = rig.gateway;
      await saveOperator(database, { name: 'night', role: 'operator', password: PASSWORD });
      const page = await newPage();
      await page.goto('/');
      await page.getByLabel('Name').fill('night');
      await page.getByLabel('Password').fill(PASSWORD);
      await page.getByLabel('Code').fill(await invite(database, clock(), 'night'));
      await page.keyboard.press('Enter');
      await page.getByRole('img', { name: 'QR code' }).waitFor();
      const key = await page.locator('code').innerText();
      await page.getByLabel('Code from').fill(codeFor(key, clock()));
      await page.keyboard.press('Enter');
      await page.getByRole('link', { name: 'I have kept them' }).click();

      const transfer = await proposed();
      await page.goto(pageOf(transfer));
      const tryToApprove = async () => {
        await page.getByLabel('Code from').fill(codeFor(key, clock() + 30_000));
        await Promise.all([page.waitForEvent('load'), approve(page)]);
        return refusal(page);
      };
      expect(await tryToApprove()).toContain('could be one person, as night has no e-mail address');
      await addEmail(database, 'night', 'AMA@example.com');
      expect(await tryToApprove()).toContain('You are also sso:ama@example.com');
      expect(await rig.story(transfer.id)).toEqual([]);
    });

    test.each([true, false])('after signing out, Back shows no page of the session (scripts: %s)', async (scripts) => {
      const page = await signOn('s2', '/transfers', { javaScriptEnabled: scripts });
      expect(await page.content()).toContain(mtnPayout.phone);
      await page.getByRole('link', { name: 'Cases' }).click();
      await page.getByRole('button', { name: 'Sign out' }).click();
      await page.waitForURL('/sign-in');
      // Playwright's own calls do not expect a page to come back from memory.
      const devtools = await page.context().newCDPSession(page);
      const inPage = async (expression) => (await devtools.send('Runtime.evaluate', { expression })).result.value;
      for (const path of ['cases', 'transfers']) {
        await inPage('history.back()');
        await eventually(async () => expect(await inPage('location.href')).toBe(`${baseURL}/sign-in?next=%2F${path}`));
      }
    });

    test('taking sso out of the configuration ends its sessions', async () => {
      delete rig.gatewayFile.sso;
      expect(await rig.reload()).toBe(true);
      await ama.goto('/cases');
      expect(ama.url()).toContain('/sign-in');
      expect((await ama.goto('/sign-in/sso')).status()).toBe(404);
    });
  }),
);
