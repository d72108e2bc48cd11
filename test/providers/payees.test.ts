import { expect, test } from '@jest/globals';
import { useRig } from '../support/rig.js';
import { usePayments } from './payments.js';

const NAMES = ['paystack', 'flutterwave', 'wave', 'pawapay'];
const rig = useRig({ accounts: Object.fromEntries(NAMES.map((name) => [name, {}])) });
const { begin } = usePayments(rig);

test.each(NAMES)('a payout that %s pays to another number is not told as paid', async (provider) => {
  const sim = rig.sims[provider];
  const { request } = sim.protocol.flows.find(({ name }) => name === 'payout');
  const { id, payment } = await begin({ ...request, provider }, { outcome: 'hang' });
  payment.phone = `${payment.phone.slice(0, -3)}777`;
  sim.pay(payment);
  await rig.until(id, { status: 'pending', needs_review: true });
  expect(await rig.story(id)).toEqual(['needs_review']);
});
