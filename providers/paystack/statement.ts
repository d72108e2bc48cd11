import type { Layout } from '../../src/adapter/statement.js';

export const paystackStatements: Layout[] = [
  {
    name: 'Paystack payout or transactions export',
    marks: ['Paystack Fee', 'Paystack Fees', 'Gateway Response'],
    columns: {
      id: ['Transaction ID', 'Reference'],
      references: ['Reference'],
      time: ['Transaction Date'],
      amount: ['Amount Paid', 'Amount'],
      currency: ['Currency'],
      fee: ['Paystack Fee', 'Paystack Fees'],
      status: ['Status', 'Gateway Response'],
    },
    statuses: {
      paid: ['approved*', '* successful'],
      unpaid: ['abandoned', '*declined*', '*not completed*', 'insufficient funds'],
      pending: ['ongoing', 'queued'],
    },
    covers: ['collection'],
  },
  {
    name: 'Paystack transfers export',
    marks: ['Transfer Code'],
    columns: {
      id: ['Reference'],
      time: ['Transferred At', 'Created At', 'Date'],
      amount: ['Amount'],
      fee: ['Fee Charged', 'Fee'],
      currency: ['Currency'],
      status: ['Status'],
    },
    statuses: { unpaid: ['abandoned', 'blocked', 'rejected'], pending: ['otp', 'received'] },
    covers: ['payout'],
  },
];
