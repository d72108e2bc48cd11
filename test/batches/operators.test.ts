import { expect, test } from '@jest/globals';
import { signedIn, useConsole } from '../console/visitor.js';
import { csv, useFiles } from '../statements/files.js';
import { momogateOn } from '../support/cli.js';
import { testOnServer } from '../support/rig.js';
import { batchesOf, HEADER, payroll } from './payroll.js';

const desk = useConsole({ accounts: { mpesa: {} }, gateway: { routes: [{ currency: 'KES', provider: 'mpesa' }] } });
const { rig } = desk;
const batches = batchesOf(rig);
const fileWith = useFiles();

async function uploadAs(visitor, rows) {
  const body = new FormData();
  const { fields } = await visitor.form('/batches', '/batches');
  for (const [name, value] of Object.entries({ ...fields, app: 'remit' })) body.set(name, value);
  body.set('file', new Blob([csv([HEADER, ...rows])]), 'payouts.csv');
  const { location } = await visitor.request('/batches', { method: 'POST', body });
  return batches.until(location.split('/').at(-1), 'ready');
}

test('an upload in the console needs another operator, whoever starts it', async () => {
  const rows = payroll(1);
  const { id, digest } = await uploadAs(desk.ama, rows);
  expect((await batches.act(id, 'start', { digest })).body.status).toBe('awaiting_approval');
  const page = `/batches/${id}`;
  const approve = async (visitor, fields) =>
    visitor.send({ action: `${page}/approve`, fields: { ...(await visitor.form(page, '/cancel')).fields, ...fields } });
  expect((await approve(desk.ama, { digest })).notice).toContain('another operator must approve it');
  expect((await approve(desk.kofi, { digest: 'another' })).notice).toContain('not the digest');
  const finance = await signedIn(rig, 'esi', 'finance');
  const { forms } = await finance.open(page);
  expect(forms.map(({ action }) => action)).toEqual(['/sign-out']);
  expect((await finance.post(`${page}/approve`, { ...forms[0].fields, digest })).status).toBe(403);
  expect([(await batches.read(id)).status, batches.timesPaid(rows)]).toEqual(['awaiting_approval', [0]]);

  await desk.kofi.complete(page, '/approve');
  await batches.until(id, 'completed');
  expect(batches.timesPaid(rows)).toEqual([1]);
});

test("an operator cannot start an app's batch alone, and sees its failures by cause", async () => {
  const { id } = await batches.upload([['declined', '+254700009901', '100', 'KES'], ...payroll(1)]);
  const page = `/batches/${id}`;
  expect((await desk.ama.complete(page, '/start')).text).toContain('Another operator must approve it.');
  await desk.kofi.complete(page, '/approve');
  await batches.until(id, 'completed');
  expect((await desk.ama.open(page)).text).toMatch(/Failures by cause.*safe to try again\. 1 /);
  const { text } = await desk.ama.open(`${page}?show=unpaid`);
  expect([text.includes('declined'), text.includes('Succeeded')]).toEqual([true, false]);
});

testOnServer(
  'the commands check a file, start it and give its results',
  async () => {
    const rows = payroll(2);
    const uploaded = await momogateOn(rig, 'batches', 'upload', fileWith(csv([HEADER, ...rows])), '--json');
    const { id, digest, status } = JSON.parse(uploaded.stdout);
    expect([uploaded.code, status]).toEqual([0, 'ready']);
    expect((await momogateOn(rig, 'batches', 'start', id, '--digest', digest)).stdout).toMatch(/Total +KES 200.00/);
    await batches.until(id, 'completed');
    expect((await momogateOn(rig, 'batches', 'results', id)).stdout.match(/,succeeded,/g)).toHaveLength(2);
    expect(batches.timesPaid(rows)).toEqual([1, 1]);
  },
  120_000,
);
