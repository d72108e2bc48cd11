import { generateKeyPairSync } from 'node:crypto';
import { describe, expect, test } from '@jest/globals';
import { airtelMoney } from '../../providers/airtel-money/adapter.js';
import { airtelMoneyProtocol } from '../../providers/airtel-money/simulator.js';
import { operationOf } from './wallet-adapter.js';
import { usePlayers } from './wallet-player.js';

const { publicKey } = generateKeyPairSync('rsa', { modulusLength: 1024 });
const public_key = publicKey.export({ type: 'spki', format: 'pem' });
const { rig, main, old, recent, wrongpin, wrongkey, congo } = usePlayers('airtel-money', {
  main: { protocol: airtelMoneyProtocol() },
  old: {
    protocol: airtelMoneyProtocol({ hashOf: 'transaction' }),
    settings: { collection_version: 'v1', payout_version: 'v1' },
  },
  recent: {
    protocol: airtelMoneyProtocol({ signedRequests: true, padding: 'oaep-sha256', hashOf: 'body' }),
    settings: { payout_version: 'v3' },
  },
  wrongpin: { protocol: airtelMoneyProtocol(), settings: { pin: '0042' } },
  wrongkey: { protocol: airtelMoneyProtocol(), settings: { public_key } },
  congo: { protocol: airtelMoneyProtocol(), settings: { country: 'CG', pin: undefined } },
});
const [prompt, payout] = airtelMoneyProtocol().flows;
const COLLECT = /POST \/merchant/;
const PAY_OUT = /POST .*disbursements/;
const says = (response_code, status) => ({
  data: status && { transaction: { status } },
  status: { code: 200, response_code, success: false },
});

/** A transfer that stays open, about which enquiries give this answer. */
async function enquiring(flow, body) {
  const transfer = await main.begin(flow, { outcome: 'hang' });
  main.answerWith(new RegExp(main.payments(transfer)[0].key), 200, body);
  return transfer;
}

describe('requests', () => {
  test('carry the national number and a numeric amount', async () => {
    const transfer = await main.paid(prompt, { phone: '0750 000 321', amount: '52000', description: 'Order #7 é' });
    const [{ key, id }] = main.payments(transfer);
    expect(main.lastBody(COLLECT)).toEqual({
      reference: 'Order7e',
      subscriber: { country: 'UG', currency: 'UGX', msisdn: '750000321' },
      transaction: { amount: 52000, country: 'UG', currency: 'UGX', id: key },
    });
    expect((await main.expectPaidOnce(transfer)).receipt).toBe(id);
    expect(await rig.everythingKept()).not.toContain('Akello');
  });

  test('keep the leading zero in Congo, where an account without a PIN makes no payouts', async () => {
    await congo.begin(prompt, {}, { phone: '+242050000123', currency: 'XAF' });
    expect(congo.lastBody(COLLECT).subscriber).toEqual({ country: 'CG', currency: 'XAF', msisdn: '050000123' });
    const { data } = (await rig.get('/v1/providers')).body;
    expect(Object.keys(data.find(({ id }) => id === 'congo').operations)).toEqual(['collection', 'refund']);
  });

  test('are refused for a number of another country', () =>
    main.expectUnfit(payout, { phone: '+254750000123' }, /\+256/));

  test.each([
    ['version 1, with the hash over the transaction', old, '/standard/v1/disbursements/'],
    ['version 3, signed with OAEP, with the hash over the body', recent, '/standard/v3/disbursements'],
  ])('%s', async (_, player, endpoint) => {
    await player.expectPaidOnce(await player.playRefund(prompt, {}));
    await player.expectPaidOnce(await player.play(prompt, { forge: true }));
    expect(player.sim.courier.deliveries.map(({ status }) => status)).toEqual([200, 401, 200]);
    const paid = await player.expectPaidOnce(await player.play(payout, { reply: 'lost' }));
    expect(player.sent(PAY_OUT).map(({ url }) => url)).toEqual([endpoint]);
    expect(paid.receipt).toBe(player.payments(paid)[0].id);
  });

  test.each([
    [wrongpin, 'ROUTER115', 'PIN is wrong'],
    [wrongkey, 'ROUTER116', 'public_key'],
  ])('a bad PIN or key is explained (%#)', async (player, provider_code, advice) => {
    const failure = { code: 'configuration_error', provider_code, message: expect.stringContaining(advice) };
    await player.expectFailed(await player.begin(payout), failure);
  });
});

describe('a reply with HTTP 200 and success false', () => {
  test.each([
    [prompt, 'DP00800001010', 'invalid_account'],
    [prompt, 'DP00800001004', 'invalid_amount'],
    [payout, 'DP00900001003', 'limit_exceeded'],
    [payout, 'DP00900001012', 'invalid_account'],
    [payout, 'DP00900001016', 'configuration_error'],
    [payout, 'DP00900001018', 'configuration_error'],
    [payout, 'DP00900001019', 'configuration_error'],
    [payout, 'ROUTER110', 'configuration_error'],
  ])('fails the transfer where its code is final (%#)', async (flow, provider_code, code) => {
    const caught = main.answerWith(/POST \/(merchant|standard)/, 200, says(provider_code));
    await main.expectFailed(await main.begin(flow), { code, provider_code, certainty: 'confirmed' });
    expect(caught).toHaveLength(1);
    // Refusals in a row would hold the account.
    main.answerAsUsual();
    await main.expectPaidOnce(await main.begin(payout));
  });

  test.each([['DP00900001000'], ['DP00900001014', 'TF'], ['DP00900001999'], ['ESB000010']])(
    'with %s is resent under the same id, once Airtel denies having it',
    async (...[code, status]) => {
      main.answerWith(PAY_OUT, 200, says(code, status));
      const transfer = await main.begin(payout);
      const { id } = main.lastBody(PAY_OUT).transaction;
      expect(transfer.status).toBe('pending');
      main.answerAsUsual();
      await main.expectPaidOnce(transfer);
      const calls = main.sim.requests.filter(({ url, body }) => (url + body).includes(id)).map(({ method }) => method);
      expect(calls.join(' ')).toMatch(/^POST( GET)+ POST/);
      expect(calls.join(' ')).not.toContain('POST POST');
    },
  );

  test.each(['DP00900001011', 'DP00900001017'])('with the repeat code %s neither fails nor resends', async (code) => {
    const caught = main.answerWith(PAY_OUT, 200, says(code, 'TF'));
    const { id } = await main.begin(payout);
    await rig.until(id, { status: 'pending', amount_settled: '0', needs_review: true });
    expect(await rig.openCases(id)).toEqual(['foreign_payment']);
    expect(await rig.sql('select from work where transfer_id = $1', [id])).toEqual([]);
    expect(caught).toHaveLength(1);
  });
});

test("a collection's reply never credits it", async () => {
  main.answerWith(COLLECT, 200, says('DP00800001001', 'SUCCESS'));
  await main.expectStillOpen(await main.begin(prompt));
});

describe('enquiries', () => {
  test.each([
    ['a status that is not listed', prompt, says('DP00800001001', 'TI')],
    ['an ambiguous status', prompt, says('DP00800001000', 'TA')],
    ['a success code with no status', prompt, says('DP00800001001')],
    ['a failure code with no status', payout, says('DP00900001013')],
    ["the router's error", payout, { status_code: 'ROUTER003' }],
    ['a failure that may have paid', payout, says('DP00900001014', 'TF')],
    ["a payout's timeout under a collection's code", payout, says('DP00800001024', 'TF')],
  ])('%s leaves the transfer open', async (_, flow, body) => {
    const transfer = await enquiring(flow, body);
    await main.expectStillOpen(transfer);
    main.answerAsUsual();
    main.sim.pay(main.payments(transfer)[0]);
    await main.expectPaidOnce(transfer);
  });

  test.each([
    ['DP00800001002', 'TF', 'failed', 'wrong_pin'],
    ['DP00800001008', 'TF', 'failed', 'declined_by_customer'],
    ['DP00800001000', 'TF', 'failed', 'declined_by_provider'],
    ['DP00800001024', 'TF', 'expired', 'customer_timeout'],
    ['DP00800001029', 'TE', 'expired', 'customer_timeout'],
  ])('%s beside %s is %s: %s', async (provider_code, theirs, status, code) =>
    main.expectFailed(await enquiring(prompt, says(provider_code, theirs)), { code, provider_code }, status),
  );
});

describe('refunds', () => {
  test('a part is refused', async () => {
    const { id } = await main.paid(prompt);
    const { status, body } = await rig.post(`/v1/transfers/${id}/refunds`, { amount: '500' });
    expect([status, body.detail]).toEqual([422, expect.stringContaining('only the whole payment')]);
  });

  test('"Success." beside the code for "in progress" is paid', async () => {
    const refund = operationOf('airtel-money', 'refund');
    expect((await refund.send([200, says('DP00800001006', 'Success.')])).observations).toMatchObject([
      { kind: 'succeeded' },
    ]);
    await main.expectPaidOnce(await main.playRefund(prompt, {}));
  });

  test('one that is in progress stays open, and keeps the amount reserved', async () => {
    const refund = await main.playRefund(prompt, { outcome: 'hang' });
    expect(refund.status).toBe('pending');
    expect((await rig.post(`/v1/transfers/${refund.parent_id}/refunds`, {})).status).toBeGreaterThanOrEqual(400);
    expect(main.payments(refund)).toHaveLength(1);
    await main.expectNothingCredited(refund);
  });
});

describe('countries', () => {
  const sealed = { pin: undefined, encrypted_pin: 'c2VhbGVk' };

  test.each([
    ['KE', 'live', 'https://openapi.airtelkenya.com'],
    ['UG', 'live', 'https://openapi.airtel.ug'],
    ['ZM', 'test', 'https://openapiuat.airtel.co.zm'],
    ['NE', 'test', 'https://openapiuat.airtel.africa'],
  ])('%s in %s mode is at %s', (country, mode, url) => {
    expect(airtelMoney.baseUrl(mode, airtelMoney.settings.parse({ client_id: 'a', client_secret: 'b', country }))).toBe(
      url,
    );
  });

  test.each(['collection', 'payout'])('a %s in Gabon is XAF to the app and CFA to Airtel', async (type) => {
    const { open, send, sent } = operationOf('airtel-money', type, { ...sealed, country: 'GA' });
    expect(open().operations[type].currencies).toEqual(['XAF']);
    await send([200, says('DP00800001006', 'TIP')]);
    expect([sent[0].headers['x-currency'], `${sent[0].body}`]).toEqual(['CFA', expect.stringContaining('"CFA"')]);
    expect(`${sent[0].body}`).not.toContain('XAF');
    const balance = await open([[200, { data: { balance: '1,200', currency: 'CFA' } }]]).balance();
    expect(balance).toEqual([{ amount: '1200', currency: 'XAF' }]);
  });

  test.each(['disburs-AB12-key', 'disbursement-AB12-key'])('the payout id %s is no receipt', async (id) => {
    const { read, query } = operationOf('airtel-money', 'payout', sealed);
    const transaction = { id: 'key', status: 'TS', status_code: 'TS', airtel_money_id: id, reference_id: id };
    for (const { observations } of [read({ transaction }), await query([200, { data: { transaction } }])]) {
      expect(observations).toMatchObject([{ kind: 'succeeded', receipt: undefined }]);
    }
  });

  test.each([
    ['DP00900001000', 'TF', 'declined_by_provider', 'unconfirmed'],
    ['DP00900001005', 'TE', 'deadline_passed', 'unconfirmed'],
    ['DP00800001007', 'TF', 'provider_float_low', 'confirmed'],
  ])('a payout with %s beside %s ends with %s, %s', async (theirs, status, code, certainty) => {
    const { observations } = await operationOf('airtel-money', 'payout', sealed).query([200, says(theirs, status)]);
    expect(observations).toMatchObject([{ failure: { code, certainty } }]);
  });
});

test('the balance is the payout float, or the collection wallet where there are no payouts', async () => {
  const urls = [];
  for (const settings of [{}, { pin: undefined }]) {
    const { open, sent } = operationOf('airtel-money', 'collection', settings);
    await open([[200, { data: { balance: '1' } }]]).balance();
    urls.push(sent[0].path);
  }
  expect(urls).toEqual(['/standard/v2/users/balance/DISB', '/standard/v1/users/balance']);
});

test('balance, recipient and credentials', async () => {
  rig.sims.main.setBalance('UGX', 25_000_000_000n);
  expect((await rig.get('/v1/providers/main/balance')).body.balances).toEqual([
    { amount: '25000000', currency: 'UGX' },
  ]);
  const check = async (phone) => (await rig.get(`/v1/providers/main/recipient?phone=%2B${phone}`)).body;
  expect(await check('256750000123')).toMatchObject({ active: true, name: 'Grace Akello' });
  expect(await check('256750009901')).toMatchObject({ active: false, name: null });
  expect(await check('254750000123')).toMatchObject({ active: false, name: null });
  const credentials = () => rig.gateway.account('main').open().provider.checkCredentials();
  await credentials();
  main.answerWith(/token/, 400, { error: 'invalid_client' });
  await expect(credentials()).rejects.toThrow('Check the credentials');
});

test.each([
  [{ encrypted_pin: 'c2VhbGVk' }, 'not both'],
  [{ public_key: 'MIGf' }, 'not an RSA public key'],
  [{ pin: '12345' }, 'four digits'],
])('the settings %j are refused', (settings, explanation) => {
  expect(() => airtelMoney.settings.parse({ ...airtelMoneyProtocol().settings, ...settings })).toThrow(explanation);
});
