import { afterEach, describe, expect, test } from '@jest/globals';
import { pawapayProtocol } from '../../providers/pawapay/simulator.js';
import { CALL } from '../../src/store/sealed-columns.js';
import { useRig } from '../support/rig.js';
import { sentTo } from './canned-replies.js';

const closed = new Set();
const rig = useRig({
  accounts: {
    pawapay: { protocol: pawapayProtocol({ closed }) },
    'no-remittances': { adapter: 'pawapay', settings: { remittances: false } },
    'checkout-com': {},
    'mtn-momo': {},
    mpesa: {},
    'no-b2b': { adapter: 'mpesa', settings: { pays_merchants: false } },
  },
});
afterEach(() => closed.clear());

const sender = {
  first_name: 'Adaeze',
  last_name: 'Example',
  country: 'GB',
  nationality: 'NG',
  address: '1 Mill Lane',
  date_of_birth: '1990-04-23',
  id_type: 'passport',
  id_number: 'X0000001',
  amount: '5.00',
  currency: 'GBP',
  purpose: 'family support',
};
const recipient = { first_name: 'Mutale', last_name: 'Example', phone: '+260960000123' };
const ZAMBIA = { provider: 'pawapay', type: 'payout', amount: '150', currency: 'ZMW', phone: '+260960000123' };

const lastSent = (account, path) => sentTo(rig.sims[account], new RegExp(`^POST .*${path}$`)).at(-1).json;
const lastPayment = (account) => rig.sims[account].payments.at(-1);
const paid = async (request) => rig.until((await rig.start(request)).id, 'succeeded');
const leftOut = async ({ id }) => (await rig.timeline(id)).some(({ summary }) => /not forwarded/i.test(summary));
const refusal = async (request) => (await rig.post('/v1/transfers', { ...request, reference: 'refused' })).body.detail;

describe('pawaPay', () => {
  test('a payout with a sender goes as a remittance', async () => {
    const provider_fields = { fx_rate: '30', sender_city: 'Leeds' };
    const transfer = await paid({ ...ZAMBIA, sender, recipient, provider_fields });
    expect(lastPayment('pawapay')).toMatchObject({ state: 'succeeded', data: { noun: 'remittance' } });
    expect(lastSent('pawapay', '/v2/remittances')).toMatchObject({
      recipient: { recipientDetails: { firstName: 'Mutale' } },
      sender: {
        transactionDetails: { originalCurrency: 'GBP', buyFxRate: '30', purposeOfFunds: 'FAMILY_SUPPORT' },
        senderDetails: { address: { city: 'Leeds' }, identification: { type: 'PASSPORT', number: 'X0000001' } },
      },
    });
    expect(await leftOut(transfer)).toBe(false);
    await rig.sims.pawapay.courier.idle();
    expect((await rig.opened(CALL)).join()).not.toMatch(/X0000001|Adaeze/);
  });

  test('without the product it is a payout, and the timeline says so', async () => {
    expect(await leftOut(await paid({ ...ZAMBIA, provider: 'no-remittances', sender }))).toBe(true);
    expect(lastPayment('no-remittances').data).toMatchObject({ noun: 'payout', sender: undefined });
  });

  test('a sender needs a name', async () =>
    expect(await refusal({ ...ZAMBIA, sender: { country: 'GB' } })).toMatch(/^sender: .*first_name/));

  test('its prediction finds a number that has moved', async () => {
    expect(await paid({ ...ZAMBIA, phone: '+260960009922' })).toMatchObject({ network: 'airtel' });
    expect(lastPayment('pawapay').data.provider).toBe('AIRTEL_OAPI_ZMB');
  });

  test('closures are told under our codes', async () => {
    for (const entry of ['VODAFONE_GHA PAYOUT', 'VODAFONE_GHA REMITTANCE', 'ZAMTEL_ZMB REFUND']) closed.add(entry);
    const { provider } = rig.setup.accounts.get('pawapay').open(Date.now() + 5000);
    expect(await provider.closures()).toEqual([{ operation: 'payout', country: 'GH', network: 'telecel' }]);
  });
});

describe('Checkout.com', () => {
  const CARD = { provider: 'checkout-com', type: 'collection', amount: '25', currency: 'GBP', payment_token: 'tok_a' };

  test('a payment with both parties is an account funding transaction', async () => {
    expect(await leftOut(await paid({ ...CARD, sender, recipient }))).toBe(false);
    expect(lastSent('checkout-com', '/payments')).toMatchObject({
      processing: { aft: true },
      sender: { type: 'individual', first_name: 'Adaeze', date_of_birth: '1990-04-23', address: { country: 'GB' } },
      recipient: { first_name: 'Mutale', account_number: '260960000123' },
    });
  });

  test('with one party it is an ordinary payment, and the timeline says so', async () => {
    expect(await leftOut(await paid({ ...CARD, payment_token: 'tok_b', sender }))).toBe(true);
    expect(lastSent('checkout-com', '/payments')).not.toHaveProperty('processing');
  });
});

test("MTN's cash transfer forwards the sender", async () => {
  const request = { provider: 'mtn-momo', type: 'payout', amount: '900', currency: 'XAF', phone: '+237670000123' };
  expect(await leftOut(await paid({ ...request, sender }))).toBe(false);
});

describe('M-Pesa', () => {
  const merchant = { kind: 'pay_bill', number: '600100', account: 'PUPIL/204' };
  const BILL = { provider: 'mpesa', type: 'payout', amount: '300000', currency: 'KES', country: 'KE', merchant };

  test.each([
    [merchant, { command: 'BusinessPayBill', account: 'PUPIL/204' }],
    [{ kind: 'till', number: '5500123' }, { command: 'BusinessBuyGoods' }],
  ])('pays %j', async (payee, data) => {
    const transfer = await paid({ ...BILL, merchant: payee });
    const payment = lastPayment('mpesa');
    expect(payment).toMatchObject({ state: 'succeeded', account: payee.number, amount: 300_000_000n, data });
    expect(transfer).toMatchObject({ paid_to: 'SIMULATED SCHOOL', receipt: payment.receipt, needs_review: false });
  });

  test('names the holder of a wallet that it has paid', async () => {
    const transfer = await paid({ ...BILL, amount: '900', merchant: undefined, phone: '+254712000345' });
    expect(transfer.paid_to).toBe('SIMULATED CUSTOMER');
  });

  test.each([
    [{ merchant: { ...merchant, account: '12345678901234' } }, /^merchant\.account: .*13/],
    [{ country: 'TZ' }, /^country: /],
    [{ provider: 'no-b2b' }, /^merchant: /],
  ])('refuses %j', async (change, detail) => expect(await refusal({ ...BILL, ...change })).toMatch(detail));
});
