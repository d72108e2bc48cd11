/**
 * Writes dump.json.br with release 0.1.0 (commit 7232a01): its database, what its API answered, and the simulators'
 * own records. It needs pg_dump, and a checkout of that release with its packages installed:
 *
 *   cp test/upgrade/format-1/configuration.js $RELEASE/test/
 *   cp test/upgrade/format-1/record.js $RELEASE/test/record.test.ts
 *   OUT=$PWD/test/upgrade/format-1/dump.json.br DATABASE_URL=... npm --prefix $RELEASE test -- test/record.test.ts
 */
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { serialize } from 'node:v8';
import { brotliCompressSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { ACCOUNTS, GATEWAY } from './configuration.js';

// These are the release's own files, and exist only once this one has been copied there.
const released = (path) => import(`../${path}.js`);
const { closeCase } = await released('src/cases/closing');
const { approve, propose } = await released('src/cases/decisions');
const { basisOf } = await released('src/cases/rulings');
const { saveOperator } = await released('src/console/operators');
const { mpesaFile } = await released('test/statements/files');
const { momogateOn } = await released('test/support/cli');
const { postgresBinaries } = await released('test/support/postgres');
const { useRig } = await released('test/support/rig');
const { behaveNext, cardPage, cardPayment, isCreate, mpesaPayout, mpesaPush, mtnPayout } =
  await released('test/support/samples');
const { eventually } = await released('test/support/waiting');

const rig = useRig({ accounts: ACCOUNTS, gateway: GATEWAY });
const HANG = { outcome: 'hang' };
const PERSONAL = {
  description: 'Frais d’école "2"',
  metadata: { customer: 'c_48213', nested: { phone: 'x', 2: [1] } },
};
const SENDER = { first_name: 'Ama', last_name: 'Mensah', phone: '+447700900123', country: 'GB' };

/** Ids by the name of what each transfer is there to show. */
const named = {};

async function start(name, request, behaviour = {}, wanted) {
  if (request.provider) behaveNext(rig.sims[request.provider], behaviour);
  named[name] = (await rig.start({ ...PERSONAL, reference: name, ...request }, { key: name })).id;
  if (wanted) await rig.until(named[name], wanted);
  return rig.sims[request.provider]?.payments.at(-1);
}

async function refund(name, of, request, behaviour, wanted) {
  behaveNext(rig.sims[(await rig.transfer(named[of])).provider], behaviour);
  named[name] = (await rig.refund(named[of], request)).id;
  await rig.until(named[name], wanted);
}

async function decide(name, ruling, { approved = true } = {}) {
  const transferId = named[name];
  const stored = await rig.gateway.writer.submit({ ids: [transferId], decide: (draft) => draft.peek(transferId) });
  await propose(rig.gateway, { transferId, ruling, reason: 'Seen in the portal', basis: basisOf(stored), by: 'ama' });
  const [{ id }] = await rig.sql('select max(id) as id from decisions');
  if (approved) await approve(rig.gateway, id, 'kofi');
}

const pause = (account, paused = true) => rig.gateway.gate.holds.setPaused(account, paused);
const flow = (provider, index, amount) => ({ provider, amount, ...rig.sims[provider].protocol.flows[index].request });
const idWhere = (condition, values) =>
  eventually(async () => (await rig.sql(`select id from transfers where ${condition}`, values))[0].id);

async function payBill(name, account, amount, condition) {
  const body = JSON.stringify({ amount, phone: '254722000456', account: '0722000999' });
  const headers = { 'content-type': 'application/json' };
  await fetch(`${rig.sims[account].url}/simulator/paybill`, { method: 'POST', headers, body });
  named[name] = await idWhere(`receipt = $1 and ${condition}`, [rig.sims[account].payments.at(-1).receipt]);
}

async function closedTransfers() {
  await start('mtn payout', mtnPayout, {}, 'succeeded');
  await start('mtn remittance', { ...mtnPayout, sender: SENDER }, {}, 'succeeded');
  await start('mtn collection', { ...mtnPayout, type: 'collection' }, {}, 'succeeded');
  await refund('mtn refund', 'mtn collection', {}, {}, 'succeeded');
  await start('declined', mtnPayout, { outcome: 'decline' }, 'failed');
  await start('mpesa payout', mpesaPayout, {}, 'succeeded');
  const push = await start('mpesa collection', mpesaPush, {}, { receipt: expect.any(String) });
  await start('till payout', { ...mpesaPayout, provider: 'till' }, {}, 'succeeded');
  await start('till collection', { ...mpesaPush, provider: 'till' }, {}, 'succeeded');
  await start('airtel collection', flow('airtel', 0, '700'), {}, 'succeeded');
  await start('airtel payout', flow('airtel', 1, '800'), {}, 'succeeded');
  await start('pawapay collection', flow('pawapay', 0, '90.50'), {}, 'succeeded');
  await refund('pawapay refund', 'pawapay collection', { amount: '10.25' }, {}, 'succeeded');
  await start('erased', { ...flow('pawapay', 3, '30'), phone: '+260763000777' }, {}, 'succeeded');
  const ghana = { type: 'payout', provider: 'paystack', amount: '150.00', currency: 'GHS', network: 'mtn' };
  await start('returned', { ...ghana, phone: '+233550000001', name: 'Kofi Addo' }, { outcome: 'reverse' }, 'reversed');
  await start(
    'fee',
    { ...ghana, type: 'collection', phone: '+233550000001', email: 'Esi@example.com' },
    {},
    'succeeded',
  );
  await start('expired', cardPage, {}, 'pending').then((page) => rig.sims.stripe.move(page, 'expired'));
  await payBill('pay bill', 'mpesa', '321', `status = 'succeeded'`);

  const time = new Date(Date.now() + 3 * 3_600_000).toISOString().slice(0, 19);
  const rows = [push.receipt, 'SUNKNOWN1'].map((receipt) => ({ receipt, time, paidIn: '1500.00' }));
  const file = join(rig.directory, 'statement.csv');
  writeFileSync(file, mpesaFile(rows));
  expect((await momogateOn(rig, 'statements', 'import', file, '--provider', 'mpesa')).stdout).toMatch(/matched +1/);
  expect((await momogateOn(rig, 'erase', '--transfer', named.erased)).code).toBe(0);
}

async function cards() {
  const { stripe } = rig.sims;
  await start('dispute lost', cardPayment, { outcome: 'reverse' }, 'reversed');
  stripe.openDispute(await start('dispute open', cardPayment, {}, 'succeeded'));
  const won = await start('dispute won', cardPayment, {}, 'succeeded');
  stripe.openDispute(won);
  await rig.until(named['dispute won'], { needs_review: true });
  stripe.closeDispute(won, 'won');
  await rig.until(named['dispute won'], { needs_review: false });
  stripe.refundOutside(await start('refunded outside', cardPayment, {}, 'succeeded'), 9000n);
  named['outside refund'] = await idWhere('parent_id = $1', [named['refunded outside']]);

  await start('reversed by operators', cardPayment, {}, 'succeeded');
  await decide('reversed by operators', { action: 'reversed', amount: 2000n });
  await start('refund failed by operators', cardPayment, {}, 'succeeded');
  await refund('failed refund', 'refund failed by operators', { amount: '30.00' }, HANG, 'pending');
  await decide('failed refund', { action: 'failed', confirmed: false });
  await start('authorised', { ...cardPayment, capture: 'manual' }, {}, 'authorised');
  await start('page', cardPage, {}, 'pending');

  const hidden = await start('with stand-in', cardPayment, {}, 'succeeded');
  stripe.failNext('error', Infinity, ({ path }) => path.startsWith('/v1/refunds'));
  behaveNext(stripe, { loseCallbacks: true });
  stripe.refundOutside(hidden, 13_000n);
  const object = { payment_intent: hidden.id, currency: 'gbp', amount_refunded: 1300 };
  const body = JSON.stringify({ id: 'evt_total', livemode: false, type: 'charge.refunded', data: { object } });
  const { sign } = await released('test/providers/stripe-rig');
  await rig.http('POST', '/callbacks/stripe', { body, headers: { 'stripe-signature': sign(body) } });
  named['stand-in'] = await idWhere('parent_id = $1', [named['with stand-in']]);
}

/** Each is the replacement of a payout that failed and was then paid. */
async function heldPayouts() {
  const names = ['held', 'held and proposed', 'released'];
  const firsts = [];
  for (const reference of names) {
    firsts.push(await start(`before ${reference}`, { ...mtnPayout, reference }, { outcome: 'decline' }, 'failed'));
  }
  await pause('mtn');
  for (const name of names) await start(name, mtnPayout);
  for (const payment of firsts) rig.sims.mtn.pay(payment);
  for (const name of names) await rig.until(named[`before ${name}`], 'succeeded');
  await pause('mtn', false);
  for (const name of names) await rig.until(named[name], { waiting_reason: 'held_for_review' });
  await pause('mtn');
  await decide('held and proposed', { action: 'release' }, { approved: false });
  await decide('released', { action: 'release' });
}

async function openTransfers() {
  await start('pending payout', mpesaPayout, HANG, 'pending');
  await start('pending push', { ...mpesaPush, amount: '77' }, HANG, 'pending');
  await start('needs code', flow('pawapay', 1, '500'));
  await refund('pending refund', 'pawapay collection', { amount: '5' }, HANG, 'pending');
  await start('mismatch', { ...mtnPayout, type: 'collection' }, { outcome: 'wrong_amount' }, { needs_review: true });
  const [mismatch] = await rig.sql('select * from cases where transfer_id = $1', [named.mismatch]);
  await closeCase(rig.gateway, mismatch, { by: 'ama', reason: 'Asked the payer', acknowledged: true });
  await payBill('unclaimed', 'unclaimed', '432', 'exists (select from cases where transfer_id = transfers.id)');
  await decide('unclaimed', { action: 'paid', amount: 43200n, receipt: undefined });
  await heldPayouts();

  await start('cancelled', mtnPayout);
  await rig.post(`/v1/transfers/${named.cancelled}/cancel`, {});
  await rig.until(named.cancelled, 'cancelled');
  await start('waiting', mtnPayout);
  rig.sims.second.failNext('lost', Infinity, isCreate);
  await start('in doubt', { ...mtnPayout, provider: 'second' }, {}, 'pending');
  await Promise.all([pause('first'), pause('second')]);
  await start('routed', { ...mtnPayout, provider: undefined }, {}, 'initiated');

  rig.sims.dry.floatLow = true;
  await start('no float', { ...mtnPayout, provider: 'dry' }, {}, 'failed');
  await eventually(async () => expect(await rig.sql(`select from holds where account_id = 'dry'`)).toHaveLength(1));
  // What an instance leaves behind when its clock is far ahead.
  await rig.sql(
    `update holds set until = '2999-01-01'; update accounts set next_slot_at = '2999-01-01' where id = 'dry'`,
  );
  await start('behind a hold', { ...mtnPayout, provider: 'dry' }, {}, { waiting_reason: 'provider_float_low' });

  await eventually(async () => expect(await rig.sql('select from events where due_at is not null')).toEqual([]));
  rig.app.respond = () => 503;
  await start('undelivered', mpesaPayout, {}, 'succeeded');
}

test('record', async () => {
  for (const name of ['ama', 'kofi'])
    await saveOperator(rig.gateway.database, { name, role: 'operator', password: 'a password for tests' });
  for (const account of ['mpesa', 'unclaimed']) await rig.gateway.account(account).open().provider.register();
  await closedTransfers();
  const cursor = (await rig.get('/v1/events?limit=5')).body.next;
  await cards();
  await openTransfers();
  await Promise.all(Object.values(rig.sims).map((sim) => sim.courier.idle()));

  const transfers = {};
  for (const { id } of await rig.sql(`select id from transfers where not provisional order by created_at, id`))
    transfers[id] = (await rig.get(`/v1/transfers/${id}`)).text;
  const feed = (await rig.get('/v1/events?limit=500')).text;
  const { publicUrl } = rig.setup.urls;
  const callbackUrls = Object.fromEntries([...rig.setup.accounts].map(([id, account]) => [id, account.callbackUrl]));
  await rig.stopInstance();

  const options = ['--inserts', '--rows-per-insert=1000', '--no-owner', '--no-privileges', rig.database.url];
  const sql = execFileSync(join(postgresBinaries(), 'pg_dump'), options, { encoding: 'utf8', maxBuffer: 2 ** 28 })
    // Comments, and commands that only psql knows.
    .replace(/^(--|\\).*\n/gm, '');
  // Payments refer to each other and hold big integers, which JSON cannot keep.
  const records = Object.fromEntries(Object.entries(rig.sims).map(([id, sim]) => [id, sim.payments]));
  const payments = serialize(records).toString('latin1');
  const dump = { recordedAt: Date.now(), publicUrl, callbackUrls, named, transfers, feed, cursor, payments, sql };
  writeFileSync(process.env.OUT, brotliCompressSync(JSON.stringify(dump)));
}, 240_000);
