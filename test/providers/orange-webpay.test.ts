import { expect, test } from '@jest/globals';
import { orangeWebpay } from '../../providers/orange-webpay/adapter.js';
import { orangeWebpayProtocol } from '../../providers/orange-webpay/simulator.js';
import { usePlayers } from './wallet-player.js';

let skippedMs = 0;
const { rig, main } = usePlayers(
  'orange-webpay',
  { main: { protocol: orangeWebpayProtocol() } },
  { surroundings: { clock: () => Date.now() + skippedMs }, gateway: { reconcile: { review_after: '1d' } } },
);
const [page] = orangeWebpayProtocol().flows;
const CREATE = /POST .*webpayment$/;

test('a payment that Orange never reports is settled by a query, with the usual event', async () => {
  const transfer = await main.play(page, { loseCallbacks: true }, { amount: '8250' });
  const [payment] = main.payments(transfer);
  expect((await main.expectPaidOnce(transfer)).receipt).toBe(`MP${payment.receipt}`);
  expect(main.lastBody(CREATE)).toMatchObject({ amount: 8250, currency: 'OUV', order_id: payment.key, lang: 'fr' });
  expect(transfer.currency).toBe('XOF');
});

test('a notification needs its token, and even then only prompts a query', async () => {
  const transfer = await main.begin(page);
  const [payment] = main.payments(transfer);
  const claim = async (forged) => {
    const [parcel] = main.sim.parcels({ ...payment, state: 'succeeded' }, 'succeeded', forged);
    return (await main.sim.courier.deliver(parcel)).status;
  };
  expect([await claim(true), await claim(false)]).toEqual([401, 200]);
  await main.expectStillOpen(transfer);
  main.sim.pay(payment);
  await main.expectPaidOnce(transfer);
  expect(await rig.everythingKept()).not.toContain(payment.data.notifToken);
});

test('a page whose URL was lost is replaced under a new order id', async () => {
  let left = 1;
  main.sim.spoilReply = (ctx) => (ctx.path.endsWith('webpayment') && left-- > 0 ? 'lost' : undefined);
  const transfer = await main.play(page);
  await main.expectPaidOnce(transfer);
  expect(new Set(main.payments(transfer).map(({ key }) => key)).size).toBe(2);
});

test('an order id that Orange already has goes to a person, and no other page is made', async () => {
  const caught = main.answerWith(CREATE, 403, { code: 1204, message: 'Order Already Exists' });
  const transfer = await main.begin(page);
  await rig.until(transfer.id, { status: 'pending', next_action: null, needs_review: true });
  expect([await rig.openCases(transfer.id), caught.length]).toEqual([['foreign_payment'], 1]);
  expect(await rig.sql('select from work where transfer_id = $1 and kind = $2', [transfer.id, 'send'])).toEqual([]);
});

test.each([
  [400, 'invalid_request'],
  [403, 'configuration_error'],
])('HTTP %i with an error code fails the collection as %s', async (status, code) => {
  main.answerWith(CREATE, status, { code: 24, message: 'Refused', description: 'merchant_key' });
  await main.expectFailed(await main.begin(page), { code, provider_code: '24' });
});

test('HTTP 403 for too many requests fails nothing, and the page is made later', async () => {
  main.answerWith(CREATE, 403, { code: 53, message: 'Too many requests' });
  const transfer = await main.begin(page);
  expect(transfer.status).toBe('initiated');
  main.answerAsUsual();
  await rig.until(transfer.id, { status: 'pending', next_action: { type: 'redirect' } });
  expect(main.payments(transfer)).toHaveLength(1);
});

test('an answer about another order credits nothing', async () => {
  const transfer = await main.begin(page);
  main.answerWith(/transactionstatus/, 201, { status: 'SUCCESS', order_id: 'another', txnid: 'MP1' });
  await main.expectStillOpen(transfer);
});

test('a return URL that Orange cannot carry is refused', () =>
  main.expectUnfit(page, { return_url: `https://app.example.test/${'a'.repeat(100)}` }, /120 characters/));

test('the URL follows the mode, and the credentials can be tried', async () => {
  const urls = ['test', 'live'].map((mode) => new URL(orangeWebpay.baseUrl(mode, { country: 'ML' })).pathname);
  expect(urls).toEqual(['/orange-money-webpay/dev/v1', '/orange-money-webpay/ml/v1']);
  main.answerWith(/token/, 401, { error: 'invalid_client' });
  await expect(rig.gateway.account('main').open().provider.checkCredentials()).rejects.toThrow('401');
});

test('well past its deadline an untouched page expires, but not one that the payer confirmed', async () => {
  const [abandoned, confirmed] = [await main.begin(page), await main.begin(page)];
  main.sim.move(main.payments(confirmed)[0], 'authorised');
  skippedMs = 66 * 60_000;
  await rig.until(abandoned.id, { status: 'expired', failure: { code: 'deadline_passed', certainty: 'unconfirmed' } });
  await rig.queried(confirmed.id, 2);
  expect((await rig.transfer(confirmed.id)).status).toBe('pending');
  expect(main.movedFor(abandoned)).toBe(0n);
});
