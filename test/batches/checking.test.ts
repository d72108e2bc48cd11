import { gzipSync } from 'node:zlib';
import { describe, expect, test } from '@jest/globals';
import { parse } from 'csv-parse/sync';
import { TEMPLATE } from '../../src/batches/files.js';
import { Momogate } from '../../src/client/index.js';
import { DAY } from '../../src/domain/time.js';
import { rotateKeys } from '../../src/service/rotate-keys.js';
import { erase } from '../../src/upkeep/erasure.js';
import { removeExpired } from '../../src/upkeep/retention.js';
import { csv, xlsx } from '../statements/files.js';
import { API_KEY, DATA_KEY, useRig } from '../support/rig.js';
import { MTN, mills, mpesaPayout } from '../support/samples.js';
import { batchesOf, HEADER, payroll, XLSX } from './payroll.js';

const rig = useRig({
  accounts: { mpesa: {}, paystack: {}, ...MTN },
  gateway: {
    routes: [
      { currency: 'KES', provider: 'mpesa' },
      { currency: 'NGN', provider: 'paystack' },
      { currency: 'XAF', provider: 'mtn' },
    ],
  },
  app: { caps: [{ currency: 'KES', per_transfer: '250000' }] },
});
const batches = batchesOf(rig);

/** Such as `C3 invalid_request`. */
const findingsOf = async ({ id }, kind = 'problems') =>
  (await batches.rows(id, '&flagged=true')).flatMap((row) =>
    row[kind].map(({ cell, code }) => `${cell ?? row.row} ${code}`),
  );
const warningsOf = ({ file_warnings }) => file_warnings.map(({ code }) => code);
const refusalOf = async (content, options) => {
  const { status, body } = await batches.send(content, options);
  return `${status} ${body.detail}`;
};

describe('a file as people save it', () => {
  const CLEAN = [
    ['a-1', '+254711000011', '1500', 'KES'],
    ['a-2', '+254711000021', '22500.00', 'KES'],
  ];
  const FILES = {
    'a title, empty rows, a total and a note': csv([
      ['Payroll, January'],
      [],
      HEADER,
      CLEAN[0],
      ['', '', '', ''],
      CLEAN[1],
      ['Total', '', '24,000.00'],
      ['Prepared by Finance'],
    ]),
    'semicolons, and decimal commas':
      'Ref;Mobile No.;Montant;Devise\r\na-1;0711 000 011;1.500;kes\r\na-2;0711 000 021;22.500,00;kes\r\n',
    'the currency in the header, and grouped amounts':
      '\ufeffReference\tPhone Number\tNet Pay (KES)\tDepartment\na-1\t254711000011\t1,500\tSales\na-2\t254711000021\tKsh 22,500.00\tIT',
    'the currency beside each amount, and guarded phones': `reference,phone,amount\na-1,'0711000011,"KES 1,500"\na-2,"=""0711000021""",KES 22500.0`,
    'the header again, and a bare sum': csv([HEADER, CLEAN[0], HEADER, CLEAN[1], ['', '', '24000.00']]),
    'a workbook with numeric cells': Buffer.from(
      xlsx({
        Notes: [['Read me']],
        Pay: [
          ['January'],
          HEADER,
          ['a-1', { number: '254711000011' }, { number: '1500' }, 'KES'],
          ['a-2', '0711000021', { number: '22499.999999999996' }, 'KES'],
        ],
      }),
    ),
  };

  test.each(Object.keys(FILES))('%s', async (name) => {
    const batch = await batches.upload(FILES[name]);
    expect(batch).toMatchObject({ status: 'ready', rows: 2, totals: { KES: '24000.00' } });
    expect(warningsOf(batch)).not.toContain('total_differs');
    const rows = (await batches.rows(batch.id)).map(({ reference, payee, amount }) => [
      reference,
      payee,
      mills(amount),
    ]);
    expect(rows).toEqual(CLEAN.map(([reference, phone, amount]) => [reference, phone, mills(amount)]));
  });

  test('the template has no problem', async () => {
    expect(await batches.upload(TEMPLATE)).toMatchObject({ status: 'ready', rows: 2, warnings: 0 });
  });

  test('what a spreadsheet has mangled is a problem on its row', async () => {
    const text = csv([
      HEADER,
      ['m-1', '2.54712E+11', '1', 'KES'],
      ['m-2', '712345678', '20', 'KES'],
      ['m-3', '254712000000', '30', 'KES'],
    ]);
    const ofText = await batches.upload(text);
    expect([await findingsOf(ofText), await findingsOf(ofText, 'warnings')]).toEqual([
      ['B2 mangled_number', 'B3 mangled_number'],
      ['B4 rounded_number'],
    ]);
    const bank = (number, country = 'NG') => [`m-${number}`, '', '5', 'NGN', country, '058', { number }];
    const rows = [
      ['m-1', { number: '2.54712E+11' }, '1', 'KES'],
      bank('123456789'),
      bank('2123456789'),
      bank('123456789012', 'KE'),
    ];
    const workbook = Buffer.from(xlsx({ Pay: [[...HEADER, 'Country', 'Bank code', 'Account number'], ...rows] }));
    const found = await findingsOf(await batches.upload(workbook, { type: XLSX }));
    expect(found.filter((one) => one.includes('mangled'))).toEqual(
      ['B2', 'G3', 'G5'].map((cell) => `${cell} mangled_number`),
    );
    expect(found.filter((one) => /^\w4 /.test(one))).toEqual([]);
  });

  test.each([
    ['phone', '2.54712E+11'],
    ['phone', '2,54712E+11'],
    ['bank.account_number', '1.23457E+11'],
    ['merchant.account', '1.23457E+11'],
    ['merchant.account', '123.457E+9'],
    ['recipient.phone', '2.54712E+11'],
    ['sender.id_number', '1.23457E+11'],
  ])('a number with an exponent is refused with its cause and its fix: %s, %s', async (field, number) => {
    const payees = {
      bank: { currency: 'NGN', country: 'NG', 'bank.code': '058' },
      merchant: { country: 'KE', 'merchant.kind': 'pay_bill', 'merchant.number': '400200' },
    };
    const payee = payees[field.split('.')[0]] ?? { phone: '+254711000051' };
    const row = { reference: 'e-1', amount: '10', currency: 'KES', ...payee, [field]: number };
    const batch = await batches.upload([Object.keys(row).join(';'), Object.values(row).join(';')].join('\n'));
    const [{ problems }] = await batches.rows(batch.id);
    const message = expect.stringMatching(/spreadsheet, and has lost digits\. Format the column as text/);
    expect([batch.status, problems]).toMatchObject(['invalid', [{ code: 'mangled_number', field, message }]]);
  });

  test('an amount with an exponent is read only if it shows every decimal of its currency', async () => {
    const exact = [...payroll(1, '1.25000E+03'), ['e-2', '+237670000015', '1.251E+03', 'XAF']];
    expect(await batches.upload(exact)).toMatchObject({ status: 'ready', totals: { KES: '1250.00', XAF: '1251' } });

    const rounded = ['1.25E+03', '1.2505E+03', '1E3', '5E-01', 'KES 1.25E+03'].flatMap((one) => payroll(1, one));
    const rows = await batches.rows((await batches.upload(rounded)).id);
    const message = expect.stringMatching(/scientific notation.*rounded it\. Write it in plain digits/);
    expect(rows).toMatchObject(rounded.map(() => ({ amount: null, problems: [{ field: 'amount', message }] })));
  });

  test('an amount that could mean two things is never guessed', async () => {
    const amounts = ['1.500', '-20', '5k', 'USD 5', '$5', '0', '1,500'];
    const lines = payroll(7).map(([reference, phone], place) => `${reference},${phone},KES,${amounts[place]},`);
    const batch = await batches.upload(['reference,phone,currency,amount,note', ...lines].join('\n'));
    expect(await findingsOf(batch)).toEqual(
      ['D2', 'D3', 'D4', 'D5', 'D6', 'D7', 'D8'].map((at) => `${at} invalid_request`),
    );
  });

  test('three zeros after what other rows show to be the decimal point are not thousands', async () => {
    const upload = (...amounts) => batches.upload(amounts.map((one, n) => [`z-${n}`, `+23767000001${n}`, one, 'XAF']));
    expect(await findingsOf(await upload('1500.000', '500.000'))).toEqual(['C3 invalid_request']);
    expect(await upload('1.500.000', '500.000', '20')).toMatchObject({ problems: 0, totals: { XAF: '2000020' } });
  });

  test.each([
    ['Amount (cents)', '150000'],
    ["Amount (KES '000)", '15'],
    ['Amount (USD)', '15'],
    ['Amount ($)', '15'],
    ['Amount', '1500 cts'],
    ['Amount (KES)', '2 lakh'],
  ])('an amount in another unit is not paid as shillings: %s, %s', async (name, amount) => {
    const batch = await batches.upload(csv([HEADER.with(2, name), ...payroll(1, amount)]));
    expect(await findingsOf(batch)).toEqual(['C2 invalid_request']);
  });

  test('a second table with other columns is not read under the first header', async () => {
    const table = (...names) => [
      ['reference', 'phone', ...names],
      [...payroll(1)[0].slice(0, 2), '100', '1300'],
    ];
    for (const second of [table('Gross', 'Net pay (KES)'), table('Net pay (USD)', 'Gross')])
      expect(await refusalOf(csv([...table('Net pay (KES)', 'Gross'), ...second]))).toMatch(/^422 .*Row 3 is a header/);
    const same = csv([...table('Net pay (KES)', 'Gross'), ...table('NET PAY (KES)', 'Before tax')]);
    expect(await batches.upload(same)).toMatchObject({ status: 'ready', totals: { KES: '200.00' } });
  });

  test('a row that has slipped out of its columns is a problem, whatever its payee looks like', async () => {
    const file = 'reference,bank code,account number,currency,amount\ns-1,058,GB00 TEST 0000 0001,NGN,1,500';
    const [{ problems }] = await batches.rows((await batches.upload(file)).id);
    expect(problems).toMatchObject([{ message: expect.stringContaining('more cells than the header') }]);
  });

  test.each([
    ['description', ['1,500', '200,rent'], 'invalid'],
    ['staff no', ['1,500', '200'], 'invalid'],
    ['staff no', ['1,500', '2,500'], 'invalid'],
    ['staff no', ['Ksh 1,500', 'Ksh 2,500'], 'invalid'],
    ['staff no', ['1500,50,', '200,7'], 'invalid'],
    ['staff no', ['100.00,500', '2000,501'], 'ready'],
  ])('with a last column "%s", rows that end in %j are %s', async (last, ends, status) => {
    const rows = payroll(2).map(([reference, phone], index) => `${reference},${phone},KES,${ends[index]}`);
    const batch = await batches.upload([`reference,phone,currency,amount,${last}`, ...rows].join('\n'));
    const [{ problems }] = await batches.rows(batch.id);
    const split = { field: 'amount', message: expect.stringContaining('may run on into the next cell') };
    expect([batch.status, problems]).toMatchObject([status, status === 'ready' ? [] : [split]]);
  });

  test.each([
    'reference;phone;currency;amount;staff no\nn-1;+254711000031;KES;100;500',
    'reference,currency,amount,staff no,phone\nn-2,KES,100,500,+254711000041',
  ])('three digits after an amount are their own cell where nothing else is possible: %j', async (file) => {
    expect(await batches.upload(file)).toMatchObject({ status: 'ready', totals: { KES: '100.00' } });
  });

  test('a row that lacks its payee or its amount is a problem, and a total that differs is a warning', async () => {
    const [[, phone]] = payroll(1);
    const rows = [
      ['t-1', '', '10', 'KES', 'Total Garage Ltd'],
      ['t-2', phone, '', 'KES'],
      ['t-3', 'n/a', '10', 'KES'],
    ];
    expect(await findingsOf(await batches.upload(csv([[...HEADER, 'name'], ...rows])))).toEqual(
      ['B2', 'C3', 'B4'].map((at) => `${at} invalid_request`),
    );
    expect(warningsOf(await batches.upload([...payroll(2), ['TOTAL', '', '300']]))).toEqual(['total_differs']);
  });

  test('a hidden row, and letters in another encoding, are warned of', async () => {
    const cells = (row) => row.map((text) => `<c t="inlineStr"><is><t>${text}</t></is></c>`).join('');
    const rows = [HEADER, ...payroll(2)].map((row, n) => `<row hidden="${+(n === 2)}">${cells(row)}</row>`);
    const sheet = `<worksheet><sheetData>${rows.join('')}</sheetData></worksheet>`;
    const workbook = await batches.upload(Buffer.from(xlsx({ Pay: [] }, { 'xl/worksheets/sheet1.xml': sheet })));
    expect(await findingsOf(workbook, 'warnings')).toEqual(['3 hidden_row']);
    const latin = Buffer.from(
      csv([
        [...HEADER, 'name'],
        [...payroll(1)[0], 'Zoé'],
      ]),
      'latin1',
    );
    expect(warningsOf(await batches.upload(latin))).toEqual(['not_utf8']);
  });

  test("references are made from the batch's own, where the file has none", async () => {
    const file = 'First name,Surname,Phone,Amount\nAmina,Otieno,0711000031,10';
    expect(await refusalOf(file)).toMatch(/^422 .*no column "reference"/);
    const { id } = await batches.upload(file, { query: '?reference=march&currency=KES' });
    expect(await batches.rows(id)).toMatchObject([{ reference: 'march:2', name: 'Amina Otieno', problems: [] }]);
  });

  test.each([
    ['', /^422 .*empty/],
    [HEADER.join(), /^422 .*no payouts/],
    ['reference,phone,gross\na,0711000011,5', /^422 .*row 1 has no column "amount"/],
    ['reference,phone,Amount,Net pay\na,0711000011,5,4', /^422 .*"Amount" and "Net pay" could each be the amount/],
    ['%PDF-1.7', /^422 .*PDF/],
  ])('%j is refused, with the cause', async (file, refusal) => expect(await refusalOf(file)).toMatch(refusal));

  test('one past the limits is refused, and nothing of it is kept', async () => {
    const before = await rig.sql('select count(*) from batches');
    expect(await refusalOf(Buffer.alloc(20 * 2 ** 20 + 1))).toMatch(/^413 .*20 MB/);
    expect(await refusalOf({ payouts: Array(100_001).fill({}) }, { type: 'application/json' })).toMatch(
      /^413 .*100,000 rows/,
    );
    expect(await refusalOf(gzipSync(HEADER.join()))).toMatch(/^422 .*Unpack it/);
    const deep = `{"payouts":[{"metadata":${'['.repeat(500)}${']'.repeat(500)}}]}`;
    expect(await refusalOf(deep, { type: 'application/json' })).toMatch(/^422 .*nested too deeply/);
    expect(await rig.sql('select count(*) from batches')).toEqual(before);
  });
});

describe('the check', () => {
  test('finds each refusal that a start would give, and sends nothing', async () => {
    await rig.start({ ...mpesaPayout, reference: 'in-use' });
    const sent = rig.sims.mpesa.payments.length;
    const [good, ...rows] = payroll(7);
    const changes = [
      { 0: 'in-use' },
      { 0: good[0] },
      { 2: '250001' },
      { 3: 'GBP' },
      { 1: '+2547' },
      { 0: '', 3: 'XYZ' },
    ];
    const batch = await batches.upload([good, ...rows.map((row, place) => Object.assign(row, changes[place]))]);
    expect(batch).toMatchObject({ status: 'invalid', problems: 6 });
    expect(await findingsOf(batch)).toEqual([
      'A3 duplicate_reference',
      'A4 duplicate_reference',
      'C5 amount_cap_exceeded',
      '6 no_route',
      'B7 invalid_request',
      'D8 invalid_request',
    ]);
    expect((await batches.act(batch.id, 'start', { digest: batch.digest, accept_warnings: true })).status).toBe(409);
    expect(rig.sims.mpesa.payments).toHaveLength(sent);
  });

  test('looks up names where asked, and warns where it cannot', async () => {
    const { name } = (await rig.get('/v1/providers/mtn/recipient?phone=%2B237670000001')).body;
    const row = (reference, holder, verify) => [reference, '+237670000001', reference.slice(2), 'XAF', holder, verify];
    const upload = (...rows) => batches.upload(csv([[...HEADER, 'Name', 'Verify name'], ...rows]));
    const batch = await upload(
      row('n-100', name, 'yes'),
      row('n-200', 'Somebody Else', 'Yes'),
      row('n-300', 'Somebody Else', 'no'),
    );
    expect(await findingsOf(batch)).toEqual(['E3 name_mismatch']);
    rig.sims.mtn.failNext('error', 1, ({ path }) => path.includes('accountholder'));
    expect(await findingsOf(await upload(row('n-400', name, 'true')), 'warnings')).toEqual(['E2 name_unchecked']);
  });

  test('warns of the same payment twice, and of the same rows in another format', async () => {
    const [[reference, phone]] = payroll(1);
    const rows = [
      [reference, phone, '100', 'KES'],
      [`${reference}b`, phone.replace('+254', '0'), '100.00', 'KES'],
    ];
    const first = await batches.upload(rows);
    expect([await findingsOf(first, 'warnings'), warningsOf(first)]).toEqual([['C3 repeated_payment'], []]);
    expect((await batches.act(first.id, 'start', { digest: first.digest })).body.detail).toContain('accept_warnings');
    const payouts = rows.map((row) => Object.fromEntries(HEADER.map((field, place) => [field, row[place]])));
    const second = await batches.upload({ payouts }, { type: 'application/json' });
    expect(second).toMatchObject({
      digest: first.digest,
      warnings: 2,
      file_warnings: [{ message: expect.stringContaining(first.id) }],
    });
  });

  test('warns where the total, with fees and what is in flight, exceeds the float', async () => {
    const { paystack } = rig.sims;
    const bank = { code: '058', account_number: '0123456789' };
    const payout = (amount) => ({ type: 'payout', amount, currency: 'NGN', country: 'NG', bank });
    const { fee } = await rig.until((await rig.start(payout('1000'))).id, 'succeeded');
    await rig.gateway.gate.holds.pause('paystack');
    await rig.start(payout('500'));
    const warningsWith = async (balance) => {
      paystack.setBalance('NGN', balance);
      return warningsOf(
        await batches.upload(
          { payouts: [{ ...payout('2000'), reference: `f-${balance}` }] },
          { type: 'application/json' },
        ),
      );
    };
    const needed = mills('2500') + mills(fee.amount);
    expect([await warningsWith(needed), await warningsWith(needed - 10n)]).toEqual([[], ['exceeds_float']]);
  });

  test('gives its problems as a file in which nothing is a formula', async () => {
    const { id } = await batches.upload([['=HYPERLINK("x")', '@SUM(1)', '5', 'KES']]);
    expect(parse((await rig.get(`/v1/batches/${id}/problems.csv`)).text, { columns: true })).toMatchObject([
      { row: '2', cell: 'B2', reference: `'=HYPERLINK("x")`, kind: 'problem', value: "'@SUM(1)" },
    ]);
  });
});

test('a key makes one batch, which only its app sees', async () => {
  const file = csv([HEADER, ...payroll(2)]);
  const answers = await Promise.all([1, 2, 3].map(() => batches.send(file, { key: 'once' })));
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 200, 201]);
  const { id } = answers[0].body;
  expect(await batches.rows(id)).toHaveLength(2);
  expect((await batches.send(csv([HEADER, ...payroll(2)]), { key: 'once' })).body.code).toBe('idempotency_conflict');
  rig.gatewayFile.apps.push({ id: 'other', api_keys: ['other'], providers: ['mpesa'] });
  await rig.reload();
  expect((await rig.get('/v1/batches', { apiKey: 'other' })).body.data).toEqual([]);
  for (const path of ['', '/rows', '/results.csv'])
    expect((await rig.get(`/v1/batches/${id}${path}`, { apiKey: 'other' })).status).toBe(404);
  expect((await batches.act(id, 'cancel', {}, { apiKey: 'other' })).status).toBe(404);
});

test('the client takes a batch from its file to its results', async () => {
  const client = new Momogate({ url: rig.services[0].url, apiKey: API_KEY });
  const rows = payroll(3);
  const { id } = await client.createBatch(Buffer.from(csv([HEADER, ...rows])), {
    idempotencyKey: 'client',
    reference: 'by client',
  });
  const { digest } = await client.waitForBatch(id, 'checked', { pollEveryMs: 50 });
  await client.startBatch(id, { digest });
  expect(await client.waitForBatch(id, 'ended', { pollEveryMs: 50 })).toMatchObject({ counts: { succeeded: 3 } });
  const lines = [];
  for await (const { row } of client.listBatchRows(id, { limit: 2 })) lines.push(row);
  for await (const batch of client.listBatches({ reference: 'by client' })) lines.push(batch.id);
  expect(lines).toEqual([2, 3, 4, id]);
  expect(parse(await client.getBatchResults(id), { columns: true })).toHaveLength(3);
  expect(batches.timesPaid(rows)).toEqual([1, 1, 1]);
});

test('rows are sealed, open under a new key, and go with erasure and retention', async () => {
  const rows = payroll(2);
  const file = csv([
    [...HEADER, 'name'],
    [...rows[0], 'Wanjiru Erased'],
    [...rows[1], 'Wanjiru Kept'],
  ]);
  const { id, digest } = await batches.upload(file, { key: 'sealed' });
  expect(await rig.dump()).not.toMatch(new RegExp(`Wanjiru|${rows[0][1].slice(-9)}`));

  const newKey = 'a-newer-data-key-for-the-gateway-under-test';
  const useKeys = async (...keys) => expect(await ((rig.gatewayFile.data_keys = keys), rig.reload())).toBe(true);
  await useKeys(newKey, DATA_KEY);
  await rig.sql(`update keys_in_use set used_at = now() - interval '1 hour'`);
  await rotateKeys(rig.gateway, 'a test');
  await useKeys(newKey);
  expect((await batches.send(file, { key: 'sealed' })).status).toBe(200);

  await erase(rig.gateway, { phone: rows[0][1] });
  expect(await rig.everythingKept()).not.toContain('Wanjiru Erased');
  await batches.act(id, 'start', { digest });
  await batches.until(id, { status: 'completed', counts: { succeeded: 1, failed: 1 } });
  expect(batches.timesPaid(rows)).toEqual([0, 1]);

  while (await removeExpired(rig.gateway.database, Date.now() + 91 * DAY, 90 * DAY));
  expect(await rig.sql('select from batch_rows where batch_id = $1 and content is not null', [id])).toEqual([]);
  expect((await batches.rows(id))[1]).toMatchObject({ name: 'Wanjiru Kept', status: 'succeeded' });
});
