import { describe, expect, test } from '@jest/globals';
import { flutterwave } from '../../providers/flutterwave/adapter.js';
import { flutterwaveProtocol } from '../../providers/flutterwave/simulator.js';
import { paystack } from '../../providers/paystack/adapter.js';
import { paystackProtocol } from '../../providers/paystack/simulator.js';
import { importStatement } from '../../src/statements/import.js';
import { CALL } from '../../src/store/sealed-columns.js';
import { breaksOf } from '../statements/books.js';
import { csv, useFiles } from '../statements/files.js';
import { useRig } from '../support/rig.js';
import { eventually } from '../support/waiting.js';
import { sentTo, withCannedReplies } from './canned-replies.js';
import { usePayments } from './payments.js';

const protocols = {
  paystack: withCannedReplies(paystackProtocol()),
  flutterwave: withCannedReplies(flutterwaveProtocol()),
};
const added = [{ country: 'TZ', code: '003', name: 'Example Bank', currency: 'TZS', provider_code: '4401' }];
const rig = useRig({
  accounts: {
    paystack: { protocol: protocols.paystack },
    flutterwave: { protocol: protocols.flutterwave, settings: { banks: added } },
  },
  gateway: { routes: [{ type: 'payout', currency: 'NGN', provider: 'paystack', fallbacks: ['flutterwave'] }] },
});
const { begin } = usePayments(rig);
const write = useFiles();

const CURRENCIES = { NG: 'NGN', GH: 'GHS', KE: 'KES', ZA: 'ZAR', TZ: 'TZS' };
const to = (provider, country, code, more = {}, account_number = '0123456789') => ({
  provider,
  type: 'payout',
  amount: '7000',
  currency: CURRENCIES[country],
  country,
  bank: { code, account_number },
  name: 'Amaka Okafor',
  ...more,
});
const unchecked = { verify_name: false };
const sender = {
  first_name: 'Ada',
  last_name: 'Example',
  country: 'GB',
  phone: '+447700900123',
  address: '1 Mill Lane',
};
const recipient = { first_name: 'Amaka', last_name: 'Okafor', phone: '+27820000123', address: '2 Long Street' };
const branch = { provider_fields: { branch_code: 'B17' } };

const lastSent = (provider, path) => sentTo(rig.sims[provider], new RegExp(`^POST ${path}$`)).at(-1).json;

describe('each country', () => {
  test.each([
    ['NG', '058', {}, '058', 'nuban', 'AMAKA OKAFOR', '25.00'],
    ['NG', '100004', {}, '999992', 'nuban', 'AMAKA OKAFOR', '25.00'],
    ['GH', '040100', {}, '040100', 'ghipss', 'AMAKA OKAFOR', '1.00'],
    ['KE', '68', unchecked, '68', 'kepss', null, '1.00'],
    ['ZA', '051001', unchecked, '051001', 'basa', null, '1.00'],
  ])('Paystack pays %s %s', async (country, code, more, bank, type, paid_to, fee) => {
    const { id, payment } = await begin(to('paystack', country, code, more));
    await rig.until(id, { status: 'succeeded', paid_to, fee: { amount: fee }, needs_review: false });
    expect(payment).toMatchObject({ state: 'succeeded', account: '0123456789', amount: 7_000_000n, data: { bank } });
    expect(lastSent('paystack', '/transferrecipient').type).toBe(type);
  });

  test.each([
    ['NG', '100004', {}, '100004', {}, 'AMAKA OKAFOR'],
    ['GH', '040100', branch, 'GH040100', { destination_branch_code: 'B17' }, null],
    ['KE', '68', { ...unchecked, sender }, '68', { meta: [{ sender: 'Ada Example' }] }, null],
    [
      'ZA',
      '250655',
      { ...unchecked, recipient, email: 'a@example.com' },
      'FNB',
      { meta: [{ last_name: 'Okafor' }] },
      null,
    ],
    ['TZ', '003', { ...unchecked, ...branch, sender }, '4401', { meta: [{ sender_address: '1 Mill Lane' }] }, null],
  ])('Flutterwave pays %s %s', async (country, code, more, bank, fields, paid_to) => {
    const { id, payment } = await begin(to('flutterwave', country, code, more));
    await rig.until(id, { status: 'succeeded', paid_to, needs_review: false });
    expect(payment).toMatchObject({ state: 'succeeded', account: '0123456789', amount: 7_000_000n, data: { bank } });
    expect(lastSent('flutterwave', '/transfers')).toMatchObject(fields);
    expect(JSON.stringify(await rig.timeline(id))).not.toMatch(/not forwarded/i);
  });

  test.each([
    [to('paystack', 'NG', '058', { currency: 'GHS' }), /^currency: .*NGN/],
    [to('paystack', 'NG', '999992'), /^bank\.code: /],
    [to('paystack', 'KE', '68'), /^verify_name: /],
    [to('paystack', 'KE', '68', { name: undefined }), /^name: /],
    [to('flutterwave', 'GH', '040100'), /^provider_fields\.branch_code: /],
    [to('flutterwave', 'ZA', '051001', unchecked), /^bank\.code: .*Standard Bank/],
    [to('flutterwave', 'ZA', '250655', unchecked), /^recipient: /],
    [to('flutterwave', 'TZ', '003', { ...unchecked, ...branch }), /^sender: /],
    [to('flutterwave', 'NG', '058', { bank: undefined, phone: '+2348030000123' }), /^currency: .*bank/],
  ])('refusal %#', async (request, detail) => {
    const { status, body } = await rig.post('/v1/transfers', { ...request, reference: 'refused' });
    expect({ status, detail: body.detail }).toEqual({ status: 422, detail: expect.stringMatching(detail) });
  });
});

describe.each([
  ['paystack', /resolve/, { status: false, message: 'An error occurred' }],
  ['flutterwave', /resolve/, { status: 'error', message: 'An error occurred' }],
])('%s', (provider, lookUp, fault) => {
  const nigeria = (number, more) => to(provider, 'NG', '044', more, number);
  const paymentsTo = (number) => rig.sims[provider].payments.filter(({ account }) => account === number);

  test.each([
    ['0123459920', 'no_match'],
    ['0123459921', 'unavailable'],
  ])('pays nothing to %s', async (number, name_match) => {
    const { id } = await rig.start(nigeria(number));
    await rig.until(id, { status: 'failed', name_match, failure: { code: 'name_mismatch', certainty: 'not_sent' } });
    expect(paymentsTo(number)).toEqual([]);
  });

  test('an unknown account is refused without the check too', async () => {
    const { id } = await rig.start(nigeria('0123459921', unchecked));
    await rig.until(id, { status: 'failed', failure: { code: 'invalid_account' } });
  });

  test("paid_to is the bank's name for the holder, and a return is booked", async () => {
    const { id, payment } = await begin(nigeria('0223459920', unchecked));
    await rig.until(id, { status: 'succeeded', paid_to: 'TUNDE BELLO' });
    rig.sims[provider].takeBack(payment);
    await rig.until(id, 'reversed');
    expect(await rig.story(id)).toEqual(['succeeded 7000.00', 'reversed -7000.00']);
    const callbacks = (await rig.opened(CALL)).join();
    expect(callbacks).not.toMatch(/0223459920|TUNDE/);
  });

  test('the end of the account number chooses a scenario', async () => {
    const { id } = await rig.start(nigeria('0123459901'));
    await rig.until(id, 'failed');
    expect(paymentsTo('0123459901')).toMatchObject([{ state: 'failed' }]);
  });

  test('the same number at another bank is not our payout', async () => {
    const { id, payment } = await begin(nigeria('0323450001'), { outcome: 'hang' });
    payment.data.bank = '057';
    rig.sims[provider].pay(payment);
    await rig.until(id, { status: 'pending', needs_review: true });
    expect(await rig.openCases(id)).toEqual(['foreign_payment']);
  });

  test.each([fault.message, 'Please enable IP Whitelisting for your account'])(
    '"%s" from the look-up is no answer',
    async (message) => {
      protocols[provider].can(lookUp, 400, { ...fault, message });
      const query = 'country=NG&bank_code=044&account_number=0123450001';
      expect((await rig.get(`/v1/providers/${provider}/recipient?${query}`)).body.code).toBe('provider_unavailable');
    },
  );

  test('a statement of transfers ties with a bank payout', async () => {
    const { id, payment } = await begin(nigeria('0423450001', { amount: '8100' }));
    await rig.until(id, 'succeeded');
    const time = payment.createdAt.toISOString();
    const rows = {
      paystack: (amount) => [
        ['Transfer Code', 'Reference', 'Amount', 'Currency', 'Status', 'Created At'],
        ['TRF_1', payment.key, amount, 'NGN', 'success', time],
      ],
      flutterwave: (amount) => [
        ['id', 'reference', 'account_number', 'bank_code', 'amount', 'currency', 'status', 'created_at'],
        [payment.id, payment.key, payment.account, '044', amount, 'NGN', 'SUCCESSFUL', time],
      ],
    }[provider];
    const run = (amount) => importStatement(rig.gateway, { account: provider, file: write(csv(rows(amount))) });
    expect((await run('8100')).matched).toBe(1);
    expect(await breaksOf(rig, await run('8200'))).toContain(`other_amount ${id}`);
  });
});

test('a stored Paystack callback that is read again names no redacted payee', () => {
  const settings = paystack.settings.parse(protocols.paystack.settings);
  const details = { account_number: '[redacted]', account_name: '[redacted]', bank_code: '999992' };
  const data = { status: 'success', reference: 'a', amount: 100, currency: 'NGN', recipient: { details } };
  const body = Buffer.from(JSON.stringify({ event: 'transfer.success', data }));
  expect(paystack.open(settings, {}).read({ body }).observations).toMatchObject([
    { kind: 'succeeded', payee: undefined, paidTo: undefined, payeeBank: '100004' },
  ]);
});

test("a fallback pays the same bank under the next provider's code", async () => {
  rig.sims.paystack.floatLow = true;
  const { id } = await rig.start(to(undefined, 'NG', '090267', {}, '0523450001'));
  await rig.until(id, { status: 'succeeded', provider: 'flutterwave', bank: { code: '090267' } });
  await eventually(() => expect(lastSent('paystack', '/transferrecipient').bank_code).toBe('50211'));
  const paid = Object.values(rig.sims).flatMap(({ payments }) =>
    payments.filter((one) => one.account === '0523450001'),
  );
  expect(paid).toMatchObject([{ state: 'succeeded', data: { bank: '090267' } }]);
});

test.each([
  [{ code: '058', name: 'Access Bank', provider_code: '058' }, /058 is Guaranty Trust Bank/],
  [{ code: '058', provider_code: '044' }, /already the provider's code for Access Bank/],
  [{ code: '777', provider_code: '777' }, /Give its name/],
])('an added bank cannot take the code of another: %j', (row, message) => {
  const banks = [{ country: 'NG', currency: 'NGN', ...row }];
  const { error } = flutterwave.settings.safeParse({ ...protocols.flutterwave.settings, banks });
  expect(error.issues).toMatchObject([{ path: ['banks', 0], message: expect.stringMatching(message) }]);
});
