import { beforeAll, expect, test } from '@jest/globals';
import { pageOf, signedIn, useConsole } from './visitor.js';

const desk = useConsole({ accounts: { mtn: { adapter: 'mtn-momo' } } });
const { rig } = desk;
const PASSPORT = 'P7654321';
const visitors = {};
let transfer;

beforeAll(async () => {
  for (const role of ['support', 'finance', 'viewer']) visitors[role] = await signedIn(rig, role, role);
  visitors.operator = desk.ama;
  const sender = { first_name: 'Ada', last_name: 'Example', country: 'GB', id_type: 'passport', id_number: PASSPORT };
  transfer = await desk.begin('mtn', 'payout', { outcome: 'hang' }, { sender });
  // Some providers quote the request in their reply.
  await rig.sql('update history set detail = $2 where transfer_id = $1', [
    transfer.id,
    JSON.stringify([{ reply: `payerIdentificationNumber ${PASSPORT} is noted` }]),
  ]);
});

async function rolesThat(request) {
  const allowed = [];
  for (const [role, visitor] of Object.entries(visitors))
    if ((await request(visitor)).status !== 403) allowed.push(role);
  return allowed.join(' ');
}

test.each([
  [
    '/ /transfers /search?q=x /cases /cases/held /codes /providers /providers/mtn /time-zone',
    'support finance viewer operator',
  ],
  [
    '/statements /statements/1 /totals /totals.csv /movements.csv /transfers.csv /float /float/proof /float/journal.csv',
    'finance viewer operator',
  ],
  ['/audit /audit.csv /audit/', 'viewer operator'],
])('%s are for: %s', async (paths, roles) => {
  for (const path of paths.split(' ')) expect(await rolesThat((visitor) => visitor.request(path))).toBe(roles);
});

test.each([
  ['/accounts/mtn/balance', 'finance operator'],
  ['/float/entries/1/approve', 'finance operator'],
  ['/decisions/1/approve', 'operator'],
  ['/transfers/none/cancel', 'operator'],
  ['/case-groups/close', 'operator'],
  ['/case-groups/propose', 'operator'],
  ['/decisions/approve', 'operator'],
  ['/pauses', 'operator'],
  ['/pauses/end', 'operator'],
])('the form %s is for: %s', async (action, roles) => {
  const send = async (visitor) => visitor.post(action, (await visitor.form('/cases', '/sign-out')).fields);
  expect(await rolesThat(send)).toBe(roles);
});

test('a page offers only the links and forms that the role may use', async () => {
  expect((await visitors.support.open('/')).html).not.toMatch(
    /href="\/(statements|totals|audit|float)|class="balance"/,
  );
  const actionsOn = async (path) => (await visitors.finance.open(path)).forms.map(({ action }) => action);
  expect(await actionsOn('/statements')).toEqual(['/sign-out', '/statements']);
  expect(await actionsOn(pageOf(transfer))).toEqual(['/sign-out']);
});

test("a document number is on no transfer's page, and seeing it is audited", async () => {
  for (const visitor of Object.values(visitors))
    expect((await visitor.open(pageOf(transfer))).html).not.toContain(PASSPORT);
  expect((await visitors.viewer.open(pageOf(transfer))).text).toContain('payerIdentificationNumber [redacted]');
  expect((await visitors.support.open(pageOf(transfer))).text).not.toMatch(/Payload|Show document/);
  const path = `${pageOf(transfer)}/documents`;
  expect(await rolesThat((visitor) => visitor.request(path))).toBe('viewer operator');
  expect(await desk.audited(transfer.id)).toEqual(['viewer saw_documents', 'ama saw_documents']);
  expect((await desk.ama.open(path)).text).toContain(PASSPORT);
  expect((await desk.ama.open('/audit')).text).not.toContain(PASSPORT);
});
