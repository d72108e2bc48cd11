import { afterEach, expect, test } from '@jest/globals';
import { simulators } from '../../providers/simulators.js';
import { mills, useRig } from '../support/rig.js';
import { flowOf } from '../support/samples.js';
import { eventually } from '../support/waiting.js';

const PAYING = ['mpesa', 'mtn-momo', 'airtel-money', 'orange-cameroon', 'wave', 'pawapay', 'paystack', 'flutterwave'];
const rig = useRig({
  accounts: {
    ...Object.fromEntries([...PAYING, 'stripe', 'checkout-com'].map((adapter) => [adapter, {}])),
    mtn: { adapter: 'mtn-momo', protocol: { ...simulators['mtn-momo'](), fee: ({ amount }) => amount / 100n } },
  },
});
const request = { provider: 'mtn', currency: 'XAF', phone: '+237670000123' };
const settle = async (fields) => rig.until((await rig.start({ ...request, ...fields })).id, 'succeeded');

afterEach(() => {
  rig.sims.mtn.reword = (text) => text;
});

test('the balance moves with collections, refunds, payouts, reversals and fees', async () => {
  const { mtn } = rig.sims;
  mtn.setBalance('XAF', mills('1000'));
  const collection = await settle({ type: 'collection', amount: '10000' });
  expect(mtn.balanceOf('XAF')).toBe(mills('10900'));
  await rig.until((await rig.refund(collection.id, { amount: '2000' })).id, 'succeeded');
  expect(mtn.balanceOf('XAF')).toBe(mills('8880'));
  await settle({ type: 'payout', amount: '5000' });
  expect(mtn.balanceOf('XAF')).toBe(mills('3830'));
  mtn.takeBack(mtn.payments.at(-1));
  mtn.topUp('XAF', mills('1220'));
  expect(mtn.balanceOf('XAF')).toBe(mills('10100'));
  expect(['10000', '10001'].map((amount) => mtn.covers({ currency: 'XAF', amount: mills(amount) }))).toEqual([
    true,
    false,
  ]);
});

test.each([
  ['mpesa', 'payout', '8000'],
  ['mtn-momo', 'payout', '8000'],
  ['airtel-money', 'payout', '8000'],
  ['pawapay', 'payout', '8000'],
  ['wave', 'payout', '7980'],
  ['paystack', 'payout', '7990'],
  ['flutterwave', 'payout', '7973.125'],
  ['stripe', 'collection', '11970'],
  ['checkout-com', 'collection', '12000'],
])("%s's balance call shows 10,000 after a %s of 2,000 as %s", async (provider, type, left) => {
  const sim = rig.sims[provider];
  const { request: flow } = sim.protocol.flows.findLast((one) => one.request.type === type);
  sim.setBalance(flow.currency, mills('10000'));
  await rig.until((await rig.start({ ...flow, provider, amount: '2000' })).id, 'succeeded');
  await eventually(async () => {
    const { balances } = (await rig.get(`/v1/providers/${provider}/balance`)).body;
    expect(mills(balances.find(({ currency }) => currency === flow.currency).amount)).toBe(mills(left));
  });
});

test.each(PAYING)('%s reports a payout that the balance cannot cover as low float', async (provider) => {
  const sim = rig.sims[provider];
  const payout = flowOf(sim, 'payout').request;
  sim.setBalance(payout.currency, mills('1'));
  const { id } = await rig.start({ ...payout, provider });
  await eventually(async () => {
    const { failure, waiting_reason } = await rig.transfer(id);
    expect(failure?.code ?? waiting_reason).toBe('provider_float_low');
  });
  expect(sim.balanceOf(payout.currency)).toBe(mills('1'));
});

test('conditions come and go, and low float can be for one currency', async () => {
  const { mtn } = rig.sims;
  mtn.setBalance('XAF', mills('70'));
  mtn.setBalance('EUR', mills('5'));
  await mtn.setCondition('low_float', true, 'XAF');
  expect([mtn.balanceOf('XAF'), mtn.balanceOf('EUR')]).toEqual([0n, mills('5')]);
  await mtn.setCondition('throttling', true);
  const throttled = await fetch(mtn.url);
  expect([throttled.status, throttled.headers.get('retry-after')]).toEqual([429, '2']);
  await mtn.setCondition('outage', true);
  await expect(fetch(mtn.url)).rejects.toThrow('fetch failed');
  expect(mtn.conditions).toEqual(['outage', 'throttling', 'low_float']);
  for (const condition of mtn.conditions) await mtn.setCondition(condition, false);
  expect([(await fetch(mtn.url)).status, mtn.balanceOf('XAF'), mtn.conditions]).toEqual([404, mills('70'), []]);
});

test('a made-up status or reply takes the place of the real one', async () => {
  const { mtn } = rig.sims;
  mtn.reword = (text) => text.replace('SUCCESSFUL', 'MADE_UP');
  const { id } = await rig.start({ ...request, type: 'collection', amount: '100' });
  await rig.queried(id, 2);
  expect([mtn.payments.at(-1).state, (await rig.transfer(id)).status]).toEqual(['succeeded', 'pending']);
  mtn.failNext({ status: 400, body: { code: 'MADE_UP' } }, 1, ({ path }) => path === '/');
  expect(await (await fetch(mtn.url)).json()).toEqual({ code: 'MADE_UP' });
});
