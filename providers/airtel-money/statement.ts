import type { Layout } from '../../src/adapter/statement.js';

/** The user report and the customer report share their columns. Some of the names here are only the likely ones. */
export const airtelMoneyStatements: Layout[] = [
  {
    name: 'Airtel Money transaction report',
    marks: ['Sender Msisdn', 'Receiver Msisdn'],
    unquoted: 'Reference No.',
    columns: {
      id: ['Transaction ID'],
      references: ['external_transaction_id', 'External Reference', 'Reference No.', 'Reference Number', 'Reference'],
      time: ['Transaction Date & Time', 'Transaction Date and Time', 'Transaction Date', 'Date'],
      amount: ['Transaction Amount', 'Amount'],
      currency: ['Currency'],
      status: ['Transaction Status', 'Status'],
      type: ['Service Type', 'Transaction Type'],
    },
    statuses: {
      paid: ['TS', 'transaction success*'],
      unpaid: ['TF', 'TE', 'transaction fail*'],
      pending: ['TIP', 'TA', 'transaction in progress', 'transaction ambiguous'],
    },
    // A payment received (MR) has its charge (SCP) under the same id. MP is a sweep to the bank.
    types: {
      fee: ['SCP', 'service charge'],
      reversal: ['*reversal*'],
      refund: ['*refund*'],
      withdrawal: ['MP'],
      collection: ['MR'],
    },
  },
];
