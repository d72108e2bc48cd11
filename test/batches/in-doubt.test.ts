import { expect, jest, test } from '@jest/globals';
import { appActor } from '../../src/batches/batch.js';
import { uploadBatch } from '../../src/batches/upload.js';
import { prepareAfterRestore, releaseAfterRestore } from '../../src/recovery/after-restore.js';
import { describeRaces, useRig } from '../support/rig.js';
import { eventually } from '../support/waiting.js';
import { batchesOf } from './payroll.js';

jest.setTimeout(120_000);

describeRaces('at a provider that guards against repeats', () => {
  const rig = useRig({
    accounts: { 'mtn-momo': {} },
    gateway: { routes: [{ currency: 'XAF', provider: 'mtn-momo' }], reconcile: { review_after: '1s' } },
  });
  const batches = batchesOf(rig, 'mtn-momo');
  const rowsNamed = (name, ends) => ends.map((end) => [`${name}-${end}`, `+2376700001${end}`, '500', 'XAF']);

  test('a batch says that it waits for an operator, where a forged receipt keeps a declined row open', async () => {
    const sim = rig.sims['mtn-momo'];
    const rows = rowsNamed('forged', [15, 25]);
    const forged = { outcome: 'decline', settleAfterMs: 0, forge: true, loseCallbacks: true };
    sim.script = ({ phone }) => (phone.endsWith('15') ? forged : {});
    const id = await batches.start(rows);
    const counts = { pending: 1, succeeded: 1 };
    await batches.until(id, { status: 'running', counts, waiting_reason: 'needs_review' });
    const [{ transfer_id }] = await batches.rows(id);
    await eventually(async () => expect(await rig.openCases(transfer_id)).toContain('disagreement'));

    const declined = sim.payments.find(({ state }) => state === 'failed');
    for (const parcel of sim.parcels(declined, 'failed')) await sim.courier.deliver(parcel);
    await batches.until(id, { status: 'completed', counts: { failed: 1 }, waiting_reason: null });
    sim.script = () => undefined;
    await batches.act(id, 'retry');
    await batches.until(id, { status: 'completed', counts: { succeeded: 2 } });
    expect(batches.timesPaid(rows)).toEqual([1, 1]);
  });

  test('after a restore, a file with no key finds its payments however often it had been uploaded', async () => {
    const rows = rowsNamed('lost', [35, 45]);
    const payouts = rows.map(([reference, phone, amount, currency]) => ({ reference, phone, amount, currency }));
    async function upload(reference) {
      const app = rig.setup.apps.get('remit');
      const terms = { app, source: { payouts }, reference, defaults: {}, by: appActor('remit') };
      return batches.until((await uploadBatch(rig.gateway, terms)).batch.id, 'ready');
    }
    const start = ({ id, digest }) => batches.act(id, 'start', { digest, accept_warnings: true });
    const backupAt = Date.now();
    await batches.act((await upload('january')).id, 'cancel');
    const lost = await upload('january');
    await start(lost);
    await batches.until(lost.id, { status: 'completed', counts: { succeeded: 2 } });

    await rig.sql('alter table postings disable trigger user');
    await rig.sql(
      'truncate batches, transfers, work, refs, events, history, personal_data, callbacks, postings cascade',
    );
    await prepareAfterRestore(rig.gateway, backupAt);
    const again = await upload('january (1)');
    await rig.gateway.gate.holds.resume('mtn-momo');
    await start(again);
    await batches.until(again.id, { counts: { initiated: 0 } });
    for (const { transfer_id } of await batches.rows(again.id)) await releaseAfterRestore(rig.gateway, transfer_id);
    await batches.until(again.id, { status: 'completed', counts: { succeeded: 2 } });
    expect(batches.timesPaid(rows)).toEqual([1, 1]);
  });
});
