import { gzipSync } from 'node:zlib';
import { csv, MPESA_HEADER, mpesaRow } from './files.js';

const local = (date, hours) => new Date(+date + hours * 3_600_000).toISOString().slice(0, 19).replace('T', ' ');
const isIn = ({ kind }) => kind === 'collection';
const signed = (payment) => `${isIn(payment) ? '' : '-'}${payment.figure}`;

/**
 * Each provider's export, written from the simulator's own record of a payment. `figure` is its amount in whole units.
 * `lists` is what the export has besides collections.
 */
export const EXPORTS = {
  'M-Pesa': {
    adapter: 'mpesa',
    lists: ['payout', 'refund'],
    top: [['Account Holder:', 'Example Ltd'], [], MPESA_HEADER],
    rows: (payment) => {
      const { receipt, figure, parent, createdAt } = payment;
      const row = { receipt, time: local(createdAt, 3), linked: parent?.receipt, reason: parent && 'Reversal' };
      const fee = { ...row, reason: '', out: '-15.00', details: 'Business Payment Charge' };
      return [{ ...row, [isIn(payment) ? 'paidIn' : 'out']: `${figure}.00` }, fee].map(mpesaRow);
    },
  },
  'MTN MoMo': {
    adapter: 'mtn-momo',
    file: { statement: { time_zone: 'Africa/Douala' } },
    lists: ['payout', 'refund'],
    top: [
      [
        'Id',
        'External Transaction Id',
        'Date',
        'Status',
        'Type',
        'From',
        'From Name',
        'To',
        'To Name',
        'Amount',
        'Fee',
        'Balance',
      ],
    ],
    rows: (p) => [
      [
        `${p.serial}`,
        p.key,
        local(p.createdAt, 1),
        'Successful',
        'Transfer',
        'FRI:1/MSISDN',
        'A',
        'FRI:2/MM',
        'B',
        signed(p),
        '20',
        '',
      ],
    ],
  },
  'Airtel Money': {
    adapter: 'airtel-money',
    lists: ['payout'],
    encode: (rows) => `\ufeff${csv(rows, ';')}`,
    top: [
      ['User Transaction Report'],
      ['Selection Criteria'],
      ['From Date', 'today'],
      [],
      [
        'S. No',
        'Transaction ID',
        'Sender MSISDN',
        'Transaction Date & Time',
        'Transaction Amount',
        'Transaction Status',
      ],
    ],
    rows: (p) => [
      [`${p.serial}`, p.shown, '750000123', local(p.createdAt, 3), `${p.figure},00`, 'Transaction Success'],
    ],
  },
  'Stripe payments': {
    adapter: 'stripe',
    lists: [],
    top: [
      [
        'id',
        'Created date (UTC)',
        'Amount',
        'Amount Refunded',
        'Currency',
        'Fee',
        'Status',
        'PaymentIntent ID',
        'momogate_ref (metadata)',
      ],
    ],
    rows: (p) => [
      [`ch_declined${p.serial}`, local(p.createdAt, 0), `${p.figure},00`, '0,00', 'gbp', '', 'Failed', '', p.key],
      [`ch_${p.serial}`, local(p.createdAt, 0), `${p.figure},00`, '0,00', 'gbp', '0,58', 'Paid', '', p.key],
    ],
  },
  'Stripe itemised': {
    adapter: 'stripe',
    lists: ['refund'],
    top: [
      [
        'balance_transaction_id',
        'created_utc',
        'currency',
        'gross',
        'fee',
        'net',
        'reporting_category',
        'source_id',
        'customer_facing_amount',
        'customer_facing_currency',
        'payment_intent_id',
      ],
    ],
    rows: (p) => [
      [
        `txn_${p.serial}`,
        local(p.createdAt, 0),
        'eur',
        isIn(p) ? '1.17' : '-1.17',
        '0.10',
        '1.07',
        isIn(p) ? 'charge' : 'refund',
        isIn(p) ? `ch_x${p.serial}` : p.id,
        `${signed(p)}.00`,
        'gbp',
        isIn(p) ? p.theirs : '',
      ],
      [`txn_po${p.serial}`, local(p.createdAt, 0), 'eur', '-1.07', '0.00', '-1.07', 'payout', 'po_1'],
    ],
  },
  Paystack: {
    adapter: 'paystack',
    file: { country: 'NG' },
    lists: [],
    top: [
      [
        'Reference',
        'Transaction Date',
        'Customer (email)',
        'Amount Paid',
        'Paystack Fee',
        'Amount Due',
        'Gateway Response',
        'Transaction ID',
        'Currency',
      ],
    ],
    rows: (p) => [
      [p.key, local(p.createdAt, 1), 'a@example.com', p.figure, p.fee, '1', 'Approved', `77${p.serial}`, p.currency],
      [
        `left${p.serial}`,
        local(p.createdAt, 1),
        'a@example.com',
        p.figure,
        '',
        '',
        'The transaction was not completed',
        `88${p.serial}`,
        p.currency,
      ],
    ],
  },
  Flutterwave: {
    adapter: 'flutterwave',
    lists: [],
    top: [
      ['id', 'tx_ref', 'flw_ref', 'charged_amount', 'app_fee', 'settlement_amount', 'currency', 'transaction_date'],
    ],
    // One tx_ref over two rows.
    rows: (p) =>
      [`${BigInt(p.figure) - 1n}.25`, '0.75'].map((part, index) => [
        `9${index}${p.serial}`,
        p.key,
        '',
        part,
        index === 0 ? p.fee : '0',
        '1',
        p.currency,
        local(p.createdAt, 0).slice(0, 10),
      ]),
    rowsEach: 2,
  },
  pawaPay: {
    adapter: 'pawapay',
    lists: ['payout', 'refund'],
    encode: (rows) => gzipSync(csv(rows)),
    top: [['Creation Date', 'MSISDN', 'Transaction ID', 'Amount', 'Currency', 'Country', 'MNO', 'Type']],
    rows: (p) => [
      [
        p.createdAt.toISOString(),
        p.phone,
        p.key,
        p.figure,
        p.currency,
        'ZMB',
        'MTN',
        isIn(p) ? 'DEPOSIT' : p.kind.toUpperCase(),
      ],
    ],
  },
  'Checkout.com': {
    adapter: 'checkout-com',
    lists: ['refund'],
    top: [
      [
        'Action Type',
        'Action ID',
        'Payment ID',
        'Processed On',
        'Breakdown Type',
        'Processing Currency',
        'Processing Currency Amount',
        'Holding Currency',
        'Holding Currency Amount',
      ],
    ],
    rows: (p) => {
      const type = isIn(p) ? 'Capture' : 'Refund';
      const action = [type, `act_x${p.serial}`, p.theirs, p.createdAt.toISOString()];
      return [
        [...action, `${type} Fixed Fee`, p.currency, '-0.08', 'USD', '-0.1'],
        [...action, type, p.currency, signed(p), 'USD', '1'],
      ];
    },
  },
};
