/** The core's payout rules through the real adapters and their simulators. */
import { expect, test } from '@jest/globals';
import { PERSONAL_DATA } from '../../src/store/sealed-columns.js';
import { erase } from '../../src/upkeep/erasure.js';
import { useRig } from '../support/rig.js';

const rig = useRig({
  accounts: { paystack: {}, flutterwave: {}, pawapay: {}, wave: {} },
  gateway: {
    routes: [
      { to: 'bank', provider: 'paystack', fallbacks: ['flutterwave'] },
      { country: 'GH', network: 'telecel', provider: 'pawapay' },
      { country: 'SN', provider: 'pawapay', fallbacks: ['wave'] },
    ],
  },
});

const bank = { code: '100004', account_number: '8031234567' };
const toBank = { type: 'payout', amount: '7000', currency: 'NGN', country: 'NG', bank, name: 'Okafor Amaka' };
const sender = { first_name: 'Chidi', last_name: 'Anozie', id_type: 'PASSPORT', id_number: 'P99887766' };
const toSenegal = { type: 'payout', amount: '5000', currency: 'XOF', phone: '+221771234567' };
const check = async (request) => (await rig.post('/v1/transfers/check', { reference: 'checked', ...request })).body;

test('a bank payout is checked and paid at either account, and only its personal data names the people', async () => {
  expect(await check({ ...toBank, name: 'Musa Garba' })).toMatchObject({
    provider: 'paystack',
    name_match: 'no_match',
  });
  const first = await rig.start({ ...toBank, sender });
  await rig.until(first.id, {
    status: 'succeeded',
    provider: 'paystack',
    name_match: 'match',
    paid_to: 'AMAKA OKAFOR',
  });
  await rig.gateway.gate.holds.pause('paystack');
  const second = await rig.start({ ...toBank, sender });
  await rig.until(second.id, { status: 'succeeded', provider: 'flutterwave', name_match: 'match' });
  expect((await rig.start({ ...toBank, name: 'Musa Garba' })).failure.code).toBe('name_mismatch');
  expect([rig.sims.paystack, rig.sims.flutterwave].map(({ payments }) => payments.length)).toEqual([1, 1]);

  await Promise.all([first, second].map(({ id }) => rig.queried(id)));
  const traces = /8031234567|amaka|okafor|anozie|P99887766/i;
  const naming = async () => (await rig.everythingKept()).split('\n').filter((line) => traces.test(line));
  const personal = (await rig.opened(PERSONAL_DATA)).filter((line) => traces.test(line));
  expect(personal).toHaveLength(3);
  expect((await naming()).toSorted()).toEqual(personal.toSorted());
  // The answer to a later query would name the people again, and the upkeep removes that, not the erasure.
  for (const sim of [rig.sims.paystack, rig.sims.flutterwave]) sim.interfere = () => 'error';
  await erase(rig.gateway, { bank });
  expect(await naming()).toEqual([]);
});

test('a network has one name at every provider, and binds each', async () => {
  const toGhana = { type: 'payout', amount: '90', currency: 'GHS', phone: '+233201234567' };
  for (const network of [undefined, 'telecel', 'vodafone'])
    await rig.until((await rig.start({ ...toGhana, network })).id, {
      status: 'succeeded',
      provider: 'pawapay',
      network: 'telecel',
    });
  expect(await check(toSenegal)).toMatchObject({ provider: 'pawapay', network: 'orange' });
  for (const network of ['orange', 'banana'])
    expect((await check({ ...toSenegal, provider: 'wave', network })).errors).toMatchObject([{ field: 'network' }]);
});
