/** Statements of a few transfers made moments apart, with only the columns that each export is known to have. */
import { beforeAll, describe, expect, test } from '@jest/globals';
import { toMajor } from '../../src/simulator/amounts.js';
import { importStatement } from '../../src/statements/import.js';
import { Player } from '../conformance/player.js';
import { useRig } from '../support/rig.js';
import { flowOf } from '../support/samples.js';
import { csv, useFiles, xlsx } from './files.js';

const write = useFiles();

const wall = (time, hours = 0) => new Date(time + hours * 3_600_000).toISOString().slice(0, 19).replace('T', ' ');
const dayFirst = (text) => text.replace(/^(\d+)-(\d+)-(\d+)/, '$3-$2-$1');
const figure = (whole) => ({ amount: whole });

/** `rows` takes the provider's record of a payment. Only an export that `hasStatus` can list one as failed. */
const LAYOUTS = {
  'M-Pesa': {
    adapter: 'mpesa',
    hasStatus: true,
    hours: 3,
    header:
      'Receipt No.,Completion Time,Initiation Time,Details,Transaction Status,Paid In,Withdrawn,Balance,Balance Confirmed,Reason Type,Other Party Info,Linked Transaction ID,A/C No.',
    rows: ({ receipt, local, paid, amount, inward }) => {
      const [time, status] = [dayFirst(local), paid ? 'Completed' : 'Failed'];
      const rest = ['', 'true', '', '254700***001 - A CUSTOMER', '', ''];
      const row = (details, ...sides) => [receipt, time, time, details, status, ...sides, ...rest];
      if (inward) return [row('Pay Bill Online', figure(amount), '')];
      return [row('Business Payment Charge', '', figure('-15')), row('Business Payment', '', figure(`-${amount}`))];
    },
  },
  'MTN MoMo': {
    adapter: 'mtn-momo',
    hasStatus: true,
    hours: 1,
    header: 'Id,External Transaction Id,Date,Status,Type,From,From Name,To,To Name,Amount,Fee,Balance',
    rows: ({ id, local, paid, amount, inward }) => [
      [id, '', local, paid ? 'Successful' : 'Failed', 'Transfer', 'FRI:1/MSISDN', 'A', 'FRI:2/MM', 'B'].concat(
        figure(inward ? amount : `-${amount}`),
        figure('0'),
        '',
      ),
    ],
  },
  'Airtel Money': {
    adapter: 'airtel-money',
    hasStatus: true,
    hours: 3,
    header: 'Record No,Transaction ID,Payer Mobile Number,Transaction Date,Transaction Amount,Transaction Status',
    rows: ({ shown, local, paid, amount }) => [['1', shown, '750000001', local, figure(amount), paid ? 'TS' : 'TF']],
  },
  'Stripe payments': {
    adapter: 'stripe',
    hasStatus: true,
    header: 'id,PaymentIntent ID,Created date (UTC),Amount,Amount Refunded,Currency,Fee,Status',
    rows: ({ id, local, paid, amount, currency }) => [
      [`ch_x${id}`, id, local, figure(amount), figure('0'), currency.toLowerCase(), '', paid ? 'Paid' : 'Failed'],
    ],
  },
  'Stripe itemised': {
    adapter: 'stripe',
    header: 'balance_transaction_id,created_utc,currency,gross,fee,net,reporting_category,source_id',
    rows: ({ id, charge, local, amount, currency, fee }) => [
      [`txn_${id}`, local, currency.toLowerCase(), figure(amount), figure(fee), '', 'charge', charge],
    ],
  },
  Paystack: {
    adapter: 'paystack',
    hasStatus: true,
    file: { country: 'NG' },
    hours: 1,
    header: 'reference,transaction date,amount paid,Paystack fee,gateway response,transaction id,currency',
    rows: ({ key, id, local, paid, amount, currency, fee }) => [
      [key, local, figure(amount), figure(fee), paid ? 'Successful' : 'Declined', id, currency],
    ],
  },
  Flutterwave: {
    adapter: 'flutterwave',
    header: 'id,tx_ref,flw_ref,charged_amount,app_fee,settlement_amount,currency,transaction_date',
    rows: ({ id, key, local, amount, currency, fee }) => [
      [id, key, '', figure(amount), figure(fee), '', currency, local.slice(0, 10)],
    ],
  },
  pawaPay: {
    adapter: 'pawapay',
    header: 'Creation Date,MSISDN,Transaction ID,Amount,Currency,Country,MNO,Type',
    rows: ({ key, local, amount, currency, inward }) => [
      [local, '260970000001', key, figure(amount), currency, 'ZMB', 'MTN', inward ? 'DEPOSIT' : 'PAYOUT'],
    ],
  },
  'Checkout.com': {
    adapter: 'checkout-com',
    header: 'Action Type,Action ID,Payment ID,Processed On,Breakdown Type,Processing Currency Amount,Holding Currency',
    rows: ({ id, local, amount, currency }) => [
      ['Capture', `act_x${id}`, id, local, 'Capture', figure(amount), currency],
      ['Capture', `act_x${id}`, id, local, 'Scheme Fixed Fee', figure('-1'), currency],
    ],
  },
};

const spelt = (rows, spell) => rows.map((row) => row.map((cell) => (cell.amount ? spell(cell.amount) : cell)));
const inLocale = (locale) => (amount) => new Intl.NumberFormat(locale, { minimumFractionDigits: 2 }).format(amount);
const TITLES = [['Account Holder:', 'Example Ltd'], ['Time Period:', 'today'], []];

const SAVED_AS = {
  plain: (rows) => csv(spelt(rows, inLocale('en'))),
  'semicolons, decimal commas, a BOM and CRLF': (rows) =>
    `\ufeff${csv(spelt(rows, inLocale('de')), ';').replaceAll('\n', '\r\n')}\r\n`,
  'titles, capitals and an extra column': (rows) => {
    const [header, ...rest] = spelt(rows, String).map((row) => row.toSpliced(2, 0, 'Note'));
    return csv([...TITLES, header.map((name) => name.toUpperCase()), ...rest]);
  },
  'a workbook': (rows) => xlsx({ Sheet1: [...TITLES, ...spelt(rows, (number) => ({ number }))] }),
};

const TIMED_BY = {
  start: ({ created_at }) => Date.parse(created_at),
  settlement: ({ settled_at }) => Date.parse(settled_at),
  'one late moment': (_, now) => now,
};

const NO_BREAKS = { missing_in_gateway: 0, missing_in_statement: 0, amount_mismatch: 0, status_mismatch: 0 };

describe.each(Object.entries(LAYOUTS))('%s', (_, { adapter, file, header, rows, hasStatus, hours = 0 }) => {
  const rig = useRig({ accounts: { [adapter]: { ...file } } });
  const player = new Player(rig, adapter);
  const records = [];
  let from;

  beforeAll(async () => {
    from = Date.now();
    const listsPayouts = !['paystack', 'flutterwave', 'stripe', 'checkout-com'].includes(adapter);
    for (const type of ['collection', listsPayouts ? 'payout' : 'collection', ...Array(3).fill('collection')]) {
      const { id } = await player.paid(flowOf(player.sim, type));
      await player.sim.courier.idle();
      const transfer = await rig.transfer(id);
      const [charge] = await rig.sql(`select value from refs where transfer_id = $1 and kind = 'charge'`, [id]);
      const [payment] = player.payments(transfer);
      const known = { shown: transfer.receipt, charge: charge?.value, inward: type === 'collection', paid: true };
      // Stripe states its fee only to a later query.
      const fee = transfer.fee?.amount ?? toMajor(player.sim.protocol.fee?.(payment) ?? 0n);
      records.push({ ...payment, ...known, transfer, fee, amount: `${payment.amount / 1000n}` });
    }
  });

  function statement(listed, timeOf, save = SAVED_AS.plain) {
    const now = Date.now();
    const lines = listed.flatMap((record) => rows({ ...record, local: wall(timeOf(record.transfer, now), hours) }));
    return write(save([header.split(','), ...lines]));
  }

  function planted() {
    const [first, short, , failed, last] = records;
    const stranger = { ...first, id: '77001', key: 'k77001', receipt: 'S77001', shown: 'S77001', charge: 'ch_77001' };
    return [first, stranger, { ...short, amount: '1999' }, { ...failed, paid: !hasStatus }, last];
  }
  const breaks = {
    missing_in_gateway: 1,
    missing_in_statement: 1,
    amount_mismatch: 1,
    status_mismatch: hasStatus ? 1 : 0,
  };
  const found = { ...breaks, matched: hasStatus ? 2 : 3, at_edge: 0 };

  /** Imports a statement as if it were the first. */
  async function run(path, period) {
    await rig.sql('truncate statement_imports, statement_rows');
    return importStatement(rig.gateway, { account: adapter, file: path, ...period });
  }

  test('each break opens one case, in whatever form the file is saved', async () => {
    const summaries = [];
    for (const save of Object.values(SAVED_AS)) summaries.push(await run(statement(planted(), TIMED_BY.start, save)));
    const cases = hasStatus ? 4 : 3;
    expect(summaries).toMatchObject([cases, 0, 0, 0].map((opened) => ({ ...found, cases_opened: opened })));
  });

  test.each(Object.entries(TIMED_BY))(
    'rows timed by %s give the same, however the period is given',
    async (_, timeOf) => {
      const day = (time) => wall(time, hours).slice(0, 10);
      const later = Date.now() + 600_000;
      const instants = { from: new Date(from - 1000).toISOString(), to: new Date(later).toISOString() };
      for (const period of [{}, { from: day(from) }, { from: day(from), to: day(later) }, instants]) {
        const clean = await run(statement(records, timeOf), period);
        expect({ ...clean, asked: period }).toMatchObject({ ...NO_BREAKS, matched: 5, asked: period });
        expect({ ...(await run(statement(planted(), timeOf), period)), asked: period }).toMatchObject({
          ...found,
          asked: period,
        });
      }
    },
  );
});
