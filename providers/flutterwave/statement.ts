import type { Layout } from '../../src/adapter/statement.js';

export const flutterwaveStatements: Layout[] = [
  {
    name: 'Flutterwave settlement',
    marks: ['flw_ref'],
    columns: {
      id: ['id'],
      references: ['flw_ref', 'tx_ref'],
      time: ['transaction_date'],
      // charged_amount includes the fee where the customer bears it.
      amount: ['amount', 'charged_amount'],
      currency: ['currency'],
      fee: ['app_fee'],
      status: ['status'],
    },
    covers: ['collection'],
  },
  {
    name: 'Flutterwave transfers',
    marks: ['bank_code', 'complete_message'],
    columns: {
      id: ['id'],
      references: ['reference'],
      time: ['created_at'],
      amount: ['amount'],
      fee: ['fee'],
      currency: ['currency'],
      status: ['status'],
    },
    statuses: { pending: ['new'] },
    covers: ['payout'],
  },
];
