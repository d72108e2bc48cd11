import { beforeAll, expect, test } from '@jest/globals';
import { parse } from 'csv-parse/sync';
import { pageOf, useConsole } from './visitor.js';

const desk = useConsole({ accounts: { mtn: { adapter: 'mtn-momo' } } });
const { rig } = desk;

let paid;
let declined;
beforeAll(async () => {
  const until = async (status, behaviour, fields) =>
    rig.until((await desk.begin('mtn', 'payout', behaviour, fields)).id, status);
  paid = [await until('succeeded', {}, { reference: '=1+1' }), await until('succeeded'), await until('succeeded')];
  declined = await until('failed', { outcome: 'decline' });
});

/** An MTN export in which each of these is a successful payout. */
async function statementOf(payouts) {
  const lines = [['Id', 'External Transaction Id', 'Date', 'Status', 'Type', 'Amount', 'Currency']];
  for (const { id, receipt, amount } of payouts) {
    const stored = (await rig.stored(id))?.attempts[0];
    lines.push([receipt, stored?.key ?? '', new Date().toISOString(), 'Successful', 'Transfer', `-${amount}`, 'XAF']);
  }
  return lines.map((cells) => cells.join(',')).join('\n');
}

async function upload(content, typed = {}) {
  const { action, fields } = (await desk.ama.open('/statements')).forms.find((form) => form.action === '/statements');
  const body = new FormData();
  for (const [name, value] of Object.entries({ ...fields, account: 'mtn', ...typed })) body.set(name, value);
  body.set('file', new Blob([content]), 'statement.csv');
  const response = await desk.ama.request(action, { method: 'POST', body });
  return response.location ? desk.ama.open(response.location) : response;
}

test.each([
  ['an empty file', '', {}, 'file: is missing or empty.'],
  ['a file that is no statement', 'a,b\n1,2\n', {}, /header|column/],
  ['an unknown account', 'a,b\n', { account: 'nope' }, 'There is no account "nope"'],
])('%s is refused with its cause', async (_, content, typed, message) => {
  expect(await upload(content, typed)).toMatchObject({ tone: 'bad', notice: expect.stringMatching(message) });
  expect(await rig.openCases()).toEqual([]);
});

test('an upload that is too large is refused beside the form', async () => {
  const page = await upload(Buffer.alloc(51 * 1024 * 1024));
  expect(page).toMatchObject({
    notice: expect.stringContaining('at most 50 MB'),
    text: expect.stringContaining('Import a statement'),
  });
});

test('an upload without the token imports nothing', async () => {
  expect((await upload(await statementOf(paid), { csrf: '' })).status).toBe(403);
  expect(await rig.sql('select from statement_imports where summary is not null')).toEqual([]);
});

test('a statement with one break of each kind shows exactly those, and opens their cases once', async () => {
  const [short, absent, right] = paid;
  const stranger = { receipt: '555000111', amount: '900' };
  const file = await statementOf([{ ...short, amount: '7' }, right, stranger, { ...declined, receipt: '555000222' }]);
  const period = { from: '2020-01-01', to: '2090-01-01' };
  const page = await upload(file, period);
  expect(page.text).toContain(
    'Matched 1 Missing in gateway 1 Missing in statement 1 Amount mismatch 1 Status mismatch 1',
  );
  for (const transfer of [short, absent, declined]) expect(page.html).toContain(pageOf(transfer));
  expect(page.notice).toBe('Imported. It opened 4 cases and closed 0.');
  expect((await upload(file, period)).notice).toBe('Imported. It opened 0 cases and closed 0.');
  expect((await desk.kofi.open('/statements')).text.match(/4 breaks/g)).toHaveLength(2);

  const closing = await desk.ama.complete('/cases/statement_break?account=mtn', '/case-groups/close', {
    reason: 'A test file',
  });
  expect([closing.notice, await rig.openCases()]).toEqual(['Closed 4 cases.', []]);
  expect(await rig.transfer(short.id)).toMatchObject({ amount_settled: short.amount, needs_review: false });
});

test('the daily totals and their CSV add up to what was paid, and a download is recorded', async () => {
  await rig.sql(`update events set created_at = '2025-03-01T22:30Z' where delta <> 0`);
  const total = paid.reduce((sum, { amount }) => sum + BigInt(amount), 0n);
  const asked = 'from=2025-03-01&to=2025-03-02&timeZone=Africa/Nairobi';
  expect((await desk.ama.open(`/totals?${asked}`)).text).toContain(
    `2025-03-02 mtn XAF – ${total.toLocaleString('en')} `,
  );

  const totals = await desk.kofi.open(`/totals.csv?${asked}`);
  expect(totals.headers.get('content-disposition')).toMatch(
    /^attachment; filename="?totals-2025-03-01-to-2025-03-02\.csv/,
  );
  expect(parse(totals.html, { columns: true })).toMatchObject([
    { day: '2025-03-02', paid_out: `${total}`, net: `-${total}` },
  ]);
  const transfers = parse((await desk.kofi.open('/transfers.csv')).html, { columns: true });
  expect(transfers.map(({ id }) => id)).toEqual([...paid, declined].map(({ id }) => id));
  expect(transfers[0].reference).toBe("'=1+1");
  expect(await rig.sql(`select actor from audit_log where action = 'exported'`)).toEqual([
    { actor: 'kofi' },
    { actor: 'kofi' },
  ]);

  const movements = parse((await desk.kofi.open(`/movements.csv?${asked}`)).html, { columns: true });
  expect(new Set(movements.map(({ day }) => day))).toEqual(new Set(['2025-03-02']));
  expect(movements.reduce((sum, { delta }) => sum + BigInt(delta), 0n)).toBe(total);
});

test.each(['/totals?timeZone=Mars', '/totals.csv?from=2027-02-01&to=2027-01-01', '/transfers.csv?to=soon'])(
  '%s is explained',
  async (path) => {
    const { location } = await desk.ama.request(path);
    expect(await desk.ama.request(location ?? path)).toMatchObject({
      status: 422,
      html: expect.stringContaining('class="filters"'),
      text: expect.stringMatching(/time zone|before to|must be a date/),
    });
  },
);
