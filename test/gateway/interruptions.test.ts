import { afterEach, expect, jest, test } from '@jest/globals';
import { markSend } from '../../src/domain/sending/mark.js';
import { useRig } from '../support/rig.js';
import { behaveNext, mpesaPayout, mpesaPush } from '../support/samples.js';
import { eventually } from '../support/waiting.js';

const rig = useRig({ accounts: { mpesa: { incoming_app: 'remit' }, paystack: {} } });
afterEach(() => jest.restoreAllMocks());

/** The commit that first holds this text goes through, and its connection breaks before it is acknowledged. */
function loseAcknowledgement(text) {
  const { database } = rig.gateway;
  const query = database.query.bind(database);
  const spy = jest.spyOn(database, 'query').mockImplementation(async (statement, values) => {
    const rows = await query(statement, values);
    if (!statement.name?.startsWith('save ') || !String(values).includes(text)) return rows;
    spy.mockRestore();
    throw new Error('Connection terminated unexpectedly');
  });
  return () => !jest.isMockFunction(database.query);
}

test('a payout whose commit has to be repeated is sent, once', async () => {
  const before = rig.sims.mpesa.payments.length;
  const wasLost = loseAcknowledgement('payout-again');
  await rig.until((await rig.start({ ...mpesaPayout, reference: 'payout-again' })).id, 'succeeded');
  expect([wasLost(), rig.sims.mpesa.payments.length]).toEqual([true, before + 1]);
});

test('so is a refund, which no guard would let a worker send later', async () => {
  const { id } = await rig.start(mpesaPush);
  const payment = rig.sims.mpesa.payments.at(-1);
  await rig.until(id, { status: 'succeeded', receipt: expect.any(String) });
  const wasLost = loseAcknowledgement('refund-again');
  await rig.until((await rig.refund(id, { reference: 'refund-again' })).id, 'succeeded');
  expect([wasLost(), payment.refunds.length]).toEqual([true, 1]);
});

test('a code is taken again after an instance died with the first one', async () => {
  const wallet = { type: 'collection', provider: 'paystack', amount: '90', currency: 'GHS' };
  const { id } = await rig.start({ ...wallet, phone: '+233500000011', network: 'telecel' });
  await rig.until(id, { next_action: { type: 'input' } });
  await rig.gateway.writer.submit({
    ids: [id],
    decide(draft) {
      const transfer = draft.edit(id);
      markSend(draft, transfer, 0, { id: 'dead', resendOf: () => 'never', hasInput: true });
      transfer.attempts[0].sends.inFlight.until = draft.now;
    },
  });
  await eventually(async () =>
    expect((await rig.post(`/v1/transfers/${id}/input`, { code: '246810' })).status).toBe(200),
  );
  await rig.until(id, 'succeeded');
  expect(await rig.story(id)).toEqual(['succeeded 90.00']);
});

test('a push that is paid after failing, and reported only by a confirmation, is credited once', async () => {
  const { mpesa } = rig.sims;
  await rig.gateway.account('mpesa').open().provider.register();
  behaveNext(mpesa, { outcome: 'decline', loseCallbacks: true });
  const { id } = await rig.start({ ...mpesaPush, amount: '777' });
  const payment = mpesa.payments.at(-1);
  await rig.until(id, 'failed');

  // The push's own query tells of the payment only once the confirmation has been dealt with.
  mpesa.interfere = (ctx) => (ctx.path.includes('stkpushquery') ? 'error' : undefined);
  mpesa.pay(payment);
  expect((await mpesa.courier.deliver(mpesa.parcels(payment, 'succeeded').at(-1))).status).toBe(200);
  const credits = () => rig.sql('select id, receipt from transfers where settled = 77700');
  await eventually(async () => expect(await credits()).not.toEqual([]));
  mpesa.interfere = () => undefined;
  await rig.until(id, 'succeeded');
  expect(await credits()).toEqual([{ id, receipt: payment.receipt }]);
  expect(await rig.story(id)).toEqual(['failed', 'succeeded 777.00', 'needs_review']);
});
