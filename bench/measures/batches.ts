import assert from 'node:assert/strict';
import { strToU8, zipSync } from 'fflate';
import { SECOND } from '../../src/domain/time.js';
import { createDatabase } from '../../test/support/postgres.js';
import type { Measure } from '../bench.js';
import { figure, median, percentile, table, verdict } from '../figures.js';
import { pace, until } from '../load.js';
import { ORDER } from '../originals.js';
import { asApp, type Rig, startRequest } from '../rig.js';
import { rowOf } from '../sql.js';

const LIVE_PER_SECOND = 10;
const WARM_UP = 300;
/** They last longer than `first_after`, so that a short check also runs beside status queries, as a long one does. */
const USUAL = 300;
/** Enough live payouts to run beside a batch for five minutes. */
const MOST_BESIDE = 3000;
const HEADER = ['Reference', 'Name', 'Phone number', 'Amount', 'Currency', 'Narration'];

const rowsOf = (count: number) =>
  Array.from({ length: count }, (_, n) => [
    `salary-${n}`,
    `Employee Number ${n}`,
    `+23355${`${n + 1}`.padStart(7, '0')}`,
    `${100 + (n % 900)}.50`,
    'GHS',
    'January salary',
  ]);

/** As a spreadsheet saves one: text in a shared table, and amounts as numbers. */
function workbookOf(rows: string[][]): Uint8Array {
  const strings = new Map<string, number>();
  const cell = (text: string, at: string) => {
    if (/^[\d.]+$/.test(text)) return `<c r="${at}"><v>${text}</v></c>`;
    if (!strings.has(text)) strings.set(text, strings.size);
    return `<c r="${at}" t="s"><v>${strings.get(text)}</v></c>`;
  };
  const sheet = rows.map(
    (row, n) =>
      `<row r="${n + 1}">${row.map((text, place) => cell(text, `${'ABCDEF'[place]}${n + 1}`)).join('')}</row>`,
  );
  const related = (kind: string) => `<Relationship Id="${kind}" Type="relationships/${kind}" Target="${kind}.xml"/>`;
  const parts = {
    'workbook.xml': '<workbook xmlns:r="r"><sheets><sheet name="Payroll" r:id="worksheet"/></sheets></workbook>',
    '_rels/workbook.xml.rels': `<Relationships>${related('worksheet')}${related('sharedStrings')}</Relationships>`,
    'worksheet.xml': `<worksheet><sheetData>${sheet.join('')}</sheetData></worksheet>`,
    'sharedStrings.xml': `<sst>${[...strings.keys()].map((text) => `<si><t>${text}</t></si>`).join('')}</sst>`,
  };
  return zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [`xl/${name}`, strToU8(xml)])));
}

const FORMATS = {
  CSV: (rows: string[][]) => strToU8(rows.map((row) => row.join()).join('\r\n')),
  XLSX: workbookOf,
};

type Shown = { id: string; status: string; rows: number; problems: number };

/** From the first byte of the upload until the batch is ready. */
async function check(port: number, file: Uint8Array, count: number): Promise<number> {
  const url = `http://127.0.0.1:${port}/v1/batches`;
  const began = performance.now();
  const headers = { ...asApp('remit'), 'idempotency-key': 'payroll', 'content-type': 'application/octet-stream' };
  let batch = (await (
    await fetch(`${url}?provider=paystack`, { method: 'POST', headers, body: file as BodyInit })
  ).json()) as Shown;
  const isChecked = async () => {
    batch = (await (await fetch(`${url}/${batch.id}`, { headers: asApp('remit') })).json()) as Shown;
    return batch.status !== 'checking';
  };
  await until('the check', isChecked, 200);
  assert.deepEqual([batch.status, batch.rows, batch.problems], ['ready', count, 0]);
  return (performance.now() - began) / SECOND;
}

/** Each has a process and a database of its own, so that the memory is its own. Live payouts go on throughout. */
async function round(rig: Rig, format: keyof typeof FORMATS, count: number) {
  const file = FORMATS[format]([HEADER, ...rowsOf(count)]);
  const { url } = await createDatabase(rig.postgres.url);
  const gateway = await rig.gateway(url);
  const payouts = (name: string, length: number) =>
    Array.from({ length }, (_, n) => startRequest('remit', `${name}-${n}`, { ...ORDER, type: 'payout' }));
  await pace(gateway.port, payouts('warm', WARM_UP), 5 * LIVE_PER_SECOND);
  const usual = await pace(gateway.port, payouts('usual', USUAL), LIVE_PER_SECOND);
  let isOver = false;
  const [beside, seconds] = await Promise.all([
    pace(gateway.port, payouts('beside', MOST_BESIDE), LIVE_PER_SECOND, () => isOver),
    check(gateway.port, file, count).finally(() => (isOver = true)),
  ]);
  const { peakMegabytes } = await gateway.usage();
  await rig.stopServers();
  const stored = await rowOf<{ total: string }>(url, 'select sum(amount) as total from batch_rows');
  assert.equal(stored.total, `${rowsOf(count).reduce((sum, row) => sum + BigInt(row[3]?.replace('.', '') ?? 0), 0n)}`);
  const [usualMs, besideMs] = [usual, beside].map((timings) => timings.map(({ ms }) => ms)) as [number[], number[]];
  return { format, count, seconds, peakMegabytes, usualMs, besideMs, slowdown: median(besideMs) / median(usualMs) };
}

/** Uploading and checking a payroll, and what that does to live payouts at the same instance. */
export const batches: Measure = async ({ rig, sizes: { batchRows } }) => {
  const quarter = await round(rig, 'CSV', batchRows / 4);
  const full = [await round(rig, 'CSV', batchRows), await round(rig, 'XLSX', batchRows)] as const;
  const growth = full[0].seconds / quarter.seconds;
  const both = (ms: number[]) => `${figure(median(ms), 1)}, ${figure(percentile(ms, 0.99), 1)}`;
  return [
    table(
      [
        'File',
        'Rows',
        'Seconds',
        'Peak MB',
        'Live payout ms: median, p99',
        'The same beside the check',
        'Ratio of medians',
      ],
      [quarter, ...full].map((one) => [
        one.format,
        figure(one.count),
        figure(one.seconds, 1),
        figure(one.peakMegabytes),
        both(one.usualMs),
        both(one.besideMs),
        figure(one.slowdown, 2),
      ]),
    ),
    verdict(
      `${figure(batchRows)} rows in under 60 s and 300 MB`,
      full.every((one) => one.seconds < 60 && one.peakMegabytes < 300),
    ),
    `Four times the rows take ${figure(growth, 1)} times as long. ${verdict('at most 5', growth <= 5)}`,
    verdict(
      "a live payout's median within twice its usual",
      full.every(({ slowdown }) => slowdown <= 2),
    ),
  ];
};
