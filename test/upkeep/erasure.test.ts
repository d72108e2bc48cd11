import { beforeAll, expect, test } from '@jest/globals';
import { readAudit } from '../../src/cases/audit-search.js';
import { queryNow } from '../../src/reconcile/query.js';
import { importStatement } from '../../src/statements/import.js';
import { erase } from '../../src/upkeep/erasure.js';
import { removeExpired } from '../../src/upkeep/retention.js';
import { Player } from '../conformance/player.js';
import { mpesaFile, useFiles } from '../statements/files.js';
import { momogateOn } from '../support/cli.js';
import { testOnServer, useRig } from '../support/rig.js';
import { eventually } from '../support/waiting.js';

const rig = useRig({
  accounts: { mpesa: { incoming_app: 'remit' }, stripe: {} },
  // The answer to a later query is removed by the upkeep, not the erasure. One test asks for such a query itself.
  gateway: { reconcile: { first_after: '30m', max_interval: '30m' } },
});
const mpesa = new Player(rig, 'mpesa');
const write = useFiles();
const payout = (fields) => ({ type: 'payout', provider: 'mpesa', amount: '700', currency: 'KES', ...fields });

async function settled(request, options) {
  const { id } = await rig.start(request, options);
  await rig.until(id, 'succeeded');
  await Promise.all(Object.values(rig.sims).map((sim) => sim.courier.idle()));
  await rig.events(id);
  return rig.transfer(id);
}

beforeAll(() => rig.gateway.account('mpesa').open().provider.register());

testOnServer('erasing by phone leaves no trace of the person, and all of the money', async () => {
  const sender = { first_name: 'Zebedee', address: '9 Quillon Row', id_number: 'ID55501234' };
  const personal = {
    name: 'Wanjiru Ndegwa',
    description: 'Rent for Wanjiru',
    metadata: { note: 'Ndegwa family' },
    sender,
  };
  const request = payout({ phone: '+254711222333', reference: 'rent-1', ...personal });
  const sent = await settled(request, { key: 'rent' });
  const bystander = await settled(payout({ phone: '+254711222334', description: 'Books' }));
  const collection = await settled({ ...payout({ phone: '0711222333' }), type: 'collection', amount: '650' });
  const refund = await rig.until((await rig.refund(collection.id)).id, 'succeeded');
  const body = JSON.stringify({ amount: '310', phone: '254711222333', account: '0711222333' });
  await fetch(`${mpesa.sim.url}/simulator/paybill`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body,
  });
  const [{ id: paidIn }] = await eventually(async () => {
    const found = await rig.sql(`select id from transfers where amount = 31000 and status = 'succeeded'`);
    expect(found).toHaveLength(1);
    return found;
  });
  await mpesa.sim.courier.idle();
  const row = {
    receipt: sent.receipt,
    time: '2026-03-14 10:00:00',
    out: '1.00',
    party: '254711222333 - WANJIRU NDEGWA',
    account: '0711222333',
  };
  await importStatement(rig.gateway, {
    account: 'mpesa',
    file: write(mpesaFile([row, { ...row, receipt: 'SNOBODY1' }])),
  });
  await rig.gateway.writer.submit({
    ids: [sent.id],
    decide: (draft) => draft.openCase(draft.edit(sent.id), 'provider_notice', 'Call WANJIRU on 0711 222 333.'),
  });
  const before = await rig.events(sent.id);
  // Lines that have been logged are beyond the reach of an erasure.
  rig.logs.length = 0;

  const dry = await erase(rig.gateway, { phone: '0711 222333', country: 'ke' }, { dryRun: true });
  expect(dry.transfers).toEqual(expect.arrayContaining([sent.id, collection.id, refund.id, paidIn]));
  expect(await rig.transfer(sent.id)).toMatchObject({ phone: '+254711222333' });
  const { stdout } = await momogateOn(rig, 'erase', '--phone', '+254711222333', '--json');
  expect(JSON.parse(stdout)).toMatchObject({ dry_run: false, transfers: dry.transfers });
  expect(JSON.parse(stdout).callbacks).toBeGreaterThanOrEqual(Math.max(dry.callbacks, 4));
  expect(await rig.sql(`select summary from audit_log where action = 'erased'`)).toEqual([
    { summary: `Personal data of ${dry.transfers.length} transfer(s).` },
  ]);

  const traces = (await rig.everythingKept()).match(/.{0,80}(711 ?222 ?333|wanjiru|ndegwa|zebedee|quillon|55501234)/gi);
  expect(traces).toBeNull();
  const erased = { phone: null, name: null, paid_to: null, description: null, metadata: {} };
  expect(await rig.transfer(sent.id)).toEqual({
    ...sent,
    ...erased,
    needs_review: true,
    updated_at: expect.any(String),
  });
  expect(await rig.transfer(bystander.id)).toEqual(bystander);
  expect(await rig.everythingKept()).toContain('254711222334');
  const feed = (await rig.get('/v1/events?limit=100')).body.data.filter(({ data }) => data.id === sent.id);
  expect(feed).toEqual(before.map((event) => ({ ...event, data: { ...event.data, ...erased } })));

  const replay = await rig.post('/v1/transfers', request, { key: 'rent' });
  expect(replay).toMatchObject({ status: 200, body: { id: sent.id, phone: null } });
  expect(await rig.post('/v1/transfers', request)).toMatchObject({ status: 409, body: { transfer_id: sent.id } });
  const [payment, ...others] = mpesa.sim.payments.filter(({ receipt }) => receipt === sent.receipt);
  expect(others).toEqual([]);
  for (const parcel of mpesa.sim.parcels(payment, 'succeeded')) await mpesa.sim.courier.deliver(parcel);
  expect(await rig.sql('select call, repeats from callbacks where transfer_id = $1', [sent.id])).toContainEqual({
    call: null,
    repeats: 1,
  });
});

test('a sender is found however the number was typed, and not by the same digits in another country', async () => {
  const from = (sender, reference) => settled(payout({ phone: '+254700000111', sender, reference }));
  const british = await from({ phone: '07700 900123', country: 'GB' }, 'to 07700900123');
  await from({ phone: '07700 900123', country: 'IN' }, 'another');
  expect(await erase(rig.gateway, { phone: '+447700900123' })).toMatchObject({
    transfers: [british.id],
    references_kept: [british.id],
  });
});

test('erasing by e-mail also removes what the provider says afterwards', async () => {
  const card = { type: 'collection', provider: 'stripe', amount: '20.00', currency: 'GBP', payment_token: 'pm_card' };
  const { id } = await settled({ ...card, email: 'Odile+pay@example.com' });
  expect(await erase(rig.gateway, { email: 'odile+pay@EXAMPLE.com' })).toMatchObject({ transfers: [id] });
  expect(await rig.everythingKept()).not.toMatch(/odile/i);

  const payloads = () => rig.sql('select from history where transfer_id = $1 and detail is not null', [id]);
  await queryNow(rig.gateway, id, 'A test');
  await eventually(async () => expect(await payloads()).not.toEqual([]));
  await eventually(async () => {
    await removeExpired(rig.gateway.database, Date.now(), rig.setup.config.retain_payloads);
    expect(await payloads()).toEqual([]);
  });
  await rig.until((await rig.refund(id)).id, 'succeeded');
});

test('an open transfer stops all of it, and a closed one can still go by its id', async () => {
  const closed = await settled(payout({ phone: '+254700000222' }));
  const open = await mpesa.begin({ request: payout({ phone: '+254700000222' }) }, { outcome: 'hang' });
  await expect(erase(rig.gateway, { phone: '+254700000222' })).rejects.toThrow(`${open.id} is pending`);
  expect(await rig.transfer(closed.id)).toEqual(closed);
  await erase(rig.gateway, { transferId: closed.id });
  expect([await rig.transfer(closed.id), await rig.transfer(open.id)]).toMatchObject([
    { phone: null },
    { phone: '+254700000222' },
  ]);
});

test.each([
  [{ phone: '0700' }, /country code/],
  [{ email: '%' }, /e-mail address/],
  [{ transferId: 'tr_none' }, /no transfer tr_none/],
])('refuses %j', (person, message) => expect(erase(rig.gateway, person)).rejects.toThrow(message));

test("a payload of no transfer, or a list in someone else's, goes too, and no other is opened", async () => {
  await settled(payout({ phone: '+254733444555' }));
  const bystander = await settled(payout({ phone: '+254700000333' }));
  const note = (detail) =>
    rig.gateway.writer.submit({
      ids: [bystander.id],
      decide: (draft) =>
        draft.note(draft.edit(bystander.id), 'query', 'A list.', [{ received: JSON.stringify(detail) }]),
    });
  await note({ payments: [{ msisdn: '0733 444 555' }, { msisdn: '254700000333' }] });
  // Its last seven digits are the same.
  await note({ payments: [{ msisdn: '254713444555' }] });
  const body = { TransID: 'SKL9000001', TransAmount: 'lots', MSISDN: '254733444555', FirstName: 'Achieng' };
  await rig.http('POST', `${rig.gateway.account('mpesa').callbackUrl}/confirmation`, { body });
  expect(await rig.everythingKept()).toContain('Achieng');
  // An erasure that read every payload would fail on this one.
  const [broken] = await rig.sql(
    `insert into callbacks (id, account_id, received_at, proof, outcome, call)
     values (gen_random_uuid(), 'mpesa', now(), 'content', 'ignored', '\\xff00000000') returning id`,
  );
  rig.logs.length = 0;

  await erase(rig.gateway, { phone: '+254733444555' });
  await rig.sql('delete from callbacks where id = $1', [broken.id]);
  const kept = await rig.everythingKept();
  expect(kept.match(/733 ?444 ?555|Achieng/g)).toBeNull();
  expect(kept).toContain('254713444555');
});

testOnServer('a live record is kept for five years, unless that is overridden and audited', async () => {
  const { id } = await settled(payout({ phone: '+254700000444' }));
  const age = (period) =>
    rig.sql(
      `update transfers set mode = 'live', (created_at, closed_at, settled_at) = (select t, t, t from (select now() - $2::interval as t) past) where id = $1`,
      [id, period],
    );
  const person = { phone: '+254700000444' };
  await age('5 years 3 days');
  expect(await erase(rig.gateway, person, { dryRun: true })).toMatchObject({ transfers: [id] });
  await age('4 years 360 days');
  await expect(erase(rig.gateway, person)).rejects.toThrow(new RegExp(`${id} until .*--override-retention`));
  expect(await rig.transfer(id)).toMatchObject(person);

  const { code } = await momogateOn(rig, 'erase', '--transfer', id, '--override-retention', 'Court order 12');
  expect([code, (await rig.transfer(id)).phone]).toEqual([0, null]);
  expect(await readAudit(rig.gateway.database, { action: 'retention_overridden' }, undefined, 5)).toMatchObject([
    { transferId: id, summary: 'Erasure before the end of retain_records: Court order 12' },
  ]);
});

test('retain_records sets the period, in test mode too', async () => {
  const { id } = await settled(payout({ phone: '+254700000555' }));
  rig.gatewayFile.retain_records = '30d';
  expect(await rig.reload()).toBe(true);
  await expect(erase(rig.gateway, { transferId: id })).rejects.toThrow('must still be kept');
});
