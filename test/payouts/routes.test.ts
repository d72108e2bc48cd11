import { beforeEach, describe, expect, test } from '@jest/globals';
import { loadConfig } from '../../src/config/load.js';
import { useRig } from '../support/rig.js';
import { eventually } from '../support/waiting.js';
import { teller } from './teller.js';

const tellers = {
  hub: teller({
    can: ['predict'],
    networks: { GH: ['mtn', 'vodafone'], SN: ['orange', 'free'], UG: ['mtn', 'airtel'] },
    banks: [],
  }),
  spare: teller({ networks: { GH: ['mtn', 'telecel'], UG: ['mtn', 'airtel'], ZM: ['mtn'] } }),
  purse: teller({ networks: { SN: ['wave'] }, banks: [{ country: 'NG', code: '058', name: 'Another Bank' }] }),
};
const { hub, spare, purse } = tellers;

const routes = [
  { country: 'GH', network: 'vodafone', provider: 'spare' },
  { country: 'GH', provider: 'hub', fallbacks: ['spare'], weights: { hub: 3, spare: 1 } },
  { country: 'SN', provider: 'hub', fallbacks: ['purse'] },
  { country: 'UG', provider: 'hub', fallbacks: ['spare'] },
  { country: 'NG', to: 'wallet', provider: 'purse' },
  { country: 'NG', provider: 'hub' },
  { country: 'NG', provider: 'spare', fallbacks: ['purse'] },
];

const rig = useRig({ accounts: { hub: hub.account, spare: spare.account, purse: purse.account }, gateway: { routes } });

const CURRENCIES = { 233: 'GHS', 221: 'XOF', 256: 'UGX', 260: 'ZMW' };
const to = (phone, more) => ({
  type: 'payout',
  amount: '500',
  currency: CURRENCIES[phone.slice(1, 4)],
  phone,
  ...more,
});
const check = async (request) => (await rig.post('/v1/transfers/check', { reference: 'checked', ...request })).body;
const why = async (id) => (await rig.timeline(id))[0].summary;

beforeEach(() => Object.values(tellers).forEach(({ reset }) => reset()));

test.each([
  ['a route by network needs none stated', to('+233201234567'), 'spare', 'telecel'],
  [
    'a former name is the same network',
    to('+233241234567', { network: 'Vodafone', provider: 'hub' }),
    'hub',
    'telecel',
  ],
  ['a wallet that is no carrier is not derived', to('+221771234567'), 'hub', 'orange'],
  [
    'an account that cannot pay a stated network is passed over',
    to('+221771234567', { network: 'wave' }),
    'purse',
    'wave',
  ],
  ['a named wallet takes any carrier', to('+221771234567', { provider: 'purse' }), 'purse', 'wave'],
  [
    'an account of one network takes a number that may be ported',
    to('+260971234567', { provider: 'spare' }),
    'spare',
    'mtn',
  ],
])('%s', async (_, request, provider, network) => {
  expect(await rig.start(request)).toMatchObject({ status: 'succeeded', provider, network });
  expect(tellers[provider].desk.requests).toMatchObject([{ network }]);
});

test('a stated network binds a named account', async () => {
  const { errors } = await check(to('+221771234567', { provider: 'purse', network: 'orange' }));
  expect(errors).toEqual([
    { field: 'network', message: 'purse does not reach orange in SN. Send wave, or use another account.' },
  ]);
});

test("the provider's prediction outranks the prefix, and a stated network outranks both", async () => {
  hub.desk.ported['+233241234567'] = 'telecel';
  expect(await rig.start(to('+233241234567'))).toMatchObject({ provider: 'spare', network: 'telecel' });
  expect(await rig.start(to('+233241234567', { network: 'mtn' }))).toMatchObject({ network: 'mtn' });
});

test('a fallback never pays another wallet of the number, or another bank under the same code', async () => {
  hub.desk.answer = spare.desk.answer = { refused: 'provider_unavailable' };
  expect(await rig.start(to('+221771234567'))).toMatchObject({ status: 'failed', provider: 'hub' });
  const bank = { code: '058', account_number: '0123456789' };
  const payout = await rig.start({ type: 'payout', amount: '500', currency: 'NGN', country: 'NG', bank });
  expect(payout).toMatchObject({ status: 'failed', provider: 'spare' });
  expect(await why(payout.id)).toMatch(/Passed over purse: bank.code: is another bank/);
  expect(purse.desk.requests).toEqual([]);
});

test('weights share the traffic, and a dry run draws as its start does', async () => {
  const requests = Array.from({ length: 60 }, (_, n) => to('+233551234567', { reference: `weighted-${n}` }));
  const drawn = (await Promise.all(requests.map(check))).map(({ provider }) => provider);
  const started = await Promise.all(requests.map((request) => rig.start(request)));
  expect(started.map(({ provider }) => provider)).toEqual(drawn);
  expect(Math.abs(hub.desk.requests.length - 45)).toBeLessThan(8);
  expect(await why(started[drawn.indexOf('spare')].id)).toMatch(/chose spare: it was drawn by its weight of 1 in 4/);
});

describe('trouble', () => {
  const [mtn, airtel] = [to('+256771234567'), to('+256701234567')];
  const goesTo = (request, provider) => eventually(async () => expect((await check(request)).provider).toBe(provider));
  async function three(request, answer) {
    hub.desk.answer = answer;
    const started = await Promise.all([1, 2, 3].map(() => rig.start({ ...request, provider: 'hub' })));
    hub.desk.answer = {};
    return started;
  }

  test('a network that the provider reports as closed is passed over until it opens', async () => {
    hub.desk.closed = [{ operation: 'payout', country: 'UG', network: 'mtn' }];
    await goesTo(mtn, 'spare');
    expect(await why((await rig.start(mtn)).id)).toMatch(/Passed over hub: its provider reports mtn as closed/);
    expect((await check(airtel)).provider).toBe('hub');
    hub.desk.closed = [];
    await goesTo(mtn, 'hub');
  });

  test("the provider's failures count against one network, and customers' declines do not", async () => {
    await three(airtel, { status: 'invalid_account' });
    await three(mtn, { status: 'provider_error' });
    await goesTo(mtn, 'spare');
    expect((await check(airtel)).provider).toBe('hub');
    expect(await why((await rig.start(mtn)).id)).toMatch(
      /Passed over hub: 3 of its latest payouts to mtn failed or hang/,
    );
    await three(mtn, {});
    await goesTo(mtn, 'hub');
  });

  test('payouts that hang turn new ones away, and stay where they are', async () => {
    const hung = await three(airtel, { status: 'pending' });
    await goesTo(airtel, 'spare');
    for (const { id } of hung) expect(await rig.transfer(id)).toMatchObject({ status: 'pending', provider: 'hub' });
    expect(spare.desk.requests).toEqual([]);
  });
});

test.each([
  [
    { country: 'GH', network: 'banana', provider: 'hub' },
    /"banana" is not a network in GH. Use one of: airteltigo, mtn, telecel/,
  ],
  [{ network: 'orange', provider: 'purse' }, /purse cannot carry orange/],
  [{ country: 'SN', network: 'orange', provider: 'hub', fallbacks: ['purse'] }, /purse cannot carry orange in SN/],
  [{ country: 'SN', network: ['orange', 'wave'], provider: 'hub' }, /no account of this route can carry wave/],
  [{ provider: 'hub', weights: { spare: 1 } }, /is not an account of this route/],
])('a mistaken route is refused (%#)', (route, message) => {
  rig.gatewayFile.routes = [route];
  rig.writeConfig();
  expect(() => loadConfig(rig.directory, rig.adapters, { PORT: '0' })).toThrow(message);
});
