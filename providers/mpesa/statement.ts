import type { Layout } from '../../src/adapter/statement.js';

const organisation: Layout = {
  name: 'M-Pesa organisation statement',
  needs: ['status'],
  columns: {
    receipt: ['Receipt No.', 'Receipt'],
    // A reversal links to its payment, and an STK push has our key as its account number.
    references: ['Linked Transaction ID', 'A/C No.', 'Account No.'],
    time: ['Completion Time', 'Initiation Time', 'Date'],
    paid_in: ['Paid In'],
    paid_out: ['Withdrawn'],
    balance: ['Balance'],
    status: ['Transaction Status', 'Status'],
    type: ['Reason Type', 'Details', 'Transaction Type'],
    phone: ['Other Party Info'],
  },
  types: {
    // Details that quote a customer's name or account number can hold any word.
    payment: ['* - *', '* acc. *'],
    fee: ['*charge', '*charges', '*charge *', '* fee', '* fees', 'fee'],
    reversal: ['*reversal*'],
    withdrawal: ['*withdrawal of funds*'],
    top_up: ['*deposit of funds*'],
    other: ['*settlement*', '*account to * account*'],
  },
  currency: 'KES',
  time_zone: 'Africa/Nairobi',
  fees_share_id: true,
  usual: { date: { separators: ['-'], order: 'dmy' }, thousands: ',' },
};

export const mpesaStatements: Layout[] = [
  organisation,
  {
    ...organisation,
    name: 'M-Pesa statement in KSHs',
    columns: {
      ...organisation.columns,
      paid_in: ['Paid In (KSHs)'],
      paid_out: ['Withdrawn (KSHs)'],
      balance: ['Balance (KSHs)'],
    },
    usual: { date: { separators: ['/', '-'], order: 'dmy' }, thousands: ',' },
  },
];
