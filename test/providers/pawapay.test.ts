import { constants, createHash, generateKeyPairSync, sign } from 'node:crypto';
import { describe, expect, test } from '@jest/globals';
import { pawapay } from '../../providers/pawapay/adapter.js';
import { judgeSignature } from '../../providers/pawapay/signatures.js';
import { pawapayProtocol } from '../../providers/pawapay/simulator.js';
import { eventually } from '../support/waiting.js';
import { usePlayers } from './wallet-player.js';

const networks = [{ country: 'CI', network: 'moov', code: 'MOOV_CIV', currency: 'XOF' }];
const { rig, main, raw, unsigned, keyless } = usePlayers('pawapay', {
  main: { protocol: pawapayProtocol({ signedRequests: true }), settings: { networks } },
  raw: { protocol: pawapayProtocol({ dsaEncoding: 'ieee-p1363' }) },
  unsigned: { protocol: pawapayProtocol({ signedCallbacks: false }) },
  keyless: { protocol: pawapayProtocol() },
});
const [prompt, byCode, , payout] = pawapayProtocol().flows;
const DEPOSIT = /POST \/v2\/deposits$/;
const PAYOUT = /POST \/v2\/payouts$/;
const because = (status, failureCode) => ({ status, failureReason: { failureCode } });
const deliver = async ({ sim }, parcel) => (await sim.courier.deliver(parcel)).status;

/** A transfer that stays open, and the callback that would say that it is paid. */
async function openWithClaim(player) {
  const transfer = await player.begin(prompt, { outcome: 'hang' });
  const [claim] = player.sim.parcels({ ...player.payments(transfer)[0], state: 'succeeded' }, 'succeeded');
  return { transfer, claim };
}

describe('requests', () => {
  test.each([
    [
      { phone: '05 44 00 01 27', country: 'CI', currency: 'XOF', amount: '1510' },
      '2250544000127',
      'MTN_MOMO_CIV',
      '1510',
    ],
    [{ phone: '+229 01 97 00 01 28', currency: 'XOF', amount: '1520' }, '2290197000128', 'MTN_MOMO_BEN', '1520'],
    [
      { phone: '+2250100000129', network: 'moov', currency: 'XOF', amount: '1530' },
      '2250100000129',
      'MOOV_CIV',
      '1530',
    ],
    [
      { phone: '+254700000130', network: undefined, currency: 'KES', amount: '1540.00' },
      '254700000130',
      'MPESA_KEN',
      '1540',
    ],
    [{ amount: '1024.10' }, '260960000123', 'MTN_MOMO_ZMB', '1024.1'],
  ])('%j goes out to %s at %s as %s', async (fields, phoneNumber, provider, amount) => {
    const transfer = await main.paid(prompt, { ...fields, description: 'Reçu n° 17: loyer de septembre' });
    expect(main.lastBody(DEPOSIT)).toMatchObject({
      depositId: transfer.provider_reference,
      amount,
      payer: { accountDetails: { phoneNumber, provider } },
      customerMessage: 'Recu n 17 loyer de sep',
    });
    await main.expectPaidOnce(transfer);
  });

  const kenya = { phone: '+254700000130', network: 'mpesa', currency: 'KES', amount: '149.50' };
  test.each([
    [kenya, /whole amount/],
    [{ phone: '+260980000130', network: undefined }, /airtel or mtn or zamtel/],
    [{ network: 'orange' }, /airtel or mtn or zamtel/],
    [{ currency: 'USD' }, /takes ZMW/],
    [{ phone: '+447400123456' }, /no network/],
  ])('a collection with %j is refused', (fields, explanation) => main.expectUnfit(prompt, fields, explanation));

  test('a payout may have the cents that a collection may not', async () => {
    await main.expectPaidOnce(await main.paid(payout, kenya));
  });
});

describe('failures', () => {
  test.each([
    [200, 'AMOUNT_OUT_OF_BOUNDS', 'invalid_amount'],
    [200, 'INVALID_PHONE_NUMBER', 'invalid_account'],
    [200, 'PROVIDER_TEMPORARILY_UNAVAILABLE', 'provider_unavailable'],
    [200, 'A_CODE_ADDED_LATER', 'declined_by_provider'],
    [400, 'UNSUPPORTED_PARAMETER', 'invalid_request'],
    [403, 'HTTP_SIGNATURE_ERROR', 'configuration_error'],
  ])('HTTP %i with %s fails a payout as %s', async (status, provider_code, code) => {
    main.answerWith(PAYOUT, status, because('REJECTED', provider_code));
    await main.expectFailed(await main.begin(payout), { code, provider_code });
  });

  test.each([
    ['PAYMENT_NOT_APPROVED', 'customer_timeout'],
    ['PAYMENT_IN_PROGRESS', 'customer_busy'],
    ['PAYER_NOT_FOUND', 'invalid_account'],
    ['WALLET_LIMIT_REACHED', 'limit_exceeded'],
    ['UNKNOWN_ERROR', 'provider_error'],
  ])('a query that says FAILED with %s gives %s', async (provider_code, code) => {
    const transfer = await main.begin(prompt, { outcome: 'hang' });
    main.answerWith(new RegExp(transfer.provider_reference), 200, {
      status: 'FOUND',
      data: because('FAILED', provider_code),
    });
    await main.expectFailed(transfer, { code, provider_code });
  });

  test.each([200, 500])('UNKNOWN_ERROR under HTTP %i is no verdict', async (status) => {
    main.answerWith(PAYOUT, status, because('REJECTED', 'UNKNOWN_ERROR'));
    const transfer = await main.begin(payout);
    expect(transfer.status).toBe('pending');
    main.answerAsUsual();
    await main.expectPaidOnce(transfer);
  });

  test('a rejection of a payout that pawaPay already has does not fail it, and goes to a person', async () => {
    const amount = main.newAmount();
    main.answerWith(PAYOUT, 200, because('REJECTED', 'AMOUNT_OUT_OF_BOUNDS'));
    main.sim.interfere = ({ state: { json } }) => {
      if (!json.payoutId) return;
      const earlier = { kind: 'payout', id: json.payoutId, key: json.payoutId, currency: 'ZMW' };
      main.sim.accept(undefined, { ...earlier, amount: BigInt(amount) * 1000n });
    };
    const transfer = await main.begin(payout, {}, { amount });
    main.sim.interfere = () => undefined;
    await rig.until(transfer.id, { status: 'pending', failure: null, needs_review: true });
    expect(main.payments(transfer)).toHaveLength(1);
  });

  test('low float keeps a payout waiting, unsent', async () => {
    raw.sim.floatLow = true;
    const transfer = await raw.begin(payout);
    await rig.until(transfer.id, { status: 'initiated', failure: null });
    expect(raw.payments(transfer)).toEqual([]);
  });

  test('a payout that has left the queue cannot be cancelled', async () => {
    const transfer = await main.begin(payout, { outcome: 'unlisted' });
    await main.sim.courier.idle();
    expect((await rig.post(`/v1/transfers/${transfer.id}/cancel`)).status).toBe(409);
    main.sim.pay(main.payments(transfer)[0]);
    await main.expectPaidOnce(transfer);
  });
});

describe('a network that sends no prompt', () => {
  const senegal = { phone: '+221770000131', network: 'orange', currency: 'XOF' };
  const actionFor = async (player, fields) => (await player.begin(prompt, { outcome: 'hang' }, fields)).next_action;

  test.each([
    [senegal, 'Dial #144#. Enter your PIN.'],
    [{ phone: '+2250700000131', network: 'orange', currency: 'XOF' }, 'Dial #120#. Enter your PIN.'],
    [{ phone: '+2250544000131', network: 'mtn', currency: 'XOF' }, 'Dial *133#. Enter your PIN.'],
    [{ phone: '+23276000131', network: 'orange', currency: 'SLE' }, 'Dial #144#. Enter your PIN.'],
    [{}, undefined],
  ])('%j gets the instruction %s', async (fields, message) => {
    expect(await actionFor(main, fields)).toEqual(message ? { type: 'instruction', message } : null);
    expect(main.sent(/active-conf/)).toHaveLength(1);
  });

  test("without pawaPay's configuration, the built-in code is given", async () => {
    unsigned.answerWith(/active-conf/, 404, {});
    expect((await actionFor(unsigned, senegal)).message).toBe('Dial #144#, and approve the payment.');
  });
});

describe('one-time code', () => {
  const give = (transfer, code) => rig.post(`/v1/transfers/${transfer.id}/input`, { code });

  test('nothing is sent before it is given, and a wrong one fails the collection', async () => {
    const transfer = await main.begin(byCode);
    expect(transfer).toMatchObject({ status: 'initiated', next_action: { type: 'input' } });
    expect(main.payments(transfer)).toEqual([]);
    await give(transfer, '000111');
    await main.expectFailed(transfer, { provider_code: 'PAYMENT_NOT_APPROVED' });
  });

  test('one that never arrived is asked for again', async () => {
    const transfer = await main.begin(byCode);
    main.sim.failNext('lost', 1, (ctx) => ctx.method === 'POST');
    await give(transfer, byCode.code);
    await rig.until(transfer.id, { status: 'pending', next_action: { type: 'input' } });
    await give(transfer, byCode.code);
    await main.expectPaidOnce(transfer);
  });
});

describe('callbacks', () => {
  test.each([
    ['DER', main],
    ['raw', raw],
  ])('a %s signature settles a collection by itself, but not with a byte changed', async (_, player) => {
    const { transfer, claim } = await openWithClaim(player);
    expect(await deliver(player, { ...claim, body: claim.body.replace('ZMW', 'ZMK'), forged: true })).toBe(401);
    expect(await deliver(player, { ...claim, headers: undefined, forged: true })).toBe(401);
    await player.expectNothingCredited(transfer);
    expect(await deliver(player, claim)).toBe(200);
    expect(await rig.story(transfer.id)).toEqual([`succeeded ${transfer.amount}`]);
  });

  test('without the public keys the answer is 503, and unknown key ids do not fetch them each time', async () => {
    const { transfer, claim } = await openWithClaim(keyless);
    keyless.answerWith(/public-key/, 500, {});
    expect(await deliver(keyless, { ...claim, forged: true })).toBe(503);
    keyless.answerAsUsual();
    for (const id of ['A', 'B', 'C']) {
      const headers = (url) => {
        const signed = claim.headers(url);
        return { ...signed, 'signature-input': signed['signature-input'].replace('keyid="', `keyid="${id}`) };
      };
      expect(await deliver(keyless, { ...claim, headers, forged: true })).toBe(401);
    }
    expect(keyless.sent(/public-key/)).toHaveLength(2);
    await keyless.expectNothingCredited(transfer);
  });

  test('unsigned, they come to a secret URL and only prompt a query', async () => {
    const { transfer, claim } = await openWithClaim(unsigned);
    expect(claim.url).not.toContain('unsigned');
    expect(await deliver(unsigned, claim)).toBe(200);
    await unsigned.expectStillOpen(transfer);
    unsigned.sim.pay(unsigned.payments(transfer)[0]);
    await unsigned.expectPaidOnce(transfer);
  });

  test('a dashboard refund that names no deposit is kept, and changes no transfer', async () => {
    const transfer = await main.paid(prompt);
    main.sim.refundOutside(main.payments(transfer)[0], 300_000n);
    const unmatched = () => rig.sql(`select account_id from callbacks where outcome = 'unmatched'`);
    await eventually(async () => expect(await unmatched()).toEqual([{ account_id: 'main' }]));
    await main.expectPaidOnce(transfer);
  });
});

describe('signatures', () => {
  const rsa = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const p384 = generateKeyPairSync('ec', { namedCurve: 'P-384' });
  const body = Buffer.from('{"customerMessage":"Reçu ₣"}');
  const digest = `sha-256=:${createHash('sha256').update(body).digest('base64')}:`;
  const components = { '@authority': 'pay.example.test', '@path': '/callbacks/pp', 'content-digest': digest };

  function check({ alg = 'ecdsa-p384-sha384', pair = p384, how = {}, covered = components, ageSeconds = 0 }) {
    const created = Math.floor(Date.now() / 1000) - ageSeconds;
    const names = Object.keys(covered).map((name) => `"${name}"`);
    const parameters = `(${names.join(' ')});alg="${alg}";keyid="k";created=${created};expires=${created + 60}`;
    const lines = Object.entries({ ...covered, '@signature-params': parameters }).map(
      ([name, value]) => `"${name}": ${value}`,
    );
    const signature = sign(alg.slice(-6), Buffer.from(lines.join('\n')), { key: pair.privateKey, ...how });
    const headers = {
      'content-digest': digest,
      'signature-input': `sig-pp=${parameters}`,
      signature: `sig-pp=:${signature.toString('base64')}:`,
    };
    const call = { method: 'POST', url: new URL('https://pay.example.test/callbacks/pp'), suffix: '', headers, body };
    return judgeSignature(call, async () => pair.publicKey.export({ type: 'spki', format: 'pem' }), new Date());
  }

  const pss = { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: 64 };
  const { 'content-digest': _, ...bodyLeftOut } = components;
  test.each([
    ['P-384', {}, 'content'],
    ['RSA 1.5', { alg: 'rsa-v1_5-sha256', pair: rsa }, 'content'],
    ['RSA-PSS', { alg: 'rsa-pss-sha512', pair: rsa, how: pss }, 'content'],
    ['an algorithm that pawaPay does not use', { alg: 'hmac-sha256' }, 'forged'],
    ['an expired one', { ageSeconds: 120 }, 'mistimed'],
    ['one from the future', { ageSeconds: -120 }, 'mistimed'],
    ['an expired one that is wrong too', { ageSeconds: 120, covered: { ...components, '@path': '/other' } }, 'forged'],
    ['one made for another path', { covered: { ...components, '@path': '/callbacks/other' } }, 'forged'],
    ['one that leaves the body out', { covered: bodyLeftOut }, 'forged'],
  ])('%s', async (_name, options, proof) => expect(await check(options)).toBe(proof));
});

test('the balance adds up wallets that share a currency', async () => {
  rig.sims.main.setBalance('ZMW', 2_500_000_000n);
  rig.sims.main.setBalance('XOF', 5_000_000_000n);
  expect((await rig.get('/v1/providers/main/balance')).body.balances).toEqual([
    { amount: '2500000.00', currency: 'ZMW' },
    { amount: '5000000', currency: 'XOF' },
  ]);
});

test('settings that disagree with the dashboard, and a key that is none, are explained', async () => {
  const credentials = () => rig.gateway.account('keyless').open().provider.checkCredentials();
  await credentials();
  keyless.answerWith(/active-conf/, 200, { signatureConfiguration: { signedCallbacks: false } });
  await expect(credentials()).rejects.toThrow('signed_callbacks: false');
  const settings = { api_token: 'a-token', request_signing: { id: 'ours', private_key: 'not a key' } };
  expect(() => pawapay.settings.parse(settings)).toThrow('PEM');
});
