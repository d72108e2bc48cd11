/** The examples in the API reference. The requests name no account, so they run in the sandbox as they are. */
import type { TransferView } from '../../domain/transfer/view.js';

export const PAYOUT_REQUEST = {
  type: 'payout',
  amount: '1500.00',
  currency: 'KES',
  phone: '+254700000001',
  reference: 'remit-2041',
  description: 'School fees',
  metadata: { order: '2041' },
} as const;

export const PAYOUT: TransferView = {
  id: 'tr_5f1c0e7a9b3d42c68e0a1b7d',
  type: 'payout',
  status: 'succeeded',
  provider: 'wallets-ke',
  mode: 'test',
  amount: '1500.00',
  currency: 'KES',
  amount_settled: '1500.00',
  amount_refunded: '0.00',
  amount_reversed: '0.00',
  fee: null,
  phone: '+254730000001',
  name: null,
  country: 'KE',
  network: 'airtel',
  bank: null,
  merchant: null,
  name_match: null,
  paid_to: 'WANJIKU KAMAU',
  reference: 'remit-2041',
  description: 'School fees',
  provider_reference: '7741-0932',
  receipt: 'S4C81F07A2',
  next_action: null,
  waiting_reason: null,
  failure: null,
  needs_review: false,
  parent_id: null,
  funded_by: null,
  batch_id: null,
  metadata: { order: '2041' },
  created_at: '2027-01-15T10:41:05.120Z',
  updated_at: '2027-01-15T10:41:07.480Z',
  expires_at: '2027-01-16T10:41:05.120Z',
  settled_at: '2027-01-15T10:41:07.480Z',
};

export const EVENT = {
  id: 'evt_9d2b6c1e04f7483aa5c3e1d07b8f6a24',
  type: 'transfer.succeeded',
  timestamp: PAYOUT.updated_at,
  sequence: 1,
  delta: '1500.00',
  data: PAYOUT,
};

export const ACCOUNT = {
  id: 'wallets-ke',
  adapter: 'declarative',
  mode: 'test',
  enabled: true,
  paused: false,
  country: 'KE',
  operations: {
    payout: {
      required_fields: ['reference', 'phone'],
      optional_fields: [],
      currencies: ['KES'],
      provider_fields: [],
      availability: [{ currency: 'KES', going_out: true, reason: null }],
    },
  },
  balance: false,
  recipient_check: false,
};

export const PROBLEM = {
  type: 'urn:momogate:problem:invalid_request',
  title: 'A field is missing or wrong',
  status: 422,
  code: 'invalid_request',
  detail: 'amount: must be more than zero.',
  errors: [{ field: 'amount', message: 'must be more than zero.' }],
  request_id: '0b6f3c52-7d1e-4a89-9c44-2e5f8a7b1d03',
};
