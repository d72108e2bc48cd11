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
      status: ['status'],
    },
    covers: ['collection'],
  },
];
