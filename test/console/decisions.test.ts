import { describe, expect, test } from '@jest/globals';
import { removeOperator } from '../../src/console/operators.js';
import { readTransfer } from '../../src/store/read.js';
import { storedReferences } from '../../src/store/rows.js';
import { flowOf } from '../support/samples.js';
import { eventually, latch } from '../support/waiting.js';
import { INSTANCES, pageOf, signedIn, useConsole } from './visitor.js';

const desk = useConsole({
  accounts: { mtn: { adapter: 'mtn-momo' }, mpesa: { incoming_app: 'remit' }, till: { adapter: 'mpesa' }, stripe: {} },
  instances: INSTANCES,
  gateway: { provider_timeout: '30s' },
});
const { rig } = desk;
const reason = 'Checked in the provider portal';

const stuck = (fields) => desk.begin('mtn', 'payout', { outcome: 'hang', loseCallbacks: true }, fields);
const propose = (transfer, action, typed) =>
  desk.ama.complete(pageOf(transfer), `/propose/${action}`, { reason, ...typed });
const statesOf = async ({ id }) =>
  (await rig.sql('select state from decisions where transfer_id = $1 order by id', [id])).map(({ state }) => state);

async function decide(transfer, action, typed) {
  await propose(transfer, action, typed);
  return desk.kofi.complete(pageOf(transfer), '/approve');
}

test('a proposal changes nothing until a second operator approves it', async () => {
  const transfer = await stuck();
  const page = await propose(transfer, 'paid', { receipt: 'R-77' });
  expect(page.forms.map(({ action }) => action).join()).not.toMatch(/approve|propose/);
  expect((await desk.kofi.open('/cases')).text).toMatch(/To mark it as paid for XAF [\d,]+, under receipt R-77 ama/);

  const { action } = await desk.kofi.form(pageOf(transfer), '/approve');
  const own = await desk.ama.send({ ...(await desk.ama.form(pageOf(transfer), '/reject')), action });
  expect(own.notice).toBe('You proposed this, so another operator must approve it.');
  await expect(rig.sql(`update decisions set state = 'applied', ended_by = proposed_by`)).rejects.toThrow(
    'decisions_need_two',
  );
  expect(await rig.story(transfer.id)).toEqual([]);

  await desk.kofi.complete(pageOf(transfer), '/approve');
  expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'succeeded', receipt: 'R-77' });
  expect(await rig.sql('select outcome_source from transfers where id = $1', [transfer.id])).toEqual([
    { outcome_source: 'operator' },
  ]);
  expect(await desk.audited(transfer.id)).toEqual(['ama proposed', 'kofi approved']);

  rig.sims.mtn.pay(desk.paymentsOf(transfer)[0]);
  await desk.ama.complete(pageOf(transfer), '/ask');
  await eventually(async () =>
    expect((await desk.ama.open(pageOf(transfer))).text).toContain('Asked the provider: succeeded'),
  );
  expect(await rig.story(transfer.id)).toEqual([`succeeded ${transfer.amount}`]);
  expect(desk.paymentsOf(transfer)).toHaveLength(1);
});

test('double clicks by two approvers at once take money back once', async () => {
  const esi = await signedIn(rig, 'esi');
  const transfer = await rig.until((await desk.begin('mtn', 'payout')).id, 'succeeded');
  await propose(transfer, 'reversed', { amount: '500' });
  const clicks = [];
  for (const visitor of [desk.kofi, esi]) {
    const { action, fields } = await visitor.form(pageOf(transfer), '/approve');
    clicks.push(...Array(3).fill(() => visitor.post(action, fields)));
  }
  expect((await Promise.all(clicks.map((click) => click()))).map(({ status }) => status)).toEqual(Array(6).fill(303));

  expect(await rig.story(transfer.id)).toEqual([`succeeded ${transfer.amount}`, 'updated -500']);
  expect(await desk.audited(transfer.id)).toEqual(['ama proposed', expect.stringMatching(/^(kofi|esi) approved$/)]);
  const notices = [(await desk.kofi.open('/')).notice, (await esi.open('/')).notice];
  expect(notices.toSorted((a, b) => a.localeCompare(b))).toEqual([
    'Approved and applied.',
    expect.stringContaining('already applied'),
  ]);
});

test('the money, the approval and the audit row are stored together or not at all', async () => {
  const transfer = await stuck();
  await propose(transfer, 'paid');
  const { action, fields } = await desk.kofi.form(pageOf(transfer), '/approve');
  await rig.sql(`alter table audit_log add constraint broken check (action <> 'approved') not valid`);
  const { status } = await desk.kofi.post(action, fields);
  await rig.sql('alter table audit_log drop constraint broken');
  expect(status).toBe(500);
  expect([(await rig.transfer(transfer.id)).status, await statesOf(transfer), await rig.story(transfer.id)]).toEqual([
    'pending',
    ['proposed'],
    [],
  ]);
});

test.each([
  [{}, 'unconfirmed'],
  [{ confirmed: 'on' }, 'confirmed'],
])('marking as failed with %j tells the app that it is %s', async (typed, certainty) => {
  const transfer = await stuck();
  await decide(transfer, 'failed', typed);
  expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'failed', failure: { certainty } });
  expect(await rig.story(transfer.id)).toEqual(['failed']);
});

test('a payment of another amount is booked for what the provider reports', async () => {
  const transfer = await desk.begin('mtn', 'payout', { outcome: 'wrong_amount' });
  await rig.until(transfer.id, { needs_review: true });
  const paid = `${desk.paymentsOf(transfer)[0].amount / 1000n}`;
  expect((await propose(transfer, 'paid')).text).toContain(`mark it as paid for XAF ${paid}, not the XAF`);
  await desk.kofi.complete(pageOf(transfer), '/approve');
  expect(await rig.story(transfer.id)).toEqual(['needs_review', `succeeded ${paid}`]);
  expect(await rig.openCases(transfer.id)).toEqual([]);
});

describe('amounts', () => {
  const principal = async ({ id }) =>
    (await rig.sql(`select amount from postings where transfer_id = $1 and kind = 'principal'`, [id]))
      .map(({ amount }) => Number(amount))
      .toSorted((a, b) => b - a);

  test('one that was booked too low is corrected, and the app and the wallet get the difference', async () => {
    const transfer = await stuck();
    const asked = Number(transfer.amount);
    const { text } = await propose(transfer, 'paid', { amount: '15' });
    expect(text).toContain(`This is XAF ${(asked - 15).toLocaleString('en')} less than the XAF`);
    await desk.kofi.complete(pageOf(transfer), '/approve');
    rig.sims.mtn.pay(desk.paymentsOf(transfer)[0]);
    await desk.ama.complete(pageOf(transfer), '/ask');
    await eventually(async () =>
      expect((await desk.ama.open(pageOf(transfer))).text).toContain(`reports XAF ${asked} where XAF 15 is booked`),
    );

    const same = await desk.ama.submit(pageOf(transfer), '/propose/corrected', { reason, amount: '15' });
    expect(same.notice).toBe('amount: is what is booked already.');
    await decide(transfer, 'corrected', { amount: asked.toLocaleString('de') });
    expect(await rig.story(transfer.id)).toEqual(['succeeded 15', `updated ${asked - 15}`]);
    expect(await principal(transfer)).toEqual([-15, 15 - asked]);
    expect((await readTransfer(rig.gateway.database, transfer.id)).disagreement).toBeUndefined();

    const lower = await propose(transfer, 'corrected', { amount: `${asked - 1}` });
    expect(lower.text).toMatch(/This is XAF 1 less than the XAF [\d,]+ that the provider reports/);
    await desk.kofi.complete(pageOf(transfer), '/approve');
    expect((await rig.story(transfer.id)).at(-1)).toBe('updated -1');
    expect([await principal(transfer), desk.paymentsOf(transfer).length]).toEqual([[1, -15, 15 - asked], 1]);
  });

  test('a payout that the provider reports as paid short cannot be marked as failed', async () => {
    const transfer = await desk.begin('mtn', 'payout', { outcome: 'wrong_amount' });
    await rig.until(transfer.id, { needs_review: true });
    expect((await desk.ama.open(pageOf(transfer))).text).not.toContain('Mark as failed');
    const { action, fields } = await desk.ama.form(pageOf(transfer), '/propose/paid');
    const form = { action: action.replace(/paid$/, 'failed'), fields };
    expect((await desk.ama.send(form, { reason, confirmed: 'on' })).notice).toMatch(/as paid, so it has not failed/);
    expect([await statesOf(transfer), await rig.story(transfer.id)]).toEqual([[], ['needs_review']]);
  });

  test('what has been refunded cannot also be marked as reversed', async () => {
    const transfer = await desk.playerAt('stripe').paid(rig.sims.stripe.protocol.flows[0], { amount: '100.00' });
    await rig.until((await rig.refund(transfer.id, { amount: '40.00' })).id, 'succeeded');
    const form = await desk.ama.form(pageOf(transfer), '/propose/reversed');
    expect(form.fields.amount).toBe('60.00');
    expect((await desk.ama.send(form, { reason, amount: '60.01' })).notice).toMatch(/60\.00 that is settled and not/);
    const { text } = await decide(transfer, 'reversed');
    expect(text).not.toContain('Mark as reversed');
    expect(await rig.transfer(transfer.id)).toMatchObject({ amount_reversed: '60.00', needs_review: false });
  });
});

test('a payout that is held, since its reference turned out paid, goes out once when released', async () => {
  const first = await desk.begin('mtn', 'payout', { outcome: 'decline' }, { reference: 'rent' });
  await rig.until(first.id, 'failed');
  await rig.gateway.gate.holds.pause('mtn');
  const second = await desk.begin('mtn', 'payout', {}, { reference: 'rent' });
  await decide(first, 'paid');
  await rig.gateway.gate.holds.resume('mtn');
  await rig.until(second.id, { waiting_reason: 'held_for_review' });
  await propose(second, 'release');
  expect(desk.paymentsOf(second)).toEqual([]);

  await desk.kofi.complete(pageOf(second), '/approve');
  await rig.until(second.id, { status: 'succeeded', needs_review: false });
  expect(desk.paymentsOf(second)).toHaveLength(1);
});

describe('a decision is refused', () => {
  test('if the transfer changed after it was proposed', async () => {
    const transfer = await stuck();
    await propose(transfer, 'failed');
    const approval = await desk.kofi.form(pageOf(transfer), '/approve');
    rig.sims.mtn.pay(desk.paymentsOf(transfer)[0]);
    await rig.until(transfer.id, 'succeeded');
    expect((await desk.kofi.open(pageOf(transfer))).text).toContain('can no longer be approved');
    expect((await desk.kofi.send(approval)).notice).toMatch(/changed since this was proposed, and is now succeeded/);
    expect(await desk.audited(transfer.id)).toEqual(['ama proposed', 'kofi lapsed']);
    expect([await statesOf(transfer), await rig.story(transfer.id)]).toEqual([
      ['outdated'],
      [`succeeded ${transfer.amount}`],
    ]);
  });

  test('if the sums changed after the page was opened', async () => {
    const transfer = await rig.until((await desk.begin('mtn', 'payout')).id, 'succeeded');
    const oldForm = await desk.ama.form(pageOf(transfer), '/propose/reversed');
    await decide(transfer, 'reversed', { amount: '100' });
    expect((await desk.ama.send(oldForm, { reason, amount: '100' })).notice).toContain('It was carried out once');
    const stale = await desk.ama.send(oldForm, { reason: 'From another tab', amount: '100' });
    expect(stale.notice).toMatch(/changed since you opened the page.*with XAF 100 reversed/);
    expect(stale.html).not.toMatch(/<details class="fold" open/);
    expect(stale.forms.find(({ action }) => action.endsWith('/reversed')).fields.amount).toBeUndefined();
    const tooMuch = await desk.ama.submit(pageOf(transfer), '/propose/reversed', { reason, amount: transfer.amount });
    expect(tooMuch.notice).toMatch(/^amount: is more than/);
    expect(await statesOf(transfer)).toEqual(['applied']);
  });

  test('while another is waiting, and once it has been rejected', async () => {
    const transfer = await stuck();
    const rival = await desk.kofi.form(pageOf(transfer), '/propose/failed');
    await propose(transfer, 'paid');
    expect((await desk.kofi.send(rival, { reason })).notice).toContain('already waiting');
    const approval = await desk.kofi.form(pageOf(transfer), '/approve');
    expect((await desk.kofi.submit(pageOf(transfer), '/reject')).notice).toBe('reason: is required.');
    expect((await desk.kofi.complete(pageOf(transfer), '/reject', { reason: 'Not in the portal' })).text).toMatch(
      /kofi rejected ama's proposal .*: Not in the portal/,
    );
    expect((await desk.kofi.send(approval)).notice).toBe('This decision is already rejected, by kofi.');
    await propose(transfer, 'failed');
    await desk.ama.complete(pageOf(transfer), '/reject');
    expect([await statesOf(transfer), await rig.story(transfer.id)]).toEqual([['rejected', 'withdrawn'], []]);
  });

  test('if its proposer has been removed', async () => {
    const transfer = await stuck();
    await (await signedIn(rig, 'leaver')).complete(pageOf(transfer), '/propose/paid', { reason });
    await removeOperator(rig.gateway.database, 'leaver');
    expect((await desk.kofi.submit(pageOf(transfer), '/approve')).notice).toContain('leaver is no longer an operator');
    expect(await rig.story(transfer.id)).toEqual([]);
  });

  test('if it would fail a payout whose request is with the provider at that moment', async () => {
    const { open, opened } = latch();
    rig.sims.mtn.interfere = (ctx) => (ctx.method === 'POST' && !ctx.path.includes('token') ? opened : undefined);
    const { request } = flowOf(rig.sims.mtn, 'payout');
    const transfer = await rig.start(
      { ...request, provider: 'mtn', amount: '777' },
      { headers: { prefer: 'respond-async' } },
    );
    await rig.until(transfer.id, 'pending');
    await propose(transfer, 'failed');
    const { notice } = await desk.kofi.submit(pageOf(transfer), '/approve');
    open();
    expect(notice).toContain('may yet pay');
    await rig.until(transfer.id, 'succeeded');
    expect(await rig.story(transfer.id)).toEqual(['succeeded 777']);
  });

  test("under another transfer's receipt", async () => {
    const { receipt, id } = await rig.until((await desk.begin('mtn', 'payout')).id, 'succeeded');
    const page = await desk.ama.submit(pageOf(await stuck()), '/propose/paid', { reason, receipt });
    expect(page.notice).toContain(`is already booked as ${id}`);
  });

  test.each([
    [{ amount: '99,999,999,999,999' }, 'amount: is over 100 times the XAF'],
    [{ amount: '-5' }, 'amount: must be a figure above zero'],
    [{ amount: '0' }, 'amount: must be more than zero.'],
    [{ amount: '10.5' }, 'amount: XAF has 0 decimals'],
    [{ reason: '  ' }, 'reason: is required.'],
  ])('with %j, and what was typed is kept', async (typed, message) => {
    const transfer = await stuck();
    const page = await desk.ama.submit(pageOf(transfer), '/propose/paid', { reason, receipt: 'KEPT', ...typed });
    expect(page.notice).toContain(message);
    expect(page.forms.find(({ action }) => action.endsWith('/paid')).fields).toMatchObject({ receipt: 'KEPT' });
    expect(await statesOf(transfer)).toEqual([]);
  });
});

describe('a payment that nobody started', () => {
  async function payBill(account, amount, phone) {
    await rig.gateway.account(account).open().provider.register();
    const body = JSON.stringify({ amount, phone, account: `bill ${amount}` });
    await fetch(`${rig.sims[account].url}/simulator/paybill`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body,
    });
    return eventually(async () => {
      const byReference = 'select id, receipt from transfers where reference = any($1)';
      const [payment] = await rig.sql(byReference, [storedReferences(rig.setup.keyring, [`bill ${amount}`])]);
      expect((await rig.stored(payment.id)).incoming.vouched).toBeDefined();
      return payment;
    });
  }

  async function blockedByAPush() {
    const push = await desk.begin('mpesa', 'collection', { outcome: 'hang' });
    desk.playerAt('mpesa').behave('collection', push.amount, {});
    return { push, payment: await payBill('mpesa', push.amount.replace('.00', ''), push.phone.slice(1)) };
  }

  test('is shown in the console alone, until operators book it', async () => {
    const { push, payment } = await blockedByAPush();
    expect((await rig.get(`/v1/transfers/${payment.id}`)).status).toBe(404);
    expect((await desk.ama.open(`/search?q=${payment.receipt}`)).text).toContain('Not booked');
    await decide(payment, 'paid');
    await rig.until(payment.id, 'succeeded');
    expect([await rig.story(payment.id), await rig.story(push.id)]).toEqual([[`succeeded ${push.amount}`], []]);
  });

  test.each([
    ['as printed', (receipt) => receipt],
    ['in lower case', (receipt) => receipt.toLowerCase()],
  ])('is not booked again when operators give its receipt, %s, to a collection of ours', async (_, spell) => {
    const { push, payment } = await blockedByAPush();
    await decide(push, 'paid', { receipt: spell(payment.receipt) });
    await eventually(async () => {
      expect(await rig.sql('select status from transfers where id = $1', [payment.id])).not.toEqual([
        { status: 'pending' },
      ]);
    });
    expect([await rig.story(push.id), rig.app.eventsOf(payment.id)]).toEqual([[`succeeded ${push.amount}`], []]);
    expect(await rig.sql('select settled from transfers where id = $1', [payment.id])).toEqual([{ settled: '0' }]);
    for (const list of ['/transfers', `/search?q=${push.phone.slice(1)}`]) {
      const { html } = await desk.ama.open(list);
      expect([html.includes(push.id), html.includes(payment.id)]).toEqual([true, false]);
    }
    expect((await desk.ama.open(pageOf(payment))).text).toContain('Not booked');
  });

  test('can be marked as failed, which closes its case and tells no app', async () => {
    const payment = await payBill('till', '950', '254700000321');
    await eventually(async () => expect(await rig.openCases(payment.id)).toEqual(['unclaimed_payment']));
    await decide(payment, 'failed');
    expect([
      await rig.openCases(payment.id),
      await rig.sql('select from events where transfer_id = $1', [payment.id]),
    ]).toEqual([[], []]);
  });
});
