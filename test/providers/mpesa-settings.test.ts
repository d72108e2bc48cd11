import { constants, generateKeyPairSync, privateDecrypt } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { mpesa } from '../../providers/mpesa/adapter.js';
import { mpesaProtocol } from '../../providers/mpesa/simulator.js';
import { mills, useRig } from '../support/rig.js';
import { movedSince, times } from '../support/samples.js';
import { eventually } from '../support/waiting.js';
import { sentTo } from './canned-replies.js';

const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
const folder = mkdtempSync(join(tmpdir(), 'momogate-mpesa-'));
const certificate_file = join(folder, 'key.pem');
writeFileSync(certificate_file, publicKey.export({ type: 'spki', format: 'pem' }));
afterAll(() => rmSync(folder, { recursive: true }));

const { settings, flows } = mpesaProtocol();
const [push, payout] = flows;
const account = (changes) => ({ adapter: 'mpesa', settings: { security_credential: undefined, ...changes } });
const rig = useRig({
  accounts: {
    mixedup: account({ till: '600321', initiator_name: undefined }),
    till: account({ till: '5500123', initiator_name: undefined }),
    encrypting: account({ initiator_password: 'pässword-of-the-operator', certificate_file }),
    expired: account({ security_credential: 'that-of-last-quarter' }),
    mistyped: account({ consumer_secret: 'mistyped', initiator_name: undefined }),
  },
});
const provider = (id) => rig.gateway.account(id).open().provider;

test.each([
  [{ shortcode: '600 321' }, 'shortcode'],
  [{ initiator_name: undefined }, 'initiator_name'],
  [{ security_credential: undefined }, 'security_credential'],
  [{ initiator_password: 'both' }, 'initiator_password'],
  [{ security_credential: undefined, initiator_password: 'alone' }, 'certificate_file'],
  [{ security_credential: undefined, initiator_password: 'x', certificate_file: folder }, 'certificate_file'],
])('a mistake in the settings names its key (%#)', (changes, key) => {
  expect(mpesa.settings.safeParse({ ...settings, ...changes }).error.issues).toMatchObject([{ path: [key] }]);
});

test('a push to a pay bill that is set up as a till fails for its settings, with no case', async () => {
  const { id } = await rig.start({ ...push.request, provider: 'mixedup' });
  await rig.until(id, { status: 'failed', failure: { code: 'configuration_error', provider_code: '2029' } });
  expect([await rig.story(id), await rig.openCases(id)]).toEqual([['failed'], []]);
});

test('a till is pushed to under its store number', async () => {
  await rig.until((await rig.start({ ...push.request, provider: 'till' })).id, 'succeeded');
  expect(sentTo(rig.sims.till, /processrequest/)[0].json).toMatchObject({
    BusinessShortCode: settings.shortcode,
    PartyB: '5500123',
    TransactionType: 'CustomerBuyGoodsOnline',
  });
});

test('without an initiator an account only collects', async () => {
  const { operations, balance } = (await rig.get('/v1/providers')).body.data.find(({ id }) => id === 'till');
  expect([Object.keys(operations), balance]).toEqual([['collection'], false]);
  await expect(provider('till').register()).rejects.toThrow(/initiator_name/);
});

test('the password goes out under PKCS#1 v1.5, and one that M-Pesa does not know fails the payout', async () => {
  const { id } = await rig.start({ ...payout.request, provider: 'encrypting' });
  await rig.until(id, { status: 'failed', failure: { code: 'configuration_error', provider_code: '2001' } });
  expect(rig.sims.encrypting.payments).toEqual([]);

  const { SecurityCredential } = sentTo(rig.sims.encrypting, /paymentrequest/)[0].json;
  // Node refuses to strip this padding itself.
  const key = { key: privateKey, padding: constants.RSA_NO_PADDING };
  const block = privateDecrypt(key, Buffer.from(SecurityCredential, 'base64'));
  expect([block[1], block.subarray(block.indexOf(0, 2) + 1).toString()]).toEqual([2, 'pässword-of-the-operator']);
  expect(await rig.everythingKept()).not.toContain(SecurityCredential.slice(0, 40));
});

test('the credentials check tells a good app from a bad one', async () => {
  await expect(provider('till').checkCredentials()).resolves.toBeUndefined();
  await expect(provider('mistyped').checkCredentials()).rejects.toThrow(/credentials/);
});

test('an expired password fails one payout and holds the rest, which go out once it is corrected', async () => {
  const start = () => rig.start({ ...payout.request, provider: 'expired' });
  const cases = () => rig.sql(`select kind from cases where account_id = 'expired' and closed_at is null`);
  await rig.until((await start()).id, { status: 'failed', failure: { code: 'configuration_error' } });
  await eventually(async () => expect(await cases()).toEqual([{ kind: 'provider_unavailable' }]));
  await eventually(async () => {
    await rig.sql(`update holds set until = now() + interval '1 hour' where account_id = 'expired'`);
    expect((await rig.gateway.gate.holds.of('expired')).holds).toMatchObject([
      { cause: 'configuration_error', tickets: 0 },
    ]);
  });
  const held = await times(5, start);
  expect(held.map(({ waiting_reason }) => waiting_reason)).toEqual(Array(5).fill('provider_unavailable'));
  expect(sentTo(rig.sims.expired, /paymentrequest/)).toHaveLength(1);

  rig.accountFiles.expired.settings.security_credential = settings.security_credential;
  await rig.reload();
  await rig.sql(`update holds set until = now() where account_id = 'expired'`);
  for (const { id } of held) await rig.until(id, 'succeeded');
  await eventually(async () => expect(await cases()).toEqual([]));
  expect(movedSince(rig.sims.expired)).toBe(5n * mills(payout.request.amount));
});
