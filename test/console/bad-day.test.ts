/** An operator works through outages and stuck payouts in one browser. With SCREENSHOTS set to a folder, it keeps a picture of each page there. */
import { readFileSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, expect, jest, test } from '@jest/globals';
import { eventually } from '../support/waiting.js';
import { describeInBrowser, launchChromium } from './chromium.js';
import { PASSWORD, pageOf, useConsole } from './visitor.js';

jest.setTimeout(120_000);

const MTN = { adapter: 'mtn-momo' };

describeInBrowser('on a bad day', () => {
  const desk = useConsole({
    accounts: { mpesa: {}, mtn: MTN, spare: MTN, main: MTN, backup: MTN, stripe: {} },
    gateway: {
      reconcile: { review_after: '1500ms', max_interval: '2s' },
      routes: [{ currency: 'XAF', provider: 'main', fallbacks: ['backup'] }],
    },
  });
  const { rig } = desk;
  const reason = "Checked in the provider's portal";
  const complaints = [];
  let browser, ama;

  const stuck = (fields, account = 'mtn') => desk.begin(account, 'payout', { outcome: 'hang' }, fields);
  const sees = (text) => ama.getByText(text).first().waitFor();
  const press = (name) => ama.getByRole('button', { name, exact: true }).click();

  async function signIn() {
    // The form shows before the page's script has run, which is what keeps a draft.
    await ama.waitForLoadState();
    await ama.getByLabel('Name').fill('ama');
    await ama.getByLabel('Password').fill(PASSWORD);
    await ama.keyboard.press('Enter');
    await ama.getByRole('button', { name: 'Sign out' }).waitFor();
  }

  /** The page fits a laptop and a phone. */
  async function look(name) {
    // Its text can be found before its styles have come.
    await ama.waitForLoadState();
    for (const width of [390, 1280]) {
      await ama.setViewportSize({ width, height: 800 });
      expect([name, await ama.evaluate(() => document.documentElement.scrollWidth)]).toEqual([name, width]);
      const folder = process.env.SCREENSHOTS;
      if (folder) await ama.screenshot({ path: `${folder}/${name}-${width}.png`, fullPage: true });
    }
  }

  async function unfold(title) {
    const fold = ama.locator('details', { hasText: title });
    await fold.locator('summary').press('Enter');
    return fold;
  }

  beforeAll(async () => {
    browser = await launchChromium();
    ama = await browser.newPage({ baseURL: rig.services[0].adminUrl });
    ama.setDefaultTimeout(20_000);
    ama.on('pageerror', (error) => complaints.push(error.message));
    await ama.goto('/');
    await look('sign-in');
    await signIn();
  });
  afterEach(() => expect(complaints.splice(0)).toEqual([]));
  afterAll(() => browser?.close());

  test('an open page follows a proposal from its making to its approval', async () => {
    const transfer = await stuck({ reference: 'remit-2041' });
    await rig.until(transfer.id, { needs_review: true });
    await ama.goto(pageOf(transfer));
    await unfold('Mark as failed');
    await desk.kofi.complete(pageOf(transfer), '/propose/paid', { reason, amount: '2.000', receipt: '7741093' });
    await sees('This is XAF 20 less than the XAF 2,020 that was asked.');
    await look('transfer');
    await desk.ama.complete(pageOf(transfer), '/approve');
    await sees('XAF 2,000 was paid to');
    expect(await ama.locator('main').innerText()).not.toMatch(/Waiting for approval|Settled\s+XAF 0/);

    const fold = await unfold('Correct the amount');
    await fold.getByLabel('The right amount').fill('2 020');
    await fold.getByLabel('Reason').fill(reason);
    await fold.getByRole('button').press('Enter');
    await sees('Another operator must approve it.');
    await desk.kofi.complete(pageOf(transfer), '/approve');
    await sees('XAF 2,020 was paid to');
    expect(await ama.locator('main').innerText()).not.toContain('Nothing changes until another operator approves it');
    expect(await rig.story(transfer.id)).toEqual(['needs_review', 'succeeded 2000', 'updated 20']);

    await ama.getByRole('link', { name: 'Proof of payment' }).click();
    await ama.getByRole('button', { name: 'Print' }).waitFor();
    await look('proof');
    await ama.emulateMedia({ media: 'print' });
    expect(await ama.locator('body').innerText()).toMatch(/^Proof of payment.*No real money.*XAF 2,020.*7741093/s);
    await ama.emulateMedia({ media: 'screen' });
  });

  test('a session that ends says so, and gives back the place and what was typed', async () => {
    const transfer = await stuck();
    await ama.goto(pageOf(transfer));
    await (await unfold('Mark as failed')).getByLabel('Reason').fill('Half a thought');
    const { value } = (await ama.context().cookies()).find(({ name }) => name === 'momogate_session');
    await rig.sql(`delete from sessions where token_hash = encode(sha256($1), 'hex')`, [Buffer.from(value)]);
    await sees('Your session has ended');
    await signIn();
    const fold = ama.locator('details[open]', { hasText: 'Mark as failed' });
    expect(await fold.getByLabel('Reason').inputValue()).toBe('Half a thought');
    await fold.getByRole('button').click();
    await sees('Another operator must approve it.');
    await desk.kofi.complete(pageOf(transfer), '/approve');
    await sees('The money may have moved, so do not send it again. It is booked as failed.');
    expect(await ama.locator('.answer').innerText()).not.toContain('No money moved');
  });

  test('a form that is sent twice is carried out once, and reads as a success', async () => {
    const transfer = await stuck({ reference: 'twice' });
    for (const [part, typed] of [['/ask'], ['/propose/paid', { reason }], ['/reject']]) {
      const { action, fields } = await desk.kofi.form(pageOf(transfer), part);
      await Promise.all([1, 2, 3].map(() => desk.kofi.post(action, { ...fields, ...typed })));
      expect((await desk.kofi.open(pageOf(transfer))).tone).toBe('good');
    }
    await ama.goto(pageOf(transfer));
    await ama.getByRole('button', { name: 'Query the provider now' }).dblclick();
    await sees('The provider is being queried');
    expect(await desk.audited(transfer.id)).toEqual([
      'kofi asked_provider',
      'kofi proposed',
      'kofi withdrew',
      'ama asked_provider',
    ]);
  });

  test("a stuck payout's polling is folded, and says what the provider said", async () => {
    const transfer = await stuck({ reference: 'Rent-Oct' }, 'mpesa');
    await rig.until(transfer.id, { needs_review: true });
    await rig.queried(transfer.id, 3);
    await ama.goto(pageOf(transfer));
    const callbacks = ama.locator('.timeline .callback');
    // The entry that opens its case splits the answers into two folded groups.
    expect(await callbacks.count()).toBeLessThanOrEqual(2);
    expect(await callbacks.last().innerText()).toMatch(/It says: pending.*\d+ times/s);
    await look('stuck');
  });

  test('the sums of a part capture, a refund and a reversal add up on the page', async () => {
    const request = { type: 'collection', provider: 'stripe', currency: 'GBP', payment_token: 'pm_card_visa' };
    const { id } = await rig.start({ ...request, amount: '100.00', capture: 'manual', reference: 'order-7' });
    await rig.until(id, 'authorised');
    await rig.post(`/v1/transfers/${id}/capture`, { amount: '90.00' });
    await rig.until(id, 'succeeded');
    await rig.until((await rig.refund(id, { amount: '15.55' })).id, 'succeeded');
    await desk.kofi.complete(pageOf({ id }), '/propose/reversed', { reason, amount: '20' });
    await desk.ama.complete(pageOf({ id }), '/approve');
    desk.playerAt('stripe').behave('refund', '5', { outcome: 'hang' });
    await rig.refund(id, { amount: '5.00' });
    await ama.goto(pageOf({ id }));
    expect(await ama.locator('.answer p').innerText()).toBe(
      'GBP 90.00 was received from the payer, where GBP 100.00 was authorised. Of that, GBP 15.55 was refunded and GBP 20.00 was reversed, which leaves GBP 54.45. A refund of GBP 5.00 has no outcome yet.',
    );
    expect((await desk.ama.open('/transfers?type=collection')).text).toContain('GBP 90.00 of GBP 100.00 asked');
  });

  test('stuck payouts are proposed and approved together, each with its own receipt', async () => {
    const payouts = [];
    // One at a time, so that their cases open in this order.
    for (const n of [1, 2, 3]) {
      const { id } = await stuck({ reference: `wage-${n}`, phone: `+23767011000${n}` });
      payouts.push(await rig.until(id, { needs_review: true }));
    }
    await ama.goto('/cases/no_answer?account=mtn');
    await sees('+237670110002');
    for (const n of [1, 2]) {
      await ama.getByLabel(`Decide wage-${n}`).press('Space');
      await ama.keyboard.press('Tab');
      await ama.keyboard.type('W-1');
    }
    await ama.getByLabel('Mark the ticked as').selectOption('paid');
    await ama.getByLabel('Reason').fill(reason);
    await press('Propose for the ticked');
    await sees('W-1 is on two rows');
    await ama.getByLabel('Receipt of wage-2').fill('W-2');
    await press('Propose for the ticked');
    await sees('Proposed 2 decisions.');
    await look('group');

    const waiting = await rig.sql(`select id from decisions where state = 'proposed'`);
    const ticks = Object.fromEntries(waiting.map(({ id }) => [`pick_${id}`, 'on']));
    const form = await desk.kofi.form('/cases', '/decisions/approve');
    const own = { ...form, fields: (await desk.ama.form('/cases', '/sign-out')).fields };
    expect((await desk.ama.send(own, ticks)).notice).toContain('You proposed this');
    expect((await desk.kofi.send(form, ticks)).notice).toBe('Approved and applied 2 decisions.');
    expect(await Promise.all(payouts.map(({ id }) => rig.transfer(id)))).toMatchObject([
      { status: 'succeeded', receipt: 'W-1', amount_settled: payouts[0].amount },
      { status: 'succeeded', receipt: 'W-2', amount_settled: payouts[1].amount },
      { status: 'pending' },
    ]);
    await ama.goto(pageOf(payouts[1]));
    await ama.getByRole('link', { name: 'Next transfer with the same case' }).click();
    await ama.waitForURL(pageOf(payouts[2]));
    await desk.kofi.complete(pageOf(payouts[2]), '/propose/paid', { reason });
    await ama.goto('/cases');
    await look('cases');
  });

  test('the overview puts the sick first, and its links list what it counts', async () => {
    for (const _ of [1, 2]) await rig.until((await desk.begin('spare', 'payout', { outcome: 'decline' })).id, 'failed');
    await eventually(async () => expect((await desk.kofi.open('/')).text).toContain(' 0% paid'));
    await ama.goto('/');
    const rows = ama.getByRole('region', { name: 'Needs attention' }).locator('tbody tr');
    expect(await rows.first().innerText()).toMatch(/^spare.*0% paid.*: 2/s);
    expect(await rows.filter({ hasText: 'mpesa' }).innerText()).toMatch(/Oldest open.*1 case/s);
    expect(await ama.locator('main').innerText()).toMatch(/As of \d\d:/);
    await look('overview');
    await rows.first().getByRole('link', { name: 'Not paid' }).click();
    await sees('2 transfers started');
    await ama.goto('/transfers');
    await look('transfers');
  });

  test('payouts pause while collections go on, and a paused corridor waits with no writes and no fallback', async () => {
    const request = { amount: '700', currency: 'XAF', phone: '+237670110009' };
    await ama.goto('/providers/main');
    for (const secret of rig.gateway.account('main').secrets) expect(await ama.content()).not.toContain(secret);
    const fold = await unfold('Pause this account');
    await fold.getByLabel('What to stop').selectOption('outgoing');
    await fold.getByLabel('Reason').fill(reason);
    await press('Pause');
    await sees('Payouts and refunds paused');
    await look('provider');
    await rig.until((await rig.start({ ...request, type: 'collection' })).id, {
      status: 'succeeded',
      provider: 'main',
    });
    await rig.until((await rig.start({ ...request, type: 'payout' })).id, { status: 'succeeded', provider: 'backup' });

    await ama.goto('/providers');
    await press('Resume');
    await sees('This pause has ended');
    const corridor = await unfold('Pause a corridor');
    await corridor.getByLabel('Currency').fill('xaf');
    await corridor.getByLabel('Reason').fill(reason);
    await press('Pause');
    await sees('Paused: Payouts and refunds in XAF');
    await look('providers');
    const payout = await rig.start({ ...request, type: 'payout', amount: '900' });
    const sent = () => ['main', 'backup'].flatMap((account) => desk.playerAt(account).payments(payout));
    const versions = () =>
      rig.sql(
        'select t.xmin::text as t, w.xmin::text as w from transfers t join work w on w.transfer_id = t.id where t.id = $1 order by kind',
        [payout.id],
      );
    await rig.until(payout.id, { status: 'initiated', waiting_reason: 'provider_paused' });
    const { data } = (await rig.get('/v1/providers')).body;
    const going = ({ operations }) =>
      [operations.collection, operations.payout].map(({ availability }) => availability[0].going_out);
    expect(going(data.find(({ id }) => id === 'backup'))).toEqual([true, false]);
    const before = await versions();
    await rig.until((await desk.begin('mpesa', 'payout', { loseCallbacks: true })).id, 'succeeded');
    expect([await versions(), sent()]).toEqual([before, []]);
    await press('Resume');
    await rig.until(payout.id, { status: 'succeeded', provider: 'main' });
    expect(sent()).toHaveLength(1);
  });

  test("times follow the operator's zone, and downloads follow the filters on screen", async () => {
    await ama.getByRole('contentinfo').getByRole('link', { name: 'UTC' }).click();
    await ama.getByLabel('Time zone').selectOption('Africa/Nairobi');
    await press('Save');
    await sees('Your times are now in');
    await ama.goto('/transfers');
    const time = ama.locator('td time').first();
    const inNairobi = new Date(Date.parse(await time.getAttribute('datetime')) + 3 * 3600_000).toISOString();
    expect(await time.innerText()).toBe(inNairobi.slice(0, 19).replace('T', ' '));
    expect((await desk.kofi.open('/')).text).toContain('Times are in UTC');

    await ama.goto('/totals');
    await ama.getByLabel('Account').selectOption('stripe');
    const [download] = await Promise.all([ama.waitForEvent('download'), press('Movements as CSV')]);
    const lines = readFileSync(await download.path(), 'utf8')
      .trim()
      .split('\n');
    expect(lines.slice(1).map((line) => line.split(',').slice(2, 6).join(' '))).toEqual([
      'stripe GBP collection 90.00',
      'stripe GBP refund 15.55',
      'stripe GBP collection -20.00',
    ]);
    await ama.getByLabel('From').fill('2099-01-01');
    await press('Totals as CSV');
    await sees('from must be before to.');
    expect(await ama.getByLabel('From').inputValue()).toBe('2099-01-01');
  });

  test('the other pages fit too', async () => {
    for (const name of ['totals', 'float', 'statements', 'codes', 'audit', 'batches']) {
      await ama.goto(`/${name}`);
      await look(name);
    }
  });
});
