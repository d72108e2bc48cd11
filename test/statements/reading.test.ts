import { gzipSync } from 'node:zlib';
import { describe, expect, test } from '@jest/globals';
import { readAmount } from '../../src/statements/amounts.js';
import { openStatement } from '../../src/statements/reader.js';
import { useRig } from '../support/rig.js';
import { csv, MPESA_HEADER, mpesaFile, mpesaRow, useFiles, xlsx } from './files.js';

const rig = useRig({
  accounts: {
    mpesa: {},
    american: { adapter: 'mpesa', statement: { date_order: 'mdy', decimal_separator: ',', time_zone: 'UTC' } },
    renamed: { adapter: 'mpesa', statement: { columns: { receipt: 'Code' }, statuses: { paid: 'OK' } } },
    wave: {},
  },
});
const write = useFiles();

async function read(content, account = 'mpesa') {
  const file = await openStatement(rig.gateway.account(account), write(content));
  const entries = [];
  for await (const { at, id, amount, inward, state, aside } of file.entries()) {
    const sign = inward === false ? '-' : '';
    entries.push(`${new Date(at).toISOString()} ${aside ?? `${id} ${sign}${amount} ${state}`}`);
  }
  return entries;
}

const ROWS = [
  { receipt: 'TA1', time: '04-03-2026 10:15:07', paidIn: '2,340.10' },
  { receipt: 'TA2', time: '17-03-2026 00:30:00', out: '-780.00' },
  { receipt: 'TA2', time: '17-03-2026 00:30:00', out: '-13.00', details: 'Business Payment Charge' },
  { receipt: 'TA3', time: '17-03-2026 18:00:09', out: '90.00', status: 'Failed' },
];
const ENTRIES = [
  '2026-03-04T07:15:07.000Z TA1 2340.1 paid',
  '2026-03-16T21:30:00.000Z TA2 -780 paid',
  '2026-03-16T21:30:00.000Z fees',
  '2026-03-17T15:00:09.000Z TA3 -90 unpaid',
];
const TABLE = [MPESA_HEADER, ...ROWS.map(mpesaRow)];
const CLEAN = mpesaFile(ROWS);
const mapCells = (change) => TABLE.map((row) => row.map((cell = '') => change(cell)));
const one = (fields) => mpesaFile([{ ...ROWS[0], ...fields }]);

describe('files as people save them', () => {
  test.each([
    ['as exported', CLEAN],
    ['with no title rows', csv(TABLE)],
    ['with a byte-order mark and CRLF', `\ufeff${csv(TABLE).replaceAll('\n', '\r\n')}\r\n`],
    ['in UTF-16 with tabs', Buffer.from(`\ufeff${csv(TABLE, '\t').replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['gzipped', gzipSync(CLEAN)],
    ['with pipes', csv(TABLE, '|')],
    [
      'with semicolons and decimal commas',
      `sep=;\n${csv(
        mapCells((cell) => cell.replace(',', ' ').replace(/(\d)\.(\d)/, '$1,$2')),
        ';',
      )}`,
    ],
    ['with another column in the middle', csv(TABLE.map((row) => row.toSpliced(3, 0, 'Note')))],
    ['with its columns in another order', csv(TABLE.map((row) => row.toReversed()))],
    ['with other letter case and spaces', csv(mapCells((cell) => ` ${cell.toUpperCase()} `))],
    [
      'with empty rows, a repeated header and a total',
      csv([
        ...TABLE.slice(0, 2),
        [],
        [''],
        ['', '', ''],
        MPESA_HEADER,
        ...TABLE.slice(2),
        ['Total', '', '', '', '', '2,340.10'],
        ['Printed on 18-03-2026'],
      ]),
    ],
    ['month first, which a later row shows', CLEAN.replace(/(\d\d)-03-2026/g, '3/$1/2026')],
    ['with ids kept as text', CLEAN.replace('TA1', '="TA1"').replace('TA3', "'TA3")],
    ['with statuses retyped', CLEAN.replace('Completed', 'Complèted.').replace('Failed', 'Ｆailed')],
    ['with a quote in a name', CLEAN.replace('A CUSTOMER', 'A "BIG" CUSTOMER')],
  ])('%s', async (_, content) => expect(await read(content)).toEqual(ENTRIES));

  test.each([
    ['2026-03-14 21:05:07', '2026-03-14T18:05:07'],
    ['2026/03/14 21:05', '2026-03-14T18:05:00'],
    ['14.03.2026 21:05:07', '2026-03-14T18:05:07'],
    ['3/14/2026 9:05:07 PM', '2026-03-14T18:05:07'],
    ['3/14/2026 12:05 am', '2026-03-13T21:05:00'],
    ['14-Mar-2026 21:05:07', '2026-03-14T18:05:07'],
    ['Saturday, March 14th, 2026 9:05 pm', '2026-03-14T18:05:00'],
    ['14 mars 2026 21h05', '2026-03-14T18:05:00'],
    ['20260314210507', '2026-03-14T18:05:07'],
    ['2026-03-14T21:05:07.250Z', '2026-03-14T21:05:07'],
    ['2026-03-14T21:05:07-05:30', '2026-03-15T02:35:07'],
    ['2026-03-14', '2026-03-13T21:00:00'],
    ['46095.5', '2026-03-14T09:00:00'],
    ['05/05/2026 10:00', '2026-05-05T07:00:00'],
    ['04-03-2026 10:00', '2026-03-04T07:00:00'],
  ])('the time %s', async (time, utc) => expect(await read(one({ time }))).toEqual([`${utc}.000Z TA1 2340.1 paid`]));

  test.each([
    ['1.250,50', '1250.5'],
    ['1\u202f250,50', '1250.5'],
    ["1'250.50", '1250.5'],
    ['1,25,000.00', '125000'],
    ['1,250', '1250'],
    ['1.250.000', '1250000'],
    ['KES 1,250.50', '1250.5'],
    ['Ksh. 40', '40'],
    ['(40.00)', '-40'],
    ['1.25050E+03', '1250.5'],
    ['１２５０', '1250'],
    ['40.00-', '-40'],
    ['\u221240.00', '-40'],
    ['9007199254740993.01', '9007199254740993.01'],
  ])('the amount %s', async (paidIn, amount) => expect((await read(one({ paidIn })))[0].split(' ')[2]).toBe(amount));

  test('three digits after a separator are thousands in a currency with no decimals', () => {
    expect(readAmount('5.000', 0).readings).toEqual([[',', '5000']]);
    expect(readAmount('5,000', 0).readings).toEqual([['.', '5000']]);
  });

  test.each(['41000017.0', '41,000,017', '41 000 017', '41.000.017'])('the id %s', async (receipt) =>
    expect((await read(one({ receipt })))[0].split(' ')[1]).toBe('41000017'),
  );

  test('a later row settles a number', async () => {
    const content = mpesaFile([
      { ...ROWS[0], paidIn: '1.250' },
      { ...ROWS[1], out: '780,50' },
    ]);
    expect((await read(content)).map((entry) => entry.split(' ')[2])).toEqual(['1250', '-780.5']);
  });

  test("a customer's words do not make a payment a fee", async () => {
    const details = 'Pay Bill from 254722***456 - A CUSTOMER Acc. service charge';
    expect(await read(one({ details }))).toEqual([ENTRIES[0]]);
  });
});

describe("the account's file", () => {
  test('settles what is ambiguous', async () => {
    const content = one({ time: '04/03/2026 10:15', paidIn: '1.250' });
    expect(await read(content, 'american')).toEqual(['2026-04-03T10:15:00.000Z TA1 1250 paid']);
  });

  test("renames a column and adds a status, and the rest of the adapter's layout stays", async () => {
    expect(await read(CLEAN.replace('Receipt No.', 'Code').replace('Completed', 'ok'), 'renamed')).toEqual(ENTRIES);
  });

  test('must name the columns where the adapter has no layout', () =>
    expect(read(CLEAN, 'wave')).rejects.toThrow(/No statement layout ships.*statement\.columns.*wave\.yaml/));
});

describe('workbooks', () => {
  const numeric = (row, cells) => Object.assign(mpesaRow(row), cells);

  test('numbers and dates are read as the spreadsheet shows them, from the sheet that has the header', async () => {
    const rows = [
      numeric(ROWS[0], { 1: { date: '46085.427164351851' }, 5: { number: '2340.0999999999999' } }),
      numeric(ROWS[1], { 0: { number: '1.23456789012E+11' }, 6: { number: '-1.125' } }),
    ];
    expect(await read(xlsx({ Cover: [['Summary']], Rows: [['Title'], [], MPESA_HEADER, ...rows] }))).toEqual([
      ENTRIES[0],
      '2026-03-16T21:30:00.000Z 123456789012 -1.125 paid',
    ]);
  });

  test.each([
    [
      'an id too long for a number',
      () => xlsx({ A: [MPESA_HEADER, numeric(ROWS[0], { 0: { number: '1.2345678901234501E+17' } })] }),
      /Cell A2.*rounded/,
    ],
    ['two statements', () => xlsx({ March: TABLE, April: TABLE }), /"March", "April" each hold a statement/],
    [
      'one that unpacks to too much',
      () => xlsx({ A: TABLE }, { 'xl/padding.xml': ' '.repeat(65 * 2 ** 20) }),
      /unpacks to over 64 MB/,
    ],
    ['a far-off cell', () => xlsx({ A: [...TABLE, [{ at: 'XFD1048576', number: '1' }]] }), /over 1,000 columns/],
    ['one that is cut short', () => xlsx({ A: TABLE }).subarray(0, 700), /damaged/],
    ['an old .xls', () => Buffer.from('d0cf11e0a1b11ae1', 'hex'), /old \.xls.*Save it as/],
  ])('refuses %s', (_, make, message) => expect(read(make())).rejects.toThrow(message));
});

test.each([
  [
    'an ambiguous date',
    one({ time: '04/03/2026 10:15' }),
    /^Cell B5 \(row 5, column "Completion Time"\).*2026-03-04 or 2026-04-03.*statement\.date_order/,
  ],
  ['an ambiguous number', one({ paidIn: '1.250' }), /^Cell F5.*1\.25 or 1250.*statement\.decimal_separator/],
  [
    'dates in two orders',
    mpesaFile([ROWS[1], { ...ROWS[0], time: '03-18-2026 10:00' }]),
    /^Cell B6.*"dmy" that row 5 shows/,
  ],
  ['numbers in two styles', mpesaFile([ROWS[0], { ...ROWS[1], out: '780,50' }]), /^Cell G6.*that row 5 shows/],
  ['a day that does not exist', one({ time: '31-02-2026 10:00' }), /^Cell B5.*not a date/],
  ['a paid row with no time', one({ time: '' }), /^Cell B5.*not a date/],
  ['a paid row with no amount', one({ paidIn: '' }), /^Cell F5.*needs an amount/],
  ['a paid row with no id', one({ receipt: '', account: '0722000456' }), /^Cell A5.*needs an id/],
  ['an abbreviated amount', one({ paidIn: '5k' }), /^Cell F5.*not an amount/],
  ['an amount in another currency', one({ paidIn: 'USD 5.00' }), /^Cell F5.*is in USD/],
  ['money in both directions', one({ out: '5.00' }), /^Cell G5.*same row/],
  ['an unknown status', one({ status: 'Odd\x1b[2J' }), /^Cell E5.*"Odd\?\[2J".*statement\.statuses/],
  ['a rounded amount', one({ paidIn: '1.25E+03' }), /^Cell F5.*rounded/],
  ['a rounded id', one({ receipt: '1.23457E+11' }), /^Cell A5.*rounded/],
  ['a separator that is not quoted', one({ account: 'X' }).replace('"2,340.10"', '2,340.10'), /^Row 5 has 14 cells/],
  ['a quote that is never closed', `${CLEAN}\nTA4,"17-03-2026`, /^Row 9 has a stray quote/],
  [
    'a missing column',
    CLEAN.replace('Transaction Status', 'Other'),
    /row 4 has no column "Transaction Status".*statement\.columns\.status/,
  ],
  ["another provider's file", 'a,b\n1,2', /No header/],
  ['an empty file', '', /empty/],
  ['a damaged gzip file', gzipSync(CLEAN).subarray(0, 100), /gzip file is damaged/],
])('refuses %s, and says where', (_, content, message) => expect(read(content)).rejects.toThrow(message));
