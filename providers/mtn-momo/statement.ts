import type { Layout } from '../../src/adapter/statement.js';

export const mtnMomoStatements: Layout[] = [
  {
    name: 'MTN MoMo transaction history',
    needs: ['status', 'type'],
    marks: ['From / Fee', 'To / Fee', 'Provider category'],
    columns: {
      id: ['Id'],
      references: ['External id', 'External Transaction Id'],
      time: ['Date'],
      amount: ['Amount'],
      currency: ['Currency'],
      sender_fee: ['From / Fee', 'Fee'],
      recipient_fee: ['To / Fee', 'Fee'],
      balance: ['Balance'],
      status: ['Status'],
      type: ['Type'],
    },
    types: { fee: ['fee', '* fee'], reversal: ['*reversal*'], refund: ['*refund*'], withdrawal: ['withdrawal'] },
    signed: true,
  },
];
