import { expect, test } from '@jest/globals';
import { orangeCameroon } from '../../providers/orange-cameroon/adapter.js';
import { orangeCameroonProtocol } from '../../providers/orange-cameroon/simulator.js';
import { prepareAfterRestore } from '../../src/recovery/after-restore.js';
import { usePlayers } from './wallet-player.js';

const { rig, main, dry, locked } = usePlayers('orange-cameroon', {
  main: { protocol: orangeCameroonProtocol() },
  dry: { protocol: orangeCameroonProtocol() },
  locked: { protocol: orangeCameroonProtocol(), settings: { api_password: 'not-the-password' } },
});
const [prompt, payout] = orangeCameroonProtocol().flows;
const PAY = /POST .*\/pay$/;
const lose = (ending) => main.sim.failNext('lost', 1, (ctx) => ctx.path.endsWith(ending));

test('a collection sends text values and the national number, and keeps neither PIN nor name', async () => {
  const transfer = await main.play(prompt, { loseCallbacks: true }, { phone: '6 90 00 03 21', description: 'Écolage' });
  const { provider_reference: payToken, amount } = await main.expectPaidOnce(transfer);
  expect(main.lastBody(PAY)).toMatchObject({ payToken, amount, subscriberMsisdn: '690000321', description: 'Ecolage' });
  expect(await rig.everythingKept()).not.toMatch(/Ngono|\\"8264\\"/);
});

test('a number of another country is refused', () => main.expectUnfit(payout, { phone: '+33690000123' }, /\+237/));

test('a collection that never arrived is resent with the same token', async () => {
  lose('/mp/pay');
  const transfer = await main.play(prompt);
  await main.expectPaidOnce(transfer);
  const tokens = main.sent(PAY).map(({ body }) => JSON.parse(body).payToken);
  expect(tokens.slice(-2)).toEqual(Array(2).fill(main.payments(transfer)[0].id));
});

test('a payout that may have arrived is never resent, and ends when its token expires', async () => {
  const before = main.sent(PAY).length;
  lose('/cashin/pay');
  const transfer = await main.begin(payout);
  await main.expectStillOpen(transfer);
  main.answerWith(new RegExp(main.lastBody(PAY).payToken), 200, { data: { status: 'EXPIRED', amount: null } });
  await main.expectFailed(transfer, { certainty: 'confirmed' }, 'expired');
  expect(main.sent(PAY)).toHaveLength(before + 1);
});

test('a lost init costs a payout nothing', async () => {
  lose('/cashin/init');
  await main.expectPaidOnce(await main.play(payout));
});

test.each([
  [200, { data: { status: 'FAILED', inittxnstatus: '60019' } }, 'insufficient_funds'],
  [417, { data: { status: 'FAILED', inittxnstatus: '00671' } }, 'invalid_account'],
  [422, { message: '99051 :: Compte inconnu' }, 'invalid_account'],
  [400, { data: { status: 'FAILED', inittxnstatus: '99033' } }, 'configuration_error'],
  [200, { data: { status: 'FAILED', inittxnstatus: '671' } }, 'provider_error'],
  [200, { data: { status: 'CANCELED' } }, 'declined_by_customer'],
])('HTTP %i with %j fails a collection as %s', async (status, body, code) => {
  main.answerWith(PAY, status, body);
  await main.expectFailed(await main.begin(prompt), { code });
});

test.each([
  [500, { data: { status: 'FAILED', txnstatus: '99051' } }],
  [200, { data: { txnstatus: '200' } }],
  [403, '<fault>Forbidden</fault>'],
])('HTTP %i with %j leaves a payout open', async (status, body) => {
  const caught = main.answerWith(PAY, status, body);
  await main.expectStillOpen(await main.begin(payout));
  expect(caught).toHaveLength(1);
});

test('a token that is called used on its first send leaves the payout open, and goes to a person', async () => {
  const caught = main.answerWith(PAY, 422, { message: 'Token already used' });
  const { id } = await main.begin(payout);
  await rig.until(id, { status: 'pending', needs_review: true });
  expect([await rig.openCases(id), caught.length]).toEqual([['foreign_payment'], 1]);
});

test('too little money on a payout is our float', async () => {
  dry.sim.floatLow = true;
  await dry.expectFailed(await dry.begin(payout), { code: 'provider_float_low', provider_code: '60019' });
});

test('a wrong second credential pair is explained', async () => {
  const message = expect.stringContaining('api_password');
  await locked.expectFailed(await locked.begin(payout), { code: 'configuration_error', message });
  await expect(rig.gateway.account('locked').open().provider.checkCredentials()).rejects.toThrow('403');
  await rig.gateway.account('main').open().provider.checkCredentials();
});

test('recipient check', async () => {
  const check = async (phone) => (await rig.get(`/v1/providers/main/recipient?phone=%2B${phone}`)).body;
  expect(await check('237690000123')).toMatchObject({ active: true, name: 'Mireille Ngono' });
  expect(await check('237690009901')).toMatchObject({ active: false, name: null });
  expect(await check('33690000123')).toMatchObject({ active: false, name: null });
});

test('test mode never defaults to the live host', () => {
  expect(() => orangeCameroon.baseUrl('test', {})).toThrow('base_url');
});

test('after a restore, a collection whose token may have been lost does not prompt its payer again', async () => {
  const { holds } = rig.gateway.gate;
  await holds.pause('main');
  const transfer = await main.begin(prompt);
  const { unguarded, accounts } = await prepareAfterRestore(rig.gateway, Date.now());
  await Promise.all(accounts.map((id) => holds.resume(id)));
  expect(unguarded.map(({ id }) => id)).toContain(transfer.id);
  await main.expectStillOpen(transfer);
  expect(main.payments(transfer)).toEqual([]);
});
