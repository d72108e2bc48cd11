/** What the card and aggregator adapters tell the core beside an outcome: duplicates, payees and unlisted codes. */
import { createHmac } from 'node:crypto';
import { describe, expect, test } from '@jest/globals';
import { money } from '../../src/adapter/index.js';
import { readPhone } from '../../src/domain/phone.js';
import { attemptAt, eventsIn, stubbed } from './stubbed.js';

const FIRST_STEP = {
  stripe: ['collection', 'charge'],
  'checkout-com': ['collection', 'token'],
  paystack: ['payout', 'transfer'],
  flutterwave: ['payout', 'transfer'],
  wave: ['payout', 'send'],
  pawapay: ['payout', 'send'],
};

function send(name, ...replies) {
  const [type, step] = FIRST_STEP[name];
  return stubbed(name, replies).operations[type].steps[step].run(attemptAt(type));
}

function query(name, ...replies) {
  const [type] = FIRST_STEP[name];
  const refs = ['intent', 'payment', 'transfer', 'payout'].map((kind) => ({ kind, value: '7' }));
  return stubbed(name, replies).operations[type].query(attemptAt(type, {}, { refs }));
}

const rejected = (failureCode) => ({ status: 'REJECTED', failureReason: { failureCode } });

/** A payment in the given status, as the provider's query gives it. */
const SHOWN = {
  stripe: (status) => ({ id: '7', status }),
  'checkout-com': (status) => ({ id: '7', status }),
  paystack: (status) => ({
    status: true,
    data: { id: 7, status, currency: 'GHS', recipient: { details: { account_number: '0550000002' } } },
  }),
  flutterwave: (status) => ({
    status: 'success',
    data: { id: 7, reference: 'ours', status, account_number: '233550000002' },
  }),
  wave: (status) => ({ id: '7', status, mobile: '+233550000002' }),
  pawapay: (status) => ({
    status: 'FOUND',
    data: { payoutId: 'ours', status, recipient: { accountDetails: { phoneNumber: '233550000002' } } },
  }),
};

const ERRORS = {
  stripe: (code) => ({ error: { type: 'invalid_request_error', code } }),
  'checkout-com': (code) => ({ error_codes: code ? [code] : [] }),
  paystack: (code) => ({ status: false, message: 'No', code }),
  flutterwave: (code) => ({ status: 'error', message: 'No', code }),
  wave: (code) => ({ code }),
  pawapay: rejected,
};

describe.each(Object.keys(FIRST_STEP))('%s', (name) => {
  const error = (status, code) => ({ status, body: ERRORS[name](code) });

  test('names an unlisted status as it was sent', async () => {
    const { observations } = await query(name, { body: SHOWN[name]('At_Switch') });
    expect(observations).toMatchObject([{ kind: 'unknown', unlisted: 'At_Switch' }]);
  });

  test('names the unlisted code of a refusal', async () => {
    const refusal = await send(name, error(name === 'checkout-com' ? 422 : 400, 'New_Rule'), {
      body: { status: 'NOT_FOUND' },
    });
    expect(refusal).toMatchObject({ refused: { providerCode: 'New_Rule' }, unlisted: 'New_Rule' });
  });

  test.each([send, query])('answers unknown for an error with an unlisted code (%#)', async (call) => {
    const unknown = {
      about: [],
      kind: 'unknown',
      providerStatus: 'New_Rule',
      unlisted: 'New_Rule',
      unlistedIsError: true,
    };
    expect(await call(name, error(503, 'New_Rule'))).toEqual({ observations: [unknown] });
    await expect(call(name, error(503, undefined))).rejects.toThrow('HTTP 503');
  });

  test('still throws for a throttled query', async () => {
    await expect(query(name, error(429, 'New_Rule'))).rejects.toThrow('HTTP 429');
  });
});

test.each([
  ['stripe', { headers: { 'idempotent-replayed': 'true' }, body: SHOWN.stripe('processing') }],
  ['stripe', { status: 400, body: { error: { type: 'idempotency_error' } } }],
  ['stripe', { status: 409, body: ERRORS.stripe('idempotency_key_in_use') }],
  ['checkout-com', { status: 409 }],
  ['paystack', { status: 400, body: ERRORS.paystack('duplicate_transfer_reference') }],
  ['flutterwave', { status: 400, body: { status: 'error', message: 'Payout with this ref already exists' } }],
  ['wave', { status: 409, body: ERRORS.wave('idempotency-mismatch') }],
  ['pawapay', { body: { status: 'DUPLICATE_IGNORED' } }],
])('%s says that it had the key: %j', async (name, reply) => {
  expect(await send(name, reply)).toMatchObject({ duplicate: true });
});

test('a first reply is no duplicate, and a refusal of a payout that pawaPay has is one', async () => {
  expect(await send('stripe', { body: SHOWN.stripe('processing') })).not.toHaveProperty('duplicate');
  const replies = [{ body: rejected('PAWAPAY_WALLET_OUT_OF_FUNDS') }, { body: SHOWN.pawapay('ENQUEUED') }];
  expect(await send('pawapay', ...replies)).toMatchObject({ duplicate: true });
});

test.each([
  ['paystack', 'pending', ({ data }) => ({ event: 'transfer.success', data })],
  ['flutterwave', 'NEW', ({ data }) => ({ event: 'transfer.completed', data })],
  ['pawapay', 'ENQUEUED', ({ data }) => data],
  ['wave', 'processing', undefined],
])('%s names the number that it pays, and not the one that we sent', async (name, status, asEvent) => {
  const body = SHOWN[name](status);
  const news = [...(await query(name, { body })).observations, ...(asEvent ? eventsIn(name, asEvent(body)) : [])];
  const payee = name === 'paystack' ? '0550000002' : '233550000002';
  for (const each of news) expect(each).toMatchObject({ kind: 'pending', payee });
});

test('a failure for an unlisted reason is still a failure', async () => {
  const wave = await query('wave', { body: { ...SHOWN.wave('failed'), payout_error: { error_code: 'new-rule' } } });
  const [pawapay] = eventsIn('pawapay', { ...rejected('new-rule'), payoutId: 'ours', status: 'FAILED' });
  const object = { id: 're_1', status: 'failed', failure_reason: 'new-rule' };
  const [stripe] = eventsIn('stripe', { type: 'refund.failed', data: { object } });
  for (const news of [...wave.observations, pawapay, stripe]) {
    expect(news).toMatchObject({ kind: 'failed', unlisted: 'new-rule' });
  }
});

test("pawaPay names the country's wallet, also for a refund", () => {
  const { operations } = stubbed('pawapay');
  const payment = attemptAt('collection', { amount: money('900', 'XOF'), phone: readPhone('+221770000123') });
  const context = { seed: 'a'.repeat(32), parent: payment };
  const request = { ...payment.request, network: 'orange' };
  for (const type of ['collection', 'payout', 'refund'])
    expect(operations[type].plan(request, context).wallet).toBe('SN');
});

test.each([
  ['flutterwave', { complete_message: 'DISBURSE FAILED: Request timed out' }, 'unconfirmed'],
  ['flutterwave', { complete_message: 'DISBURSE FAILED: Account resolve failed. Try again' }, 'confirmed'],
  ['wave', { payout_error: { error_code: 'internal-server-error' } }, 'unconfirmed'],
  ['wave', { payout_error: { error_code: 'recipient-minor' } }, 'confirmed'],
])('a payout that %s fails with %j is %s', async (name, why, certainty) => {
  const body = SHOWN[name]('failed');
  Object.assign(body.data ?? body, why);
  expect((await query(name, { body })).observations).toMatchObject([{ kind: 'failed', failure: { certainty } }]);
});

test('an error from Flutterwave that comes with our transfer is no refusal', async () => {
  const body = { ...SHOWN.flutterwave('PENDING'), status: 'error', message: 'Transfer creation failed' };
  expect(await send('flutterwave', { status: 400, body })).toMatchObject({ observations: [{ kind: 'pending' }] });
});

test.each([
  ['its-secret', 0, 'content'],
  ['its-secret', 360, 'mistimed'],
  ['a-guess', 360, 'forged'],
])("Wave's signature under %s, %i seconds old, is %s", (secret, age, proof) => {
  const time = Math.floor(Date.now() / 1000) - age;
  const headers = {
    'wave-signature': `t=${time},v1=${createHmac('sha256', secret).update(`${time}{}`).digest('hex')}`,
  };
  const wave = stubbed('wave', [], { webhook_secrets: ['its-secret'] });
  expect(wave.verify({ headers, body: Buffer.from('{}') })).toBe(proof);
});

describe("a query gives a dispute's present state, in full", () => {
  const down = { status: 500 };
  const moneyIn = ({ observations }) =>
    observations
      .slice(1)
      .flatMap(({ kind, amount }) => (kind === 'dispute' ? [] : `${kind} ${amount?.amount ?? ''}`.trim()));

  test.each([
    ['stripe', { status: 'succeeded' }, { payment_intent: '7', status: 'lost' }],
    ['checkout-com', { status: 'Captured' }, { payment_id: '7', status: 'arbitration_lost' }],
  ])('at %s', async (name, payment, dispute) => {
    const paid = { body: { id: '7', amount: 2500, currency: 'GBP', ...payment } };
    const lost = { body: { data: [{ id: 'd1', amount: 2610, currency: 'GBP', ...dispute }] } };
    expect(moneyIn(await query(name, paid, { body: [] }, lost))).toEqual(['reversed 26.1']);
    expect(moneyIn(await query(name, paid, { body: [] }, down))).toEqual(['unknown']);
  });

  const ok = (data) => ({ body: { status: true, data } });
  const refund = (status) => ({ id: status, transaction: 7, dispute: 1, status, amount: 2610, currency: 'GHS' });
  test.each([
    ['its refund failed', ok([refund('failed')]), ['reinstated 26.1', 'reversed 26.1']],
    [
      'its refund failed and was made again',
      ok([refund('processed'), refund('failed')]),
      ['reversed 26.1', 'reversed 26.1'],
    ],
    ['its refunds cannot be listed', down, ['unknown']],
  ])('at paystack, when %s', async (_name, refunds, expected) => {
    const paid = ok({ id: 7, status: 'reversed', amount: 2500, currency: 'GHS' });
    const lost = {
      id: 1,
      transaction: 7,
      status: 'resolved',
      resolution: 'auto-accepted',
      refund_amount: 2610,
      currency: 'GHS',
    };
    const { collection } = stubbed('paystack', [paid, refunds, ok([lost])]).operations;
    expect(moneyIn(await collection.query(attemptAt('collection')))).toEqual(expected);
  });
});
