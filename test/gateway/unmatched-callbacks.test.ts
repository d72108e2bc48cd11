import { expect, jest, test } from '@jest/globals';
import { reread, retryUnmatched } from '../../src/callbacks/reread.js';
import { MINUTE } from '../../src/domain/time.js';
import { useRig } from '../support/rig.js';
import { behaveNext, cardPayment } from '../support/samples.js';

// The worker's own tries are far off, so each test makes them itself.
const rig = useRig({
  accounts: { stripe: {} },
  gateway: { reconcile: { first_after: '10m', max_interval: '10m', review_after: '10m' } },
});

/** Stores a success that names an id which the gateway does not have yet, as an old row that is due for review. */
async function earlyCallback() {
  const { stripe } = rig.sims;
  behaveNext(stripe, { outcome: 'hang', loseCallbacks: true });
  const { id } = await rig.start(cardPayment);
  const payment = Object.assign(stripe.payments.at(-1), { state: 'succeeded' });
  const refs = await rig.sql('delete from refs where transfer_id = $1 returning *', [id]);
  const [parcel] = stripe.parcels(payment, 'succeeded');
  expect((await stripe.courier.deliver(parcel)).status).toBe(200);
  const [row] = await rig.sql(`select * from callbacks where outcome = 'unmatched'`);
  const learnIds = () =>
    rig.sql('insert into refs select * from json_populate_recordset(null::refs, $1)', [JSON.stringify(refs)]);
  return { id, row: { ...row, received_at: new Date(Date.now() - 11 * MINUTE) }, learnIds };
}

async function expectSettled({ id, row }) {
  const stored = await rig.sql('select transfer_id, due_at from callbacks where id = $1', [row.id]);
  expect(stored).toEqual([{ transfer_id: id, due_at: null }]);
  expect(await rig.openCases()).toEqual([]);
  expect(await rig.story(id)).toEqual([`succeeded ${(await rig.transfer(id)).amount}`]);
}

test('the case of a callback closes when its transfer is found', async () => {
  const early = await earlyCallback();
  await retryUnmatched(rig.gateway, early.row);
  expect(await rig.openCases()).toEqual(['unmatched_callback']);
  await early.learnIds();
  await retryUnmatched(rig.gateway, early.row);
  await expectSettled(early);
});

test('a slow try that found no transfer opens no case, once a later try has found it', async () => {
  const early = await earlyCallback();
  const { writer } = rig.gateway;
  const submit = writer.submit.bind(writer);
  jest.spyOn(writer, 'submit').mockImplementationOnce(async (change) => {
    const missed = await submit(change);
    expect(missed.outcome).toBe('unmatched');
    await early.learnIds();
    await reread(rig.gateway, early.row);
    return missed;
  });
  await retryUnmatched(rig.gateway, early.row);
  await expectSettled(early);
});
