import { describe, expect, test } from '@jest/globals';
import { mtnMomo } from '../../providers/mtn-momo/adapter.js';
import { mtnMomoProtocol } from '../../providers/mtn-momo/simulator.js';
import { Player } from '../conformance/player.js';
import { keepTestsApart } from '../support/independent-tests.js';
import { useRig } from '../support/rig.js';
import { STUCK } from '../support/samples.js';
import { eventually } from '../support/waiting.js';
import { sentTo, withCannedReplies } from './canned-replies.js';
import { operationOf } from './wallet-adapter.js';

const protocol = withCannedReplies(mtnMomoProtocol());
const [collection, payout, cashTransfer] = protocol.flows;
const flows = { collection, payout };
const adapter = 'mtn-momo';
const rig = useRig({
  accounts: {
    cameroon: { adapter, protocol },
    ghana: {
      adapter,
      protocol: mtnMomoProtocol({ targetEnvironment: 'mtnghana', currency: 'GHS' }),
      settings: { remittance: undefined, callbacks: false },
    },
    congo: { adapter, protocol: mtnMomoProtocol({ targetEnvironment: 'mtncongo' }) },
    remitting: { adapter, settings: { collection: undefined, disbursement: undefined } },
    mistyped: { adapter, settings: { remittance: { ...protocol.settings.remittance, api_key: 'mistyped' } } },
  },
});
keepTestsApart(rig);
const player = new Player(rig, 'cameroon');

const CREATE = /^POST .*_0/;
const paymentOf = (transfer) => player.payments(transfer).at(-1);
const lastCreate = (account) => sentTo(rig.sims[account], CREATE).at(-1);
const answerQueries = (transfer, status, body) => protocol.can(new RegExp(paymentOf(transfer).key), status, body);
const paid = async (provider, flow, fields) =>
  rig.until((await rig.start({ ...flow.request, provider, ...fields })).id, 'succeeded');

describe('requests', () => {
  test('a collection carries a whole amount, a bare phone number and plain text', async () => {
    const transfer = await player.paid(collection, { phone: '6 70 00 01 23', description: "Frais d'école" });
    const { json, headers } = lastCreate('cameroon');
    expect(json).toEqual({
      amount: transfer.amount,
      currency: 'XAF',
      externalId: headers['x-reference-id'],
      payer: { partyIdType: 'MSISDN', partyId: '237670000123' },
      payerMessage: 'Frais d ecole',
      payeeNote: 'Frais d ecole',
    });
    expect(transfer).toMatchObject({ receipt: paymentOf(transfer).id, provider_reference: paymentOf(transfer).id });
  });

  test('another country has its own phones and decimals, and settles without callbacks', async () => {
    const transfer = await paid('ghana', collection, { amount: '1024.30', currency: 'GHS', phone: '024 400 0123' });
    expect(rig.sims.ghana.payments.at(-1)).toMatchObject({ amount: 1_024_300n, phone: '233244000123' });
    expect(lastCreate('ghana').headers).not.toHaveProperty('x-callback-url');
    expect(await rig.story(transfer.id)).toEqual(['succeeded 1024.30']);
  });

  test.each([
    ['cameroon', payout, {}, '/disbursement/v1_0/transfer'],
    ['cameroon', cashTransfer, {}, '/remittance/v2_0/cashtransfer'],
    ['remitting', payout, {}, '/remittance/v1_0/transfer'],
    ['ghana', cashTransfer, { currency: 'GHS', phone: '+233244000123' }, '/disbursement/v1_0/transfer'],
  ])('a payout at %s takes the route that its products allow (%#)', async (account, flow, fields, route) => {
    await paid(account, flow, fields);
    const { url, json } = lastCreate(account);
    expect([url, 'payerSurName' in json]).toEqual([route, route.endsWith('cashtransfer')]);
  });

  test.each([
    ['passport', 'PASS'],
    ['idcd', 'IDCD'],
    ['residence permit', 'OTHR'],
  ])('a cash transfer names its sender, whose %s is %s', async (id_type, code) => {
    const extra = { id_type, amount: '32.50', currency: 'GBP', phone: '+44 7700 900123' };
    await player.paid(cashTransfer, { sender: { ...cashTransfer.request.sender, ...extra } });
    expect(lastCreate('cameroon').json).toMatchObject({
      orginatingCountry: 'GB',
      originalAmount: '32.50',
      originalCurrency: 'GBP',
      payerFirstName: 'Ada',
      payerMsisdn: '447700900123',
      payerIdentificationType: code,
      payerIdentificationNumber: 'X0000001',
    });
  });

  test('an account offers what its products can do, and needs at least one', async () => {
    const { data } = (await rig.get('/v1/providers')).body;
    expect(Object.fromEntries(data.map(({ id, operations }) => [id, Object.keys(operations)]))).toMatchObject({
      ghana: ['collection', 'payout', 'refund'],
      remitting: ['payout'],
    });
    const { error } = mtnMomo.settings.safeParse({ target_environment: 'sandbox', currency: 'EUR' });
    expect(error.issues).toMatchObject([{ message: expect.stringMatching(/at least one/) }]);
  });

  test.each([
    ['collection', 400, '', 'invalid_request'],
    ['collection', 500, { code: 'PAYER_NOT_FOUND' }, 'invalid_account'],
    ['collection', 500, { code: 'INVALID_CALLBACK_URL_HOST' }, 'configuration_error'],
    ['payout', 403, {}, 'configuration_error'],
    ['payout', 500, { code: 'PAYEE_NOT_ALLOWED_TO_RECEIVE' }, 'account_blocked'],
  ])('a %s answered %i %j fails with %s', async (type, status, body, code) => {
    protocol.can(CREATE, status, body);
    const { id } = await player.begin(flows[type]);
    await rig.until(id, { status: 'failed', failure: { code, certainty: 'confirmed' } });
    expect(await rig.story(id)).toEqual(['failed']);
  });

  test.each([
    [500, { code: 'INTERNAL_PROCESSING_ERROR' }],
    [503, { code: 'SERVICE_UNAVAILABLE' }],
    [404, { code: 'RESOURCE_NOT_FOUND' }],
    [409, { code: 'INTERNAL_PROCESSING_ERROR' }],
    [403, '<html>Blocked</html>'],
  ])('a payout answered %i %j is resent under the same id', async (status, body) => {
    const restore = protocol.can(CREATE, status, body);
    const transfer = await player.begin(payout);
    const refusedId = lastCreate('cameroon').headers['x-reference-id'];
    restore();
    await player.expectPaidOnce(transfer);
    expect(player.payments(transfer).map(({ key }) => key)).toEqual([refusedId]);
  });

  test('a refusal of a resend does not fail a payout that the first send made', async () => {
    const refusals = [];
    let restoreQueries;
    player.sim.spoilReply = (ctx) => {
      if (!ctx.state.payment) return undefined;
      player.sim.spoilReply = () => undefined;
      protocol.can(CREATE, 500, (resent) => refusals.push(resent) && { code: 'NOT_ENOUGH_FUNDS' });
      // A query that found the payout would make the resend needless.
      restoreQueries = protocol.can(/^GET .*transfer/, 503, {});
      return 'lost';
    };
    const transfer = await player.begin(payout, STUCK);
    await eventually(() => expect(refusals).not.toEqual([]));
    await rig.queried(transfer.id);
    restoreQueries();
    player.sim.pay(paymentOf(transfer));
    await player.expectPaidOnce(transfer);
  });
});

describe('outcomes', () => {
  test.each([
    ['collection', 'NOT_ENOUGH_FUNDS', 'failed', 'insufficient_funds', 'confirmed'],
    ['collection', 'APPROVAL_REJECTED', 'failed', 'declined_by_customer', 'confirmed'],
    ['collection', 'COULD_NOT_PERFORM_TRANSACTION', 'expired', 'customer_timeout', 'confirmed'],
    ['collection', { code: 'PAYER_NOT_FOUND', message: 'No payer' }, 'failed', 'invalid_account', 'confirmed'],
    ['collection', 'PAYEE_NOT_FOUND', 'failed', 'configuration_error', 'confirmed'],
    ['collection', 'INTERNAL_PROCESSING_ERROR', 'failed', 'provider_error', 'confirmed'],
    ['payout', 'PAYEE_NOT_FOUND', 'failed', 'invalid_account', 'confirmed'],
    ['payout', 'PAYER_LIMIT_REACHED', 'failed', 'limit_exceeded', 'confirmed'],
    ['payout', 'COULD_NOT_PERFORM_TRANSACTION', 'failed', 'provider_error', 'unconfirmed'],
    ['payout', 'TRANSACTION_NOT_FOUND', 'failed', 'provider_error', 'unconfirmed'],
    ['payout', 'PAYEE_LIMIT_REACHED', 'failed', 'limit_exceeded', 'confirmed'],
    ['payout', 'VALIDATION_ERROR', 'failed', 'invalid_request', 'confirmed'],
    ['payout', 'EXPIRED', 'expired', 'provider_error', 'confirmed'],
    ['payout', 'INTERNAL_PROCESSING_ERROR', 'failed', 'provider_error', 'unconfirmed'],
    ['payout', undefined, 'failed', 'provider_error', 'unconfirmed'],
  ])('a %s that failed for %j is %s with %s, %s', async (type, reason, status, code, certainty) => {
    const transfer = await player.begin(flows[type], STUCK);
    answerQueries(transfer, 200, { status: 'FAILED', reason });
    await rig.until(transfer.id, { status, failure: { code, certainty } });
    expect(await rig.story(transfer.id)).toEqual([status]);
  });

  test.each([
    [200, { status: 'CREATED' }],
    [200, {}],
    [404, { code: 'RESOURCE_NOT_FOUND' }],
    [500, { status: 'FAILED', code: 'PAYEE_NOT_FOUND' }],
  ])('a status query answered %i %j leaves a payout open', async (status, body) => {
    const transfer = await player.begin(payout, { outcome: 'hang' });
    const restore = answerQueries(transfer, status, body);
    await rig.queried(transfer.id, 2);
    expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'pending', failure: null });
    restore();
    player.sim.pay(paymentOf(transfer));
    await player.expectPaidOnce(transfer);
  });

  test('bare numbers in a status keep every digit', async () => {
    const transfer = await player.begin(payout, STUCK);
    const body = `{"status":"SUCCESSFUL","amount":${transfer.amount}.0,"financialTransactionId":9007199254740995}`;
    answerQueries(transfer, 200, body);
    await rig.until(transfer.id, { amount_settled: transfer.amount, provider_reference: '9007199254740995' });
  });

  test.each(['PUT', 'POST'])('a sparse callback by %s is stored and matched', async (method) => {
    const transfer = await player.begin(payout, STUCK);
    const { key, callbackUrl } = paymentOf(transfer);
    const body = { externalId: key, amount: transfer.amount, currency: 'XAF', status: 'SUCCESSFUL' };
    expect((await rig.http(method, callbackUrl, { body })).status).toBe(200);
    const stored = await rig.sql('select outcome from callbacks where transfer_id = $1', [transfer.id]);
    expect(stored).toEqual([{ outcome: 'cue' }]);
    player.sim.pay(paymentOf(transfer));
    await player.expectPaidOnce(transfer);
  });
});

describe('look-ups', () => {
  const recipient = async (phone) => (await rig.get(`/v1/providers/cameroon/recipient?phone=${phone}`)).body;

  test('the balance is that of the wallet that pays out', async () => {
    rig.sims.cameroon.setBalance('XAF', 5_000_000_000n);
    const before = sentTo(player.sim, /balance/).length;
    const { balances } = (await rig.get('/v1/providers/cameroon/balance')).body;
    expect(balances).toEqual([{ amount: '5000000', currency: 'XAF' }]);
    expect(sentTo(player.sim, /balance/).slice(before)).toMatchObject([{ url: '/disbursement/v1_0/account/balance' }]);
  });

  test('the recipient check gives the name, and survives without it', async () => {
    expect(await recipient('670000123')).toMatchObject({ active: true, name: 'Simulated Holder' });
    expect(await recipient('670009901')).toMatchObject({ active: false, name: null });
    protocol.can(/basicuserinfo/, 403, {});
    expect(await recipient('670000123')).toMatchObject({ active: true, name: null });
    protocol.can(/basicuserinfo/, 503, {});
    expect(await recipient('670000123')).toMatchObject({ code: 'provider_unavailable' });
    protocol.can(/active/, 500, {});
    expect(await recipient('670000123')).toMatchObject({ code: 'provider_unavailable' });
  });

  test('the credentials check tries every product', async () => {
    const check = (id) => rig.gateway.account(id).open().provider.checkCredentials();
    await expect(check('cameroon')).resolves.toBeUndefined();
    await expect(check('mistyped')).rejects.toThrow(/401/);
  });
});

test.each([
  ['mtnrwanda', 'live', 'https://proxy.momoapi.mtn.co.rw'],
  ['mtnrwanda', 'test', 'https://sandbox.momodeveloper.mtn.co.rw'],
  ['mtnuganda', 'live', 'https://proxy.momoapi.mtn.com'],
])('%s in %s mode is at %s', (target_environment, mode, url) => {
  expect(mtnMomo.baseUrl(mode, { target_environment })).toBe(url);
});

describe('a reason that blames our float or the payee', () => {
  const EITHER = 'LOW_BALANCE_OR_PAYEE_LIMIT_REACHED_OR_NOT_ALLOWED';
  const has = (availableBalance) => [200, { availableBalance, currency: 'XAF' }];

  test.each([
    [EITHER, has('90000'), 'declined_by_provider'],
    [EITHER, has('499'), 'provider_float_low'],
    [EITHER, has('505'), 'provider_float_low'],
    [EITHER, has('-3'), 'provider_float_low'],
    [EITHER, [500, {}], 'declined_by_provider'],
    ['NOT_ENOUGH_FUNDS', has('90000'), 'declined_by_provider'],
    ['NOT_ENOUGH_FUNDS', [500, {}], 'provider_float_low'],
  ])('%s for a payout of 500, with the balance %j, is %s', async (reason, balance, code) => {
    const { send, query } = operationOf(adapter, 'payout');
    const failure = { code, providerCode: reason, certainty: 'confirmed' };
    expect(await send([500, { code: reason }], balance)).toMatchObject({ refused: failure });
    expect(await query([200, { status: 'FAILED', reason }], balance)).toMatchObject({ observations: [{ failure }] });
  });

  test('fails only that payout while the float is ample, and holds the rest once it is not', async () => {
    const congo = new Player(rig, 'congo');
    const declined = await congo.begin(payout, { outcome: 'decline' });
    await rig.until(declined.id, {
      status: 'failed',
      failure: { code: 'declined_by_provider', provider_code: EITHER },
    });
    await congo.expectPaidOnce(await congo.begin(payout));
    const floatCases = () => rig.sql(`select from cases where kind = 'float_low'`);
    expect(await floatCases()).toEqual([]);
    congo.sim.floatLow = true;
    await rig.until((await congo.begin(payout)).id, { status: 'failed', failure: { code: 'provider_float_low' } });
    await eventually(async () => expect(await floatCases()).toHaveLength(1));
  });
});

// Last, because it holds the account's payouts back.
test('a payout from an empty wallet fails for low float', async () => {
  player.sim.floatLow = true;
  const transfer = await player.begin(payout);
  await rig.until(transfer.id, { status: 'failed', failure: { code: 'provider_float_low', certainty: 'confirmed' } });
  expect([await rig.story(transfer.id), player.movedFor(transfer)]).toEqual([['failed'], 0n]);
});
