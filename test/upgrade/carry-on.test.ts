import { deserialize } from 'node:v8';
import { afterAll, beforeAll, describe, expect, jest, test } from '@jest/globals';
import { checkAuditLog } from '../../src/cases/audit-check.js';
import { approve, propose } from '../../src/cases/decisions.js';
import { basisOf } from '../../src/cases/rulings.js';
import { attemptSeed, digest } from '../../src/domain/ids.js';
import { post } from '../../src/domain/settlement/postings.js';
import { isDismissed } from '../../src/domain/transfer/draft.js';
import { personalDataOf } from '../../src/domain/transfer/personal-data.js';
import { jobsOf } from '../../src/domain/work/jobs.js';
import { openDatabase } from '../../src/runtime/gateway.js';
import { readInstallation } from '../../src/runtime/installation.js';
import { mayHaveUnsealed } from '../../src/store/keys-in-use.js';
import { personalDataRow } from '../../src/store/personal-data.js';
import { toRow } from '../../src/store/rows.js';
import { CASE_SUMMARY, PERSONAL_DATA } from '../../src/store/sealed-columns.js';
import { toWorkRow } from '../../src/store/work.js';
import { unpackPayload } from '../../src/store/events.js';
import { mills, useRig } from '../support/rig.js';
import { mtnPayout } from '../support/samples.js';
import { eventually } from '../support/waiting.js';
import { ACCOUNTS, GATEWAY } from './format-1/configuration.js';
import { dump } from './format-1/dump.js';

const { named, recordedAt } = dump;

// Nothing is due before the dump was begun, so the gateway changes nothing until the clock is started.
let startedAt;
const clock = () =>
  startedAt ? recordedAt + 60_000 + Math.floor(performance.now() - startedAt) : recordedAt - 3_600_000;

const rig = useRig({
  accounts: ACCOUNTS,
  gateway: { ...GATEWAY, public_url: dump.publicUrl },
  surroundings: { clock },
});

const stored = (id) => rig.gateway.writer.submit({ ids: [id], decide: (draft) => draft.peek(id) });
const everyTransfer = async () => Promise.all((await rig.sql('select id from transfers')).map(({ id }) => stored(id)));
const rowsOf = (table, id) => rig.sql(`select * from ${table} where transfer_id = $1`, [id]);

/** What the provider's own record has under the transfer's keys and ids. */
async function paymentsOf(id) {
  return (await stored(id)).attempts.flatMap(({ account, refs }) =>
    rig.sims[account].payments.filter((payment) => refs.some(({ value }) => [payment.key, payment.id].includes(value))),
  );
}

async function expectPaidOnce(name) {
  const { amount } = await rig.until(named[name], 'succeeded');
  expect(await paymentsOf(named[name])).toMatchObject([{ state: 'succeeded', amount: mills(amount) }]);
  const credits = () => rig.app.eventsOf(named[name]).filter(({ delta }) => mills(delta) !== 0n);
  await eventually(() =>
    expect(credits()).toMatchObject([{ delta: amount, data: { description: expect.anything() } }]),
  );
}

beforeAll(async () => {
  const { config } = rig.setup;
  await rig.stopInstance();
  const database = await openDatabase(config);
  await database.query(`drop schema public cascade; create schema public; ${dump.sql}`);
  await database.close();
  await rig.startInstance();
  await rig.connectSimulators();
  for (const [id, payments] of Object.entries(deserialize(Buffer.from(dump.payments, 'latin1'))))
    rig.sims[id].restore(payments);
});

describe('a database that release 0.1.0 wrote, once upgraded', () => {
  test('has its audit entries under the seal', async () => {
    expect(await rig.sql(`select from audit_log where hash is null and action = 'approved'`)).not.toEqual([]);
    expect(await checkAuditLog(rig.gateway.database, rig.setup.keyring)).toMatchObject({
      faults: [],
      seal_checked: true,
    });
  });

  test('gives every transfer and event exactly as that release did', async () => {
    const statuses = new Set(Object.values(dump.transfers).map((text) => JSON.parse(text).status));
    expect(statuses.size).toBe(9);
    for (const [id, text] of Object.entries(dump.transfers)) {
      // A transfer has gained fields since. An event stays byte for byte as it was.
      const now = await rig.transfer(id);
      const oldFields = Object.keys(JSON.parse(text)).map((field) => [field, now[field]]);
      expect(JSON.stringify(Object.fromEntries(oldFields))).toBe(text);
    }
    expect((await rig.get('/v1/events?limit=500')).text).toBe(dump.feed);
    const rest = await rig.get(`/v1/events?limit=500&after=${dump.cursor}`);
    expect(rest.body.data).toEqual(JSON.parse(dump.feed).data.slice(5));
  });

  test('passes verify, and keeps its callback URLs and provider keys', async () => {
    expect(await rig.brokenRules()).toEqual([]);
    for (const [id, url] of Object.entries(dump.callbackUrls)) expect(rig.gateway.account(id).callbackUrl).toBe(url);
    const { keyNamespace } = await readInstallation(rig.gateway.database, rig.setup.config);
    expect(attemptSeed(keyNamespace, 'tr_1', 'payout', 0)).toBe(digest('attempt', 'tr_1', 'payout', 0));
  });

  test('has the columns, postings and personal data that this release would have stored', async () => {
    const totals = (postings) => {
      const sums = {};
      for (const { wallet, kind, contra, amount } of postings) {
        const key = `${wallet} ${kind} ${contra}`;
        sums[key] = (sums[key] ?? 0n) + mills(amount);
      }
      return Object.fromEntries(Object.entries(sums).filter(([, sum]) => sum !== 0n));
    };
    const { keyring } = rig.setup;
    await eventually(async () => expect(await mayHaveUnsealed(rig.gateway.database)).toBe(false));
    for (const transfer of await everyTransfer()) {
      const { id } = transfer;
      const differences = await rig.sql(
        `select key from transfers t, jsonb_each(to_jsonb(t))
         where id = $1 and key not in ('version', 'sealed') and value <> to_jsonb(json_populate_record(null::transfers, $2)) -> key`,
        [id, JSON.stringify(toRow(keyring, transfer))],
      );
      expect({ id, differences }).toEqual({ id, differences: [] });
      const postings = await rowsOf('postings', id);
      expect(postings).toHaveLength(transfer.postings);
      expect(totals(postings)).toEqual(totals(post(undefined, { ...transfer }, 0)));
      const { hashes, isEmpty } = personalDataRow(keyring, transfer);
      expect(await rowsOf('personal_data', id)).toMatchObject(isEmpty ? [] : [{ hashes }]);
      expect(await rig.opened(PERSONAL_DATA, 'transfer_id = $1', [id])).toEqual(
        isEmpty ? [] : [JSON.stringify(personalDataOf(transfer))],
      );
    }
    const payloads = (await rig.sql('select payload from events')).map(unpackPayload);
    expect(JSON.stringify(payloads)).not.toMatch(/c_48213|école|\+2[0-9]{10}/);
  });

  test('dates each posting when its money moved', async () => {
    const events = JSON.parse(dump.feed).data.filter(({ data, delta }) => data.id === named.returned && mills(delta));
    const postings = (await rowsOf('postings', named.returned)).filter(({ contra }) => contra === 'app:remit');
    expect(postings.map(({ amount, occurred_at }) => [amount, occurred_at.toISOString()])).toEqual([
      ['-150', events[0].timestamp],
      ['150', events[1].timestamp],
    ]);
  });

  test('has every job in its queue, and none for a transfer that has nothing due', async () => {
    for (const transfer of await everyTransfer()) {
      const rows = await rowsOf('work', transfer.id);
      const jobs = jobsOf(transfer, recordedAt, rig.setup.policy).map((job) => toWorkRow(transfer.id, job));
      for (const { due_at, ...job } of jobs) {
        const row = rows.find(({ kind }) => kind === job.kind);
        expect(row).toMatchObject(job.kind === 'follow' && row?.purpose === 'timer' ? {} : job);
        expect(+row.due_at).toBeLessThanOrEqual(Date.parse(due_at));
        if (job.class === 'watch') expect(row.due_at.toISOString()).toBe(due_at);
      }
      if (jobs.length === 0) expect(rows).toEqual([]);
    }
  });

  test("keeps origins, operators' rulings and refunds' ids", async () => {
    const origins = ['stand-in', 'outside refund', 'pay bill', 'mtn refund'].map((name) => stored(named[name]));
    expect((await Promise.all(origins)).map(({ origin }) => origin)).toEqual([
      'stand_in',
      'provider',
      'provider',
      'app',
    ]);
    const { facts } = await stored(named['reversed by operators']);
    expect(facts).toMatchObject({ reversals: [], operatorReversal: { amount: '2000', after: '0' } });
    expect((await stored(named.unclaimed)).incoming.approved).toBe(true);
    const [summary] = await rig.opened(CASE_SUMMARY, 'transfer_id = $1 order by id', [named.mismatch]);
    expect(isDismissed(await stored(named.mismatch), 'amount_mismatch', summary)).toBe(true);
    const refs = await rowsOf('refs', named['mtn collection']);
    const ofRefund = refs.filter(({ refund_id }) => refund_id === named['mtn refund']);
    expect(ofRefund.map(({ value }) => value).toSorted()).toEqual(
      (await stored(named['mtn refund'])).attempts[0].refs.map(({ value }) => value).toSorted(),
    );
    expect(ofRefund.length).toBeLessThan(refs.length);
  });
});

describe('and once time goes on', () => {
  beforeAll(async () => {
    const [refund] = await paymentsOf(named['failed refund']);
    rig.sims.stripe.pay(refund);
    startedAt = performance.now();
    // The app and the simulators check and sign timestamps, so they have to live on the same day.
    jest.spyOn(Date, 'now').mockImplementation(clock);
    // The embedded database reads that clock too, so a hold that the upgrade made due would now lie in its future.
    if (!rig.database) await rig.sql(`update holds set since = now(), until = now() where until < '2999-01-01'`);
    for (const account of ['mtn', 'first', 'second']) await rig.gateway.gate.holds.resume(account);
  });
  afterAll(() => jest.restoreAllMocks());

  test.each(['waiting', 'routed', 'in doubt', 'released', 'behind a hold'])(
    'the payout "%s" is paid once',
    expectPaidOnce,
  );

  test.each(['pending payout', 'pending push'])('the %s is settled through its old callback URL', async (name) => {
    const [payment] = await paymentsOf(named[name]);
    rig.sims.mpesa.pay(payment);
    await expectPaidOnce(name);
    const answers = () => rig.sims.mpesa.courier.deliveries.filter(({ parcel }) => parcel.url === payment.callbackUrl);
    await eventually(() => expect(answers()).toMatchObject([{ status: 200 }]));
  });

  test('a page, an authorisation, a code and a refund are finished', async () => {
    rig.sims.stripe.pay((await paymentsOf(named.page))[0]);
    rig.sims.pawapay.pay((await paymentsOf(named['pending refund']))[0]);
    await rig.post(`/v1/transfers/${named.authorised}/capture`, {});
    await rig.post(`/v1/transfers/${named['needs code']}/input`, { code: rig.sims.pawapay.protocol.flows[1].code });
    for (const name of ['page', 'authorised', 'needs code']) await expectPaidOnce(name);
    await rig.until(named['pawapay collection'], { amount_refunded: '15.25' });
  });

  test('held payouts wait for operators, whose proposal from before still holds', async () => {
    for (const name of ['held', 'held and proposed']) expect(await paymentsOf(named[name])).toEqual([]);
    const basis = basisOf(await stored(named.held));
    await propose(rig.gateway, {
      transferId: named.held,
      ruling: { action: 'release' },
      reason: 'Owed',
      basis,
      by: 'ama',
    });
    for (const name of ['held', 'held and proposed']) {
      await approve(rig.gateway, (await rowsOf('decisions', named[name]))[0].id, 'kofi');
      await expectPaidOnce(name);
    }
  });

  test('a refund that operators had failed counts as paid once the provider proves it', async () => {
    await rig.until(named['failed refund'], 'succeeded');
    expect((await rowsOf('events', named['failed refund'])).map(({ type }) => type)).not.toContain('transfer.reversed');
    expect(await rig.openCases(named['failed refund'])).toEqual(['late_success']);
  });

  test('an undelivered event arrives whole', async () => {
    const events = JSON.parse(dump.feed).data.filter(({ data }) => data.id === named.undelivered);
    expect(events).not.toEqual([]);
    await eventually(() => expect(rig.app.eventsOf(named.undelivered)).toEqual(events));
  });

  test('a repeated request is replayed', async () => {
    const { reference, description, metadata } = JSON.parse(dump.transfers[named['mtn payout']]);
    const request = { ...mtnPayout, reference, description, metadata };
    const { body, status } = await rig.post('/v1/transfers', request, { key: 'mtn payout' });
    expect([status, body.id]).toEqual([200, named['mtn payout']]);
  });

  test.each(
    [
      ['mtn payout', 'mtn remittance', 'mtn collection'],
      ['mpesa payout', 'mpesa collection', 'till payout', 'till collection'],
      ['airtel payout', 'airtel collection'],
      ['pawapay collection', 'erased'],
    ].flat(),
  )('a new transfer like the %s lands in the same wallet', async (name) => {
    const { type, provider, amount, currency, phone } = JSON.parse(dump.transfers[named[name]]);
    const { sender, network } = (await stored(named[name])).details;
    const { id } = await rig.start({
      type,
      provider,
      amount,
      currency,
      phone: phone ?? '+260763000777',
      network,
      sender,
    });
    const wallets = await rig.sql('select distinct wallet from transfers where id in ($1, $2)', [id, named[name]]);
    expect(wallets).toHaveLength(1);
  });

  test('and so does a new refund', async () => {
    for (const old of ['mtn refund', 'pawapay refund']) {
      const { type, provider, amount, currency, phone } = await rig.transfer((await stored(named[old])).parentId);
      const collection = await rig.start({ type, provider, amount, currency, phone, network: 'mtn' });
      await rig.until(collection.id, 'succeeded');
      const { id } = await rig.refund(collection.id);
      expect(
        await rig.sql('select distinct wallet from transfers where id in ($1, $2)', [id, named[old]]),
      ).toHaveLength(1);
    }
  });

  test('a closed case stays closed, and verify still passes', async () => {
    await rig.queried(named.mismatch);
    expect(await rig.openCases(named.mismatch)).toEqual([]);
    expect(await rig.brokenRules()).toEqual([]);
    expect(rig.errorsLogged()).toEqual([]);
  });
});
