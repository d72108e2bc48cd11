import { expect, test } from '@jest/globals';
import { DAY } from '../../src/domain/time.js';
import { openAccountCase } from '../../src/store/account-cases.js';
import { CASE_RESOLUTION } from '../../src/store/sealed-columns.js';
import { eventually } from '../support/waiting.js';
import { pageOf, useConsole } from './visitor.js';

const desk = useConsole({
  accounts: { outage: { adapter: 'mtn-momo' }, mtn: { adapter: 'mtn-momo' }, mpesa: {} },
  gateway: { reconcile: { review_after: '700ms' } },
});
const { rig } = desk;
const reason = 'Taken up with the provider';

async function unanswered(account) {
  const transfer = await desk.begin(account, 'payout', { outcome: 'hang', loseCallbacks: true });
  return rig.until(transfer.id, { needs_review: true });
}

const openAtAccount = (key, kind = 'unmatched_callback') =>
  openAccountCase(rig.gateway.database, Date.now(), { key, kind, account: 'mtn', summary: `About ${key}.` });

test('one outage is one row, which can be asked about as a whole and closes by itself', async () => {
  const transfers = await Promise.all([1, 2, 3].map(() => unanswered('outage')));
  expect((await desk.ama.open('/cases')).text).toContain('The provider has not given an outcome outage 3 ');
  const group = '/cases/no_answer?account=outage';

  expect((await desk.ama.open(group)).text).toContain('None can be closed from here');
  const { fields } = await desk.ama.form(group, '/case-groups/ask');
  const closing = await desk.ama.send({ action: '/case-groups/close', fields }, { reason });
  expect(closing.notice).toMatch(/^Closed 0 cases\. Left 3 open/);

  // This imitates a long outage, after which the next query is far away.
  await eventually(async () => {
    const idle = `update work set due_at = now() + interval '1 hour' where account_id = 'outage' and leased_until is null returning 1`;
    expect(await rig.sql(idle)).toHaveLength(3);
  });
  for (const payment of rig.sims.outage.payments) rig.sims.outage.pay(payment);
  expect((await desk.ama.complete(group, '/case-groups/ask')).notice).toContain('about 3 transfers');
  for (const { id, amount } of transfers) {
    await rig.until(id, { status: 'succeeded', needs_review: false });
    expect(await rig.story(id)).toEqual(['needs_review', `succeeded ${amount}`]);
  }
  expect((await desk.ama.request(group)).location).toBe('/cases');
});

test('the only case on a pending transfer is closed only by an operator who has read what that means', async () => {
  const transfer = await unanswered('mtn');
  const refused = await desk.ama.submit(pageOf(transfer), '/close', { reason });
  expect(refused).toMatchObject({
    tone: 'bad',
    text: expect.stringContaining('The transfer stays pending, and the app keeps waiting'),
  });
  expect(await rig.openCases(transfer.id)).toEqual(['no_answer']);

  const form = await desk.ama.form(pageOf(transfer), '/close');
  await Promise.all([1, 2].map(() => desk.ama.post(form.action, { ...form.fields, reason, acknowledged: 'on' })));
  await rig.queried(transfer.id, 2);
  expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'pending', needs_review: false });
  expect(await desk.audited(transfer.id)).toEqual(['ama closed_case']);

  rig.sims.mtn.pay(desk.paymentsOf(transfer)[0]);
  await rig.until(transfer.id, 'succeeded');
});

test('a disagreement that is closed is no longer asked about, and moves no money', async () => {
  const transfer = await rig.until((await desk.begin('mtn', 'payout')).id, 'succeeded');
  await rig.sims.mtn.courier.idle();
  Object.assign(desk.paymentsOf(transfer)[0], { state: 'failed', cause: 'declined' });
  await desk.ama.complete(pageOf(transfer), '/ask');
  await eventually(async () => expect(await rig.openCases(transfer.id)).toEqual(['disagreement']));

  await desk.ama.complete(pageOf(transfer), '/close', { reason });
  await eventually(async () =>
    expect(await rig.sql('select from work where transfer_id = $1', [transfer.id])).toEqual([]),
  );
  expect(await rig.transfer(transfer.id)).toMatchObject({ amount_settled: transfer.amount, needs_review: false });
  expect(await rig.opened(CASE_RESOLUTION, `transfer_id = $1 and kind = 'disagreement'`, [transfer.id])).toEqual([
    `ama closed it: ${reason}`,
  ]);
});

test('closing a group spares the cases that opened after the operator looked', async () => {
  for (let n = 0; n < 53; n++) await openAtAccount(`callback:${n}`);
  const group = '/cases/unmatched_callback?account=mtn';
  const first = await desk.ama.open(group);
  const [, later] = /href="([^"]+)">Later cases/.exec(first.html);
  const rest = await desk.ama.open(later.replaceAll('&amp;', '&'));
  expect(rest.text.match(/callback:\d+/g)).toEqual(['callback:50', 'callback:51', 'callback:52']);
  const single = rest.forms.find(({ action }) => action.startsWith('/cases/'));
  expect((await desk.ama.send(single, { reason })).notice).toMatch(/^Case \d+ is closed/);

  const closeAll = await desk.ama.form(group, '/case-groups/close');
  await openAtAccount('callback:unseen');
  expect((await desk.ama.send(closeAll, { reason })).notice).toBe('Closed 52 cases.');
  expect(await rig.sql(`select key from cases where kind = 'unmatched_callback' and closed_at is null`)).toEqual([
    { key: 'callback:unseen' },
  ]);
  expect(await rig.sql(`select from audit_log where action = 'closed_case' and transfer_id is null`)).toHaveLength(53);
});

test('a delivery case opens again after it was closed, and closes when the group is redelivered', async () => {
  rig.app.respond = () => 500;
  const transfer = await rig.until((await desk.begin('mpesa', 'payout')).id, 'succeeded');
  const giveUp = () =>
    eventually(async () => {
      const age = 'update events set failing_since = $2 where transfer_id = $1 and due_at is not null';
      await rig.sql(age, [transfer.id, new Date(Date.now() - 4 * DAY)]);
      expect(await rig.sql('select from events where transfer_id = $1 and due_at is not null', [transfer.id])).toEqual(
        [],
      );
      expect(await rig.openCases(transfer.id)).toEqual(['delivery_failed']);
    });
  await giveUp();
  const { forms } = await desk.ama.complete(pageOf(transfer), '/close', { reason });
  expect(await rig.openCases(transfer.id)).toEqual([]);
  await desk.ama.send(forms.find(({ action }) => action.includes('/redeliver/')));
  await giveUp();

  rig.app.respond = () => 204;
  await desk.ama.complete('/cases/delivery_failed?account=mpesa', '/case-groups/redeliver');
  await rig.until(transfer.id, { needs_review: false });
  expect((await rig.story(transfer.id)).filter((told) => told !== 'needs_review')).toEqual([
    `succeeded ${transfer.amount}`,
  ]);
});
