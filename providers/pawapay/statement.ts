import type { Layout } from '../../src/adapter/statement.js';

export const pawapayStatements: Layout[] = [
  {
    name: 'pawaPay wallet statement',
    columns: {
      id: ['Transaction ID'],
      time: ['Creation Date'],
      amount: ['Amount'],
      currency: ['Currency'],
      status: ['Status'],
      type: ['Type'],
    },
    types: {
      fee: ['*fee*'],
      refund: ['refund'],
      withdrawal: ['*settlement*'],
      top_up: ['top*up'],
      collection: ['deposit'],
      payout: ['payout', 'remittance'],
    },
    time_zone: 'UTC',
    one_currency: true,
  },
];
