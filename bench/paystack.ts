/**
 * A stand-in for Paystack, for the transfers that the benchmark made by copying. Unlike the simulator it stores no
 * payments, and answers every query with "paid".
 */
import { createHmac } from 'node:crypto';
import { post } from './load.js';

export const SECRET_KEY = 'sk_test_benchmark_of_momogate';
export const CALLBACK_PATH = '/callbacks/paystack';

export const AMOUNT = 15_000;
const FIRST_ID = 4_000_000_000;

/** Paystack's id for a payment follows from the last eight digits of our key. */
export const idOf = (key: string): number => FIRST_ID + Number.parseInt(key.slice(-8), 16);

/** A copy's phone number follows from its key too, because the gateway rejects an answer that names another payee. */
export const phoneOf = (key: string): string =>
  `+23355${`${((idOf(key) - FIRST_ID) * 7919) % 299_993}`.padStart(7, '0')}`;

/** The keys of payouts that really were sent, all to one number. */
const sent = new Set<string>();

const transaction = (key: string) => ({
  id: idOf(key),
  domain: 'test',
  status: 'success',
  reference: key,
  receipt_number: `R${idOf(key)}`,
  amount: AMOUNT,
  requested_amount: AMOUNT,
  currency: 'GHS',
  fees: 293,
  fees_split: null,
  message: null,
  gateway_response: 'Approved',
  channel: 'mobile_money',
  paid_at: '2026-03-02T09:15:41.000Z',
  created_at: '2026-03-02T09:15:22.000Z',
  ip_address: '192.0.2.44',
  metadata: '',
  log: null,
  authorization: {
    authorization_code: `AUTH_${key.slice(0, 8)}`,
    bin: '055XXX',
    last4: 'X001',
    exp_month: '12',
    exp_year: '9999',
    channel: 'mobile_money',
    card_type: '',
    bank: 'MTN',
    country_code: 'GH',
    brand: 'Mtn',
    reusable: false,
    signature: null,
    account_name: null,
  },
  customer: {
    id: 81_450_337,
    first_name: 'Akosua',
    last_name: 'Mensah',
    email: 'akosua.mensah@example.com',
    customer_code: 'CUS_4q7w1zk0c9x2mfa',
    phone: null,
    metadata: null,
    risk_action: 'default',
  },
  plan: {},
  subaccount: {},
  split: {},
});

const payout = (key: string, status: string) => ({
  id: idOf(key),
  domain: 'test',
  status,
  reference: key,
  transfer_code: `TRF_${key.slice(0, 8)}`,
  amount: AMOUNT,
  currency: 'GHS',
  fee_charged: status === 'success' ? 100 : 0,
  source: 'balance',
  reason: 'School fees',
  failures: null,
  createdAt: '2026-03-02T09:15:22.000Z',
  updatedAt: '2026-03-02T09:15:41.000Z',
  recipient: {
    recipient_code: 'RCP_7h2k9d0s1bq5xwe',
    type: 'mobile_money',
    name: 'Akosua Mensah',
    currency: 'GHS',
    active: true,
    details: {
      account_number: sent.has(key) ? '0550000001' : phoneOf(key).replace('+233', '0'),
      account_name: null,
      bank_code: 'MTN',
      bank_name: 'MTN',
    },
  },
});

const signed = (body: string): Buffer =>
  post(CALLBACK_PATH, { 'x-paystack-signature': createHmac('sha512', SECRET_KEY).update(body).digest('hex') }, body);

export const collectionBody = (key: string): string =>
  JSON.stringify({ event: 'charge.success', data: transaction(key) });

export const collectionCallback = (key: string): Buffer => signed(collectionBody(key));

export const payoutCallback = (key: string, status: 'success' | 'failed'): Buffer =>
  signed(JSON.stringify({ event: `transfer.${status}`, data: payout(key, status) }));

function dataFor(url: string, body: string): unknown {
  const [, resource, action, key = ''] = url.split(/[/?]/);
  if (action === 'verify') return resource === 'transfer' ? payout(key, 'success') : transaction(key);
  if (resource === 'balance') return [{ currency: 'GHS', balance: 100_000_000_000 }];
  // Any other GET is for a list, such as of refunds or of banks.
  if (body === '') return [];
  if (resource === 'transferrecipient') return { recipient_code: 'RCP_7h2k9d0s1bq5xwe' };
  const { reference } = JSON.parse(body) as { reference: string };
  if (resource === 'transfer') {
    sent.add(reference);
    return payout(reference, 'pending');
  }
  return { reference, status: 'pay_offline', display_text: 'Approve the payment on your phone' };
}

export const paystackReply = (url: string, body: string): string =>
  JSON.stringify({ status: true, message: 'Done', data: dataFor(url, body) });
