/** What the mobile money adapters tell the core about duplicates, payees, unlisted codes and wallets. */
import { describe, expect, test } from '@jest/globals';
import { Throttled } from '../../src/adapter/index.js';
import { resultBody } from './mpesa-results.js';
import { operationOf } from './wallet-adapter.js';

const sealed = { pin: undefined, encrypted_pin: 'c2VhbGVk' };
const operations = {
  mpesa: operationOf('mpesa', 'payout'),
  push: operationOf('mpesa', 'collection'),
  mtn: operationOf('mtn-momo', 'payout'),
  airtel: operationOf('airtel-money', 'payout', sealed),
  orange: operationOf('orange-cameroon', 'payout'),
  airtelPrompt: operationOf('airtel-money', 'collection'),
  orangePrompt: operationOf('orange-cameroon', 'collection'),
  webpay: operationOf('orange-webpay', 'collection'),
};
const { mpesa, mtn, orange } = operations;
const airtelSays = (response_code, status) => ({ data: { transaction: { status } }, status: { response_code } });
const first = async (answer) => (await answer).observations[0];

test.each([
  ['mpesa', 500, { errorCode: '500.002.1001', errorMessage: 'Duplicate OriginatorConversationID.' }],
  ['mtn', 409, { code: 'RESOURCE_ALREADY_EXIST' }],
  ['airtel', 200, airtelSays('DP00900001011')],
  ['airtel', 200, airtelSays('DP00900001017', 'TF')],
  ['orange', 422, { message: 'Token already used' }],
  ['webpay', 403, { code: 1204, message: 'Order Already Exists' }],
])('%s names a duplicate on %i %j', async (name, ...reply) => {
  expect(await operations[name].send(reply)).toMatchObject({ duplicate: true });
});

test.each([
  ['mpesa', 500, { errorCode: '500.002.1001', errorMessage: 'System internal error.' }],
  ['mtn', 409, { code: 'INTERNAL_PROCESSING_ERROR' }],
  ['orange', 422, { message: 'Montant invalide' }],
])('%s sees no duplicate in %i %j', (name, ...reply) => expect(operations[name].send(reply)).rejects.toThrow('HTTP'));

test("M-Pesa's result 17 for a push is a repeat only if its words do not blame a fault", async () => {
  const { failure } = await first(
    operations.push.query([200, { ResultCode: 17, ResultDesc: 'System internal error.' }]),
  );
  expect(failure.code).toBe('provider_error');
});

describe('the payee', () => {
  test.each([
    ['254711000222 - JO ANN-SMITH', '254711000222'],
    ['2547 ***** 222 - JO', '2547*****222'],
    ['0711000222-JO', '0711000222'],
    ['JO SMITH', undefined],
  ])('that M-Pesa gives as %s is %s', async (party, payee) => {
    const status = (TransactionStatus, ...names) =>
      resultBody(0, [{ TransactionStatus, DebitPartyName: '600321 - US' }, ...names]);
    const readings = [
      mpesa.read(resultBody(0, { ReceiverPartyPublicName: party })),
      mpesa.read(status('Completed', { CreditPartyName: party }), 'query'),
      mpesa.read(status('Declined', { DebitPartyName: party }), 'query'),
    ];
    expect(readings.map(({ observations }) => observations[0].payee)).toEqual([payee, payee, payee]);
  });

  test.each(['PENDING', 'SUCCESSFUL', 'FAILED'])('is read from MTN and Orange beside %s', async (status) => {
    const transfer = { status, payee: { partyIdType: 'MSISDN', partyId: 237670000999 } };
    expect((await first(mtn.query([200, transfer]))).payee).toBe('237670000999');
    expect((await first(mtn.read(transfer))).payee).toBe('237670000999');
    const data = { status, subscriberMsisdn: '690000999' };
    expect((await first(orange.query([200, { data }]))).payee).toBe('690000999');
  });

  test('is never an echo of the request', async () => {
    expect((await first(mtn.query([200, { status: 'SUCCESSFUL' }]))).payee).toBeUndefined();
    expect((await first(orange.send([200, { data: { status: 'SUCCESSFULL' } }]))).payee).toBeUndefined();
  });
});

describe('an unlisted code', () => {
  const errors = [
    ['mpesa', { errorCode: '500.777.01' }, '500.777.01'],
    ['push', { errorCode: '500.777.01' }, '500.777.01'],
    ['mtn', { code: 'Odd_Code' }, 'Odd_Code'],
    ['airtel', { status_code: 'ROUTER777' }, 'ROUTER777'],
    ['orange', { message: '00777 :: Inconnu' }, '00777'],
    ['webpay', { code: 777 }, '777'],
  ];

  test.each(errors)('in an error from %s is reported, unless it comes with 429', async (name, body, unlisted) => {
    for (const call of [operations[name].send, operations[name].query]) {
      expect(await call([500, body])).toMatchObject({
        observations: [{ kind: 'unknown', unlisted, unlistedIsError: true }],
      });
      await expect(call([429, body])).rejects.toThrow(Throttled);
      await expect(call([500, {}])).rejects.toThrow('HTTP 500');
    }
  });

  test.each([
    ['mpesa', { errorCode: '500.003.1001' }],
    ['mtn', { code: 'INTERNAL_PROCESSING_ERROR' }],
    ['airtel', { status_code: 'ROUTER117' }],
    ['webpay', { code: 1 }],
  ])('is not a fault that %s is known to report', (name, body) =>
    expect(operations[name].send([500, body])).rejects.toThrow('HTTP 500'),
  );

  test.each([
    ['mtn', { status: 'On_Hold' }],
    ['airtel', airtelSays('DP00900001001', 'On_Hold')],
    ['orange', { data: { status: 'On_Hold' } }],
    ['webpay', { status: 'On_Hold' }],
  ])('as the status at %s settles nothing', async (name, body) => {
    expect(await first(operations[name].query([200, body]))).toMatchObject({ kind: 'unknown', unlisted: 'On_Hold' });
  });

  test.each([
    ['push', { ResultCode: '777', ResultDesc: 'Not possible.' }],
    ['mtn', { status: 'FAILED', reason: '777' }],
    ['airtel', airtelSays('777', 'TF')],
    ['orange', { data: { status: 'FAILED', txnstatus: '777' } }],
  ])('as the reason at %s leaves a failure unconfirmed', async (name, body) => {
    const failed = { kind: 'failed', unlisted: '777', failure: { certainty: 'unconfirmed', providerCode: '777' } };
    expect(await first(operations[name].query([200, body]))).toMatchObject(failed);
  });

  test.each([
    ['airtel', 200, airtelSays('777', 'TF')],
    ['orange', 417, { data: { status: 'FAILED', txnstatus: '777' } }],
  ])('that fails a payout at %s is no refusal, as the money may have moved', async (name, ...reply) => {
    const failed = { kind: 'failed', unlisted: '777', failure: { certainty: 'unconfirmed' } };
    expect(await first(operations[name].send(reply))).toMatchObject(failed);
  });

  test.each([
    ['mtn', 400, { code: '777' }],
    ['airtelPrompt', 200, airtelSays('777', 'TF')],
    ['orangePrompt', 417, { data: { status: 'FAILED', inittxnstatus: '777' } }],
    ['webpay', 400, { code: 777 }],
  ])('is named in a refusal by %s', async (name, ...reply) => {
    expect(await operations[name].send(reply)).toMatchObject({ refused: { providerCode: '777' }, unlisted: '777' });
  });

  test.each([
    ['step', resultBody(777), '777'],
    ['step', resultBody(17), undefined],
    ['step', resultBody(777, {}, { OriginatorConversationID: 'ANOTHER' }), undefined],
    ['query', resultBody(0, { TransactionStatus: 'Screening' }), 'Screening'],
    ['query', resultBody(777), '777'],
    ['query', resultBody(2001), undefined],
  ])("is found in M-Pesa's result of a %s (%#)", (answers, body, unlisted) => {
    const [observation] = mpesa.read(body, answers).observations;
    expect([observation.kind, observation.unlisted]).toEqual([expect.stringMatching(/unknown|ask/), unlisted]);
  });
});

test.each([
  ['mpesa', {}, [undefined, undefined, undefined]],
  ['mpesa', { payout_shortcode: '600999' }, ['collection', 'payout', 'collection']],
  ['mpesa', { till: '5000111' }, ['collection', 'payout', 'collection']],
  ['mtn-momo', {}, ['collection', 'payout', 'payout']],
  ['airtel-money', {}, ['collection', 'payout', 'collection']],
])('%s with %j takes collections, payouts and refunds through %j', (name, settings, wallets) => {
  const types = ['collection', 'payout', 'refund'];
  expect(types.map((type) => operationOf(name, type, settings).plan().wallet)).toEqual(wallets);
});

test("MTN's remittance product is a wallet of its own, unless it is the only one that pays out", () => {
  const walletOf = (settings) => operationOf('mtn-momo', 'payout', settings).plan({ sender: {} }).wallet;
  expect([walletOf({}), walletOf({ disbursement: undefined })]).toEqual(['remittance', 'payout']);
});
