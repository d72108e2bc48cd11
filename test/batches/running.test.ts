import { afterEach, expect, jest, test } from '@jest/globals';
import { operatorActor } from '../../src/batches/batch.js';
import { approveBatch, trustRows } from '../../src/batches/control.js';
import { DAY } from '../../src/domain/time.js';
import { prepareAfterRestore, releaseAfterRestore } from '../../src/recovery/after-restore.js';
import { csv } from '../statements/files.js';
import { describeRaces, useRig, withRig } from '../support/rig.js';
import { mpesaPayout } from '../support/samples.js';
import { eventually, latch } from '../support/waiting.js';
import { batchesOf, HEADER, payroll } from './payroll.js';

jest.setTimeout(180_000);

/** A meaning that an operator gives a code is never confirmed. */
const FAILS = { failure: 'declined_by_provider' };
const AT_MPESA = {
  accounts: { mpesa: { codes: { 7431: FAILS, Screening: FAILS } }, paystack: {} },
  gateway: { routes: [{ currency: 'KES', provider: 'mpesa' }] },
};
const each = (rows, times) => rows.map(() => times);

describeRaces('on two instances', () => {
  let aheadMs = 0;
  const rig = useRig({ ...AT_MPESA, instances: 2, surroundings: { clock: () => Date.now() + aheadMs } });
  const batches = batchesOf(rig);
  const holds = () => rig.gateway.gate.holds;
  const transfersOf = (id) => rig.sql('select id, status from transfers where batch_id = $1', [id]);
  const untilTransfers = (id, count) => eventually(async () => expect(await transfersOf(id)).toHaveLength(count));
  const configure = async (app) => expect(await (Object.assign(rig.gatewayFile.apps[0], app), rig.reload())).toBe(true);

  afterEach(async () => {
    rig.sims.mpesa.script = () => undefined;
  });

  test('pays each row once, tells the app of each, and gives the receipts', async () => {
    const rows = payroll(3);
    const { id, digest } = await batches.upload(rows);
    expect((await batches.act(id, 'start', { digest: 'another' })).status).toBe(409);
    expect(batches.timesPaid(rows)).toEqual([0, 0, 0]);
    await Promise.all([0, 1].map((instance) => batches.act(id, 'start', { digest }, { instance })));
    await batches.until(id, { status: 'completed', counts: { succeeded: 3 }, ended_at: expect.any(String) });
    expect(batches.timesPaid(rows)).toEqual([1, 1, 1]);
    const results = (await rig.get(`/v1/batches/${id}/results.csv`)).text;
    for (const { transfer_id, receipt } of await batches.rows(id)) {
      expect(await rig.events(transfer_id)).toMatchObject([
        { type: 'transfer.succeeded', data: { batch_id: id, receipt } },
      ]);
      expect(results).toContain(`100.00,KES,succeeded,${receipt}`);
    }
    expect((await batches.act(id, 'start', { digest })).body.status).toBe('completed');
  });

  test('a pause stops rows that wait, and one whose send goes unheard after it', async () => {
    const { paystack } = rig.sims;
    const rows = [1, 2, 3, 4, 5].map((n) => [`paused-${n}`, `+23355000010${n}`, '50', 'GHS', 'Ama Mensah']);
    const [arrived, answer] = [latch(), latch()];
    paystack.interfere = async ({ path }) => {
      if (path !== '/transfer') return;
      arrived.open();
      await answer.opened;
    };
    const id = await batches.start(csv([[...HEADER, 'name'], ...rows]), { query: '?provider=paystack' });
    await arrived.opened;
    expect((await batches.act(id, 'pause', {}, { instance: 1 })).body.status).toBe('paused');
    await paystack.setCondition('low_float', true);
    answer.open();
    await batches.until(id, { counts: { initiated: 5 } });
    await paystack.setCondition('low_float', false);
    await holds().resume('paystack');
    const sends = `select from work where kind = 'send' and transfer_id in (select id from transfers where batch_id = $1)`;
    expect([await rig.sql(sends, [id]), paystack.payments]).toEqual([[], []]);
    await batches.act(id, 'resume');
    await batches.until(id, { status: 'completed', counts: { succeeded: 5 } });
    expect(batchesOf(rig, 'paystack').timesPaid(rows)).toEqual(each(rows, 1));
  });

  test("a corridor's pause stops a row that was being prepared when it came", async () => {
    const { paystack } = rig.sims;
    const rows = [['prepared', '+233550000201', '50', 'GHS', 'Ama Mensah']];
    const corridor = { purpose: 'outgoing', account: '', currency: 'GHS' };
    const [arrived, answer] = [latch(), latch()];
    paystack.interfere = async ({ path }) => {
      if (path !== '/transferrecipient') return;
      arrived.open();
      await answer.opened;
    };
    const id = await batches.start(csv([[...HEADER, 'name'], ...rows]), { query: '?provider=paystack' });
    await arrived.opened;
    await holds().setPause(corridor, 'ama');
    answer.open();
    const [{ transfer_id }] = await batches.rows(id);
    const replies = `select from history where transfer_id = $1 and kind = 'reply'`;
    await eventually(async () => expect(await rig.sql(replies, [transfer_id])).not.toEqual([]));
    const { body } = await rig.get(`/v1/transfers/${transfer_id}`);
    await holds().setPause(corridor, undefined);
    expect(body).toMatchObject({ status: 'initiated', waiting_reason: 'provider_paused' });
    await batches.until(id, { status: 'completed', counts: { succeeded: 1 } });
    expect(batchesOf(rig, 'paystack').timesPaid(rows)).toEqual([1]);
  });

  test('a cancel ends the rows that have a transfer, and those still in line', async () => {
    await holds().pause('mpesa');
    const rows = payroll(230);
    const id = await batches.start(rows);
    await batches.until(id, { waiting_reason: 'provider_paused' });
    expect((await batches.act(id, 'cancel')).body).toMatchObject({ status: 'cancelled', counts: { cancelled: 230 } });
    await holds().resume('mpesa');
    await batches.until(id, { ended_at: expect.any(String) });
    expect(await transfersOf(id)).toHaveLength(200);
    expect((await batches.rows(id)).map(({ failure }) => failure.certainty)).toEqual(each(rows, 'not_sent'));
    expect([(await batches.act(id, 'retry')).status, (await batches.act(id, 'resume')).status]).toEqual([409, 409]);
    expect(batches.timesPaid(rows)).toEqual(each(rows, 0));
  });

  test('a reference that is taken after the check is refused when its turn comes', async () => {
    const rows = payroll(2);
    const { id, digest } = await batches.upload(rows);
    const other = await rig.start({ ...mpesaPayout, reference: rows[0][0] });
    await batches.act(id, 'start', { digest });
    await batches.until(id, { status: 'completed', failures: [{ code: 'duplicate_reference', count: 1 }] });
    expect(await batches.rows(id, '&flagged=true')).toMatchObject([
      { row: 2, status: 'failed', transfer_id: null, problems: [{ message: expect.stringContaining(other.id) }] },
    ]);
    await batches.act(id, 'retry');
    await batches.until(id, { status: 'completed', counts: { succeeded: 1, failed: 1 } });
    expect(batches.timesPaid(rows)).toEqual([0, 1]);
  });

  test('a retry repeats only what has certainly failed', async () => {
    const rows = payroll(5);
    const outcomes = ['decline', 'hang', 'succeed', 'unlisted', 'decline'];
    const placeOf = ({ phone }) => rows.findIndex((row) => row[1].endsWith(phone.slice(-9)));
    rig.sims.mpesa.script = (payment) => ({ outcome: outcomes[placeOf(payment)] });
    const id = await batches.start(rows);
    await batches.until(id, { counts: { failed: 3, pending: 1, succeeded: 1 } });
    const before = await batches.rows(id);
    expect(before[3].failure.certainty).toBe('unconfirmed');
    const paymentOf = (place) => rig.sims.mpesa.payments.find((payment) => placeOf(payment) === place);
    // The last row's failure is overturned after the retry has put it back in line.
    await batches.act(id, 'pause');
    await batches.act(id, 'retry');
    rig.sims.mpesa.move(paymentOf(4), 'succeeded');
    await rig.until(before[4].transfer_id, 'succeeded');
    rig.sims.mpesa.script = () => undefined;
    await batches.act(id, 'resume');
    rig.sims.mpesa.move(paymentOf(1), 'succeeded');
    await batches.until(id, { status: 'completed', counts: { succeeded: 4, failed: 1 } });
    expect(batches.timesPaid(rows)).toEqual([1, 1, 1, 0, 1]);
    const isNew = (await batches.rows(id)).map(({ transfer_id }, place) => transfer_id !== before[place].transfer_id);
    expect(isNew).toEqual([true, false, false, false, false]);
  });

  test("approval goes by the batch's total, and is audited", async () => {
    await configure({ approve_batches_above: { KES: '200' } });
    await batches.until(await batches.start(payroll(2)), 'completed');
    const rows = payroll(3);
    const id = await batches.start(rows);
    const { digest, status } = await batches.read(id);
    expect([status, (await batches.act(id, 'start', { digest })).body.status]).toEqual(
      each([1, 2], 'awaiting_approval'),
    );
    for (const action of ['resume', 'retry']) expect((await batches.act(id, action)).status).toBe(409);
    await expect(approveBatch(rig.gateway, id, 'another', operatorActor('ama'))).rejects.toThrow('not the digest');
    expect(batches.timesPaid(rows)).toEqual([0, 0, 0]);
    await approveBatch(rig.gateway, id, digest, operatorActor('ama'));
    await batches.until(id, { counts: { succeeded: 3 } });
    expect(
      await rig.sql('select actor, summary from audit_log where summary like $1 order by id', [`%${id}%`]),
    ).toEqual([
      { actor: 'remit (app)', summary: expect.stringMatching(/^Uploaded/) },
      { actor: 'remit (app)', summary: expect.stringMatching(/^Asked for approval/) },
      { actor: 'ama', summary: expect.stringMatching(new RegExp(`^Approved .*KES 300.00.*${digest}`)) },
    ]);
    await configure({ approve_batches_above: undefined });
  });

  test('rows outlast an outage of two months', async () => {
    await rig.sims.mpesa.goDown();
    const rows = payroll(2);
    const id = await batches.start(rows);
    await untilTransfers(id, 2);
    for (let step = 0; step < 4; step++) {
      aheadMs += 15 * DAY;
      const near = 'select from transfers where batch_id = $1 and expires_at < $2';
      await eventually(async () =>
        expect(await rig.sql(near, [id, new Date(Date.now() + aheadMs + 29 * DAY)])).toEqual([]),
      );
    }
    await batches.until(id, { status: 'running', waiting_reason: 'provider_unavailable' });
    await rig.sims.mpesa.listen();
    await batches.until(id, { status: 'completed', counts: { succeeded: 2 } });
    expect(batches.timesPaid(rows)).toEqual([1, 1]);
  });

  test('rows past the daily cap wait for the next day', async () => {
    aheadMs += DAY - ((Date.now() + aheadMs) % DAY);
    await configure({ caps: [{ currency: 'KES', per_day: '250' }] });
    const rows = payroll(4);
    const id = await batches.start(rows);
    await batches.until(id, {
      waiting_reason: 'daily_cap',
      counts: { succeeded: 2, initiated: 2 },
      file_warnings: [{ code: 'exceeds_daily_cap' }],
    });
    aheadMs += DAY;
    await batches.until(id, { status: 'completed', counts: { succeeded: 4 } });
    expect(batches.timesPaid(rows)).toEqual(each(rows, 1));
  });
});

describeRaces('when things break', () => {
  test('a batch whose instances are stopped midway pays each row once', () =>
    withRig({ ...AT_MPESA, instances: 2 }, async (rig) => {
      const batches = batchesOf(rig);
      const rows = payroll(300);
      const id = await batches.start(rows);
      for (const sent of [10, 120]) {
        await eventually(() => expect(rig.sims.mpesa.payments.length).toBeGreaterThan(sent));
        // The first time, each loses its database without warning, in the middle of whatever it is doing.
        if (sent === 10) await Promise.all(rig.services.map(({ gateway }) => gateway.database.close()));
        await Promise.all([rig.stopInstance(0), rig.stopInstance(1)]);
        if (sent === 10) expect(rig.sims.mpesa.payments.length).toBeLessThan(300);
        await rig.restart();
      }
      await batches.until(id, { status: 'completed', counts: { succeeded: 300 } }, 120_000);
      expect([batches.timesPaid(rows), rig.sims.mpesa.payments.length]).toEqual([each(rows, 1), 300]);
    }));

  test('after a restore, a release does not send the rows of a batch that was cancelled', () =>
    withRig(AT_MPESA, async (rig) => {
      const batches = batchesOf(rig, 'paystack');
      const rows = [['released', '+233550000301', '50', 'GHS', 'Ama Mensah']];
      await rig.sims.paystack.goDown();
      await prepareAfterRestore(rig.gateway, Date.now());
      const id = await batches.start(csv([[...HEADER, 'name'], ...rows]), { query: '?provider=paystack' });
      await batches.until(id, { counts: { pending: 1 } });
      await batches.act(id, 'cancel');
      const [{ transfer_id }] = await batches.rows(id);
      expect(await releaseAfterRestore(rig.gateway, transfer_id)).toBe(true);
      await rig.gateway.gate.holds.resume('paystack');
      await rig.sims.paystack.listen();
      const { counts } = await batches.until(id, { ended_at: expect.any(String) });
      expect([counts.cancelled, rig.sims.paystack.payments]).toEqual([1, []]);
    }));

  test('after a restore, no row that was paid in the lost time is paid again', () =>
    withRig(AT_MPESA, async (rig) => {
      const batches = batchesOf(rig);
      const [stored, lost, untouched] = [payroll(2), payroll(2), payroll(2)];
      const backupAt = Date.now();
      const ready = [await batches.upload(stored), await batches.upload(untouched)];
      const tables = 'batches batch_rows transfers work refs events history personal_data callbacks'.split(' ');
      for (const table of tables) await rig.sql(`create table backup_${table} as select * from ${table}`);
      const start = ({ id, digest }) => batches.act(id, 'start', { digest });
      await start(ready[0]);
      const lostId = await batches.start(lost, { key: 'lost' });
      for (const id of [ready[0].id, lostId]) await batches.until(id, 'completed');

      await rig.sql(`truncate ${tables.join()} cascade`);
      await rig.sql('alter table postings disable trigger user');
      await rig.sql('truncate postings cascade');
      for (const table of tables)
        await rig.sql(`insert into ${table} overriding system value select * from backup_${table}`);
      await prepareAfterRestore(rig.gateway, backupAt);
      const again = await batches.upload(lost, { key: 'lost' });
      await rig.gateway.gate.holds.resume('mpesa');
      await trustRows(rig.gateway, ready[1].id, 1, operatorActor('ama'));
      for (const batch of [ready[0], again, ready[1]]) await start(batch);
      await batches.until(ready[1].id, 'completed');
      for (const id of [ready[0].id, lostId]) await batches.until(id, { counts: { initiated: 0 } });
      expect(batches.timesPaid([...stored, ...lost, ...untouched])).toEqual([1, 1, 1, 1, 1, 1]);
      expect(rig.sims.mpesa.requests.filter(({ url }) => /paymentrequest/.test(url))).toHaveLength(6);
    }));
});
