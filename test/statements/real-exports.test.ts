import { describe, expect, test } from '@jest/globals';
import { importStatement } from '../../src/statements/import.js';
import { useRig } from '../support/rig.js';
import { book, breaksOf } from './books.js';
import { mpesaFile, useFiles } from './files.js';

const rig = useRig({
  accounts: {
    airtel: { adapter: 'airtel-money', settings: { country: 'UG', currency: 'UGX' } },
    mtn: { adapter: 'mtn-momo', settings: { currency: 'UGX' } },
    mpesa: {},
    stripe: {},
  },
});
const write = useFiles();

const run = (account, content, options) => importStatement(rig.gateway, { account, file: write(content), ...options });
const paid = (account, currency, amount, day, refs, fields) =>
  book(rig, { account, currency, amount, at: `${day}T10:00:00Z`, refs, ...fields });

const MTN = 'Id,External id,Date,Status,Type,From,From / Fee,Currency,Amount,Currency,Balance,Currency';

describe('exports as providers write them', () => {
  test("Airtel's user report has a payment, its charge and a sweep to the bank", async () => {
    await paid('airtel', 'UGX', 10_000, '2026-04-04', { key: 'key1' });
    const content = `User Transaction Report
Transaction ID,Transaction Date,Transaction Type,Transaction Amount,Status,external_transaction_id
140000000001,04-APR-26,MR,10000,Transaction Success,key1
140000000001,04-APR-26,SCP,100,Transaction Success,key1
140000000002,04-APR-26,MP,9000,Transaction Success,
140000000003,04-APR-26,MP,9000,Transaction Failed,`;
    expect(await run('airtel', content)).toMatchObject({
      ties: true,
      matched: 1,
      ignored: { fees: 1, withdrawals: 1, unpaid: 1, not_transfers: 0 },
    });
  });

  test.each([
    ['as exported', '2026-04-14', (line) => line],
    ['once a spreadsheet has padded its rows', '2026-04-16', (line) => line + ','.repeat(8 - line.split(',').length)],
  ])("Airtel's customer report has commas in a reference that is not quoted, %s", async (_, day, saved) => {
    for (const n of [1, 2, 3, 4]) await paid('airtel', 'UGX', n * 1000, day, { key: `${day}-${n}` });
    const lines = [
      'Transaction ID,Transaction Date and Time,Reference No.,Transaction Amount,Transaction Status,external_transaction_id',
      `A1,${day} 13:00:00,rent,1000,Transaction Success,${day}-1`,
      `A2,${day} 13:00:00,rent, March,2000,Transaction Success,${day}-2`,
      `A3,${day} 13:00:00,flat 4,500, March,3000,Transaction Success,${day}-3`,
      `${day}-4,${day} 13:00:00,rent, 12,4000,Transaction Success,`,
    ];
    expect(await run('airtel', lines.map(saved).join('\n'))).toMatchObject({ ties: true, rows: 4, matched: 4 });
  });

  test("MTN's amount takes the currency beside it, and a withdrawal is no payout", async () => {
    await paid('mtn', 'UGX', 5000, '2026-04-04', { key: 'key2' });
    const content = `${MTN}
901,key2,2026-04-04 13:00:00,Successful,Debit,FRI:1/MSISDN,0.02,USD,5000,UGX,95000,UGX
902,,2026-04-04 14:00:00,Successful,Withdrawal,FRI:2/MM,,,-90000,UGX,5000,UGX`;
    expect(await run('mtn', content)).toMatchObject({ ties: true, matched: 1, ignored: { withdrawals: 1 } });
  });

  test("M-Pesa's statement in KSHs is read day first", async () => {
    await paid('mpesa', 'KES', 125_000, '2026-03-04', {}, { receipt: 'UC41' });
    const content = `Receipt No,Completion Time,Details,Transaction Status,Paid In (KSHs),Withdrawn (KSHs),Balance (KSHs)
UC41,04/03/2026 16:15:18,Pay Bill Online,Completed,"1,250.00",,"1,250.00"
UC42,04/03/2026 16:20:00,Organization Deposit of Funds,Completed,500.00,,"1,750.00"
UC43,04/03/2026 16:30:00,Organization Withdrawal of Funds,Completed,,-750.00,"1,000.00"`;
    expect(await run('mpesa', content)).toMatchObject({
      ties: true,
      matched: 1,
      period: { from: '2026-03-04T13:15:18.000Z' },
      ignored: { top_ups: 1, withdrawals: 1 },
    });
  });

  test("Stripe's balance history has no status", async () => {
    const parentId = await paid('stripe', 'GBP', 5000, '2026-04-04', { charge: 'ch_1' });
    await paid('stripe', 'GBP', 2000, '2026-04-04', { refund: 're_1' }, { type: 'refund', parentId });
    const content = `id,Type,Source,Amount,Fee,Net,Currency,Created (UTC),Available On (UTC),Customer Email
txn_1,charge,ch_1,50.00,0.95,49.05,gbp,2026-04-04 10:00,2026-04-07 00:00,a@example.com
txn_2,refund,re_1,-20.00,0.00,-20.00,gbp,2026-04-04 10:00,2026-04-07 00:00,
txn_3,stripe_fee,,-0.40,0.00,-0.40,gbp,2026-04-04 11:00,2026-04-07 00:00,
txn_4,payout,po_1,-28.65,0.00,-28.65,gbp,2026-04-04 12:00,2026-04-07 00:00,`;
    expect(await run('stripe', content)).toMatchObject({
      layout: 'Stripe balance history',
      ties: true,
      matched: 2,
      ignored: { fees: 1, withdrawals: 1 },
    });
  });

  test("Stripe's itemised report may call its time `created`", async () => {
    await paid('stripe', 'GBP', 5000, '2026-04-14', { charge: 'ch_2' });
    const content = `balance_transaction_id,created,currency,gross,reporting_category,source_id
txn_5,2026-04-14 10:00:01,gbp,50.00,charge,ch_2`;
    expect(await run('stripe', content)).toMatchObject({ ties: true, matched: 1 });
  });
});

describe('what is refused, with nothing stored', () => {
  const stored = () =>
    rig.sql(`select (select count(*) from statement_imports) imports, (select count(*) from statement_rows) found,
      (select count(*) from cases) cases`);
  async function expectRefusal(message, ...request) {
    const before = await stored();
    await expect(run(...request)).rejects.toThrow(message);
    expect(await stored()).toEqual(before);
  }
  const paystack = (more, currency) =>
    `Reference,Transaction Date,Amount,Currency,Status,Transaction ID,${more}\nr1,2026-05-14 10:00,200,${currency},abandoned,71,3`;

  test.each([
    ['another currency', 'airtel', paystack('Fees', 'NGN'), /another account's.*in NGN, and airtel takes UGX/],
    ['a Paystack export that Airtel could read', 'airtel', paystack('Paystack Fees', 'UGX'), /looks like.*Paystack/],
    ['an MTN export under M-Pesa', 'mpesa', `${MTN}\n`, /looks like another provider's: MTN MoMo/],
    ['an M-Pesa statement under Stripe', 'stripe', mpesaFile([]), /looks like another provider's: M-Pesa/],
    ['a picture', 'mpesa', Buffer.from('89504e470d0a1a0a0000000d', 'hex'), /This is a picture/],
    ['a header with no rows', 'mpesa', mpesaFile([]), /no rows, so nothing was compared/],
  ])('%s', (_, account, content, message) => expectRefusal(message, account, content));

  const row = (day, n, fields) => ({ receipt: `X${n}`, time: `${day} 18:00:00`, paidIn: '10.00', ...fields });
  const strangers = (day, length) => mpesaFile(Array.from({ length }, (_, n) => row(day, n)));
  const NO_MATCH = /No row of the file matches a transfer of mpesa, though 1 was paid on its days/;

  test('a file that matches nothing on a day with paid transfers', async () => {
    const day = '2026-05-14';
    const whole = { from: day, to: day };
    await paid('mpesa', 'KES', 100, day, {}, { receipt: 'OURS' });
    await expectRefusal(/no rows/, 'mpesa', mpesaFile([]), whole);
    await expectRefusal(NO_MATCH, 'mpesa', mpesaFile([row(day, 1, { status: 'Failed' })]));
    await expectRefusal(NO_MATCH, 'mpesa', mpesaFile([row(day, 1, { details: 'Pay Bill Charge' })]));
    await expectRefusal(NO_MATCH, 'mpesa', strangers(day, 1), whole);
    await expectRefusal(NO_MATCH, 'mpesa', strangers(day, 19));
  });

  test('but on a day with none, its payments are missing here', async () => {
    // Otherwise the import's period would start where an earlier test's import ended.
    await rig.sql('update statement_imports set period = null');
    expect(await breaksOf(rig, await run('mpesa', strangers('2026-05-15', 19)))).toHaveLength(19);
  });
});
