import type { Layout } from '../../src/adapter/statement.js';

export const checkoutComStatements: Layout[] = [
  {
    name: 'Checkout.com financial actions report',
    needs: ['type'],
    columns: {
      id: ['Action ID'],
      references: ['Payment ID', 'Reference'],
      time: ['Processed On', 'Requested On'],
      amount: ['Processing Currency Amount'],
      currency: ['Processing Currency', 'Holding Currency'],
      settled_amount: ['Holding Currency Amount'],
      settled_currency: ['Holding Currency'],
      // An action spans several rows, of which one is the money itself.
      type: ['Breakdown Type'],
    },
    types: {
      fee: ['*fee*', '*tax*'],
      reversal: ['chargeback*'],
      refund: ['refund', 'partial refund'],
      withdrawal: ['payout*'],
      top_up: ['top*up'],
      other: ['*reserve*', 'authori*', 'void'],
      collection: ['capture', 'partial capture'],
    },
    signed: true,
  },
];
