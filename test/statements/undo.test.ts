import { expect, test } from '@jest/globals';
import { readAudit } from '../../src/cases/audit-search.js';
import { importStatement } from '../../src/statements/import.js';
import { undoImport } from '../../src/statements/undo.js';
import { signedIn, useConsole } from '../console/visitor.js';
import { statementOf } from '../float/statement.js';
import { book } from './books.js';
import { useFiles } from './files.js';

const desk = useConsole({ accounts: { one: { adapter: 'mpesa' }, two: { adapter: 'mpesa' } } });
const { rig } = desk;
const write = useFiles();

const at = (clock) => `2025-03-04T${clock}:00+03:00`;
const run = (account, lines) =>
  importStatement(rig.gateway, {
    account,
    file: write(statementOf(5000, lines)),
    from: '2025-03-04',
    to: '2025-03-04',
  });
const undo = ({ import_id }) => undoImport(rig.gateway, import_id, async () => undefined);

async function paid(account, receipt, clock) {
  const id = await book(rig, { account, type: 'payout', at: at(clock), amount: 10_000, receipt });
  return { id, at: at(clock), receipt, amount: -100 };
}

const books = async (account) => ({
  sums: await rig.sql(
    'select kind, sum(amount)::int from postings where account_id = $1 group by 1 having sum(amount) <> 0 order by 1',
    [account],
  ),
  cases: await rig.sql('select key from cases where account_id = $1 and closed_at is null order by 1', [account]),
});

test('the console undoes an import with its postings and cases, and the same file then opens them again', async () => {
  const [listed, missing] = [await paid('one', 'A1', '10:00'), await paid('one', 'A2', '11:00')];
  const before = await books('one');
  const lines = [
    listed,
    { ...listed, kind: 'fee', amount: -13 },
    { at: at('12:00'), receipt: 'A3', amount: -70 },
    { at: at('13:00'), receipt: 'A4', kind: 'withdrawal', amount: -900 },
    { at: at('14:00'), receipt: 'A5', amount: -1, hidden: true },
    { at: at('15:00'), receipt: 'A6', kind: 'top_up', amount: 400 },
  ];
  const { import_id, cases_opened } = await run('one', lines);
  const imported = await books('one');
  expect([cases_opened, imported.sums.length]).toEqual([4, 5]);

  const path = `/statements/${import_id}`;
  const viewer = await signedIn(rig, 'efua', 'viewer');
  expect((await viewer.open(path)).forms.map(({ action }) => action)).not.toContain(`${path}/undo`);
  const page = await desk.ama.complete(path, '/undo', { reason: 'The wrong short code' });
  expect(page.notice).toMatch(/Cases closed: 4, opened again: 0. Reversing postings: 4./);
  expect(page.text).toContain('Undone');
  expect(await books('one')).toEqual(before);
  expect(await rig.transfer(missing.id)).toMatchObject({ status: 'succeeded', needs_review: false });
  expect(await rig.sql(`select actor from audit_log where action = 'undid_import'`)).toEqual([{ actor: 'ama' }]);
  const [entry] = await readAudit(rig.gateway.database, { action: 'undid_import' }, undefined, 1);
  expect(entry.summary).toMatch(/Reversing postings: 4: The wrong short code$/);
  expect((await desk.ama.open(`/transfers/${missing.id}`)).text).toContain(`Statement import ${import_id} was undone.`);
  await expect(undo({ import_id })).rejects.toThrow('already undone');

  await run('one', lines);
  expect(await books('one')).toEqual(imported);
});

test('what another import also has stays, and a case that the undone import closed is open again', async () => {
  const [listed, missing] = [await paid('two', 'B1', '10:00'), await paid('two', 'B2', '11:00')];
  const lines = [listed, { ...listed, kind: 'fee', amount: -13 }];
  const [first, again] = [await run('two', lines), await run('two', lines)];
  const standing = await books('two');
  expect(await undo(first)).toMatchObject({ cases_closed: 0, postings_reversed: 0, lines_kept: 2 });

  const closing = await run('two', [...lines, missing]);
  expect(await rig.openCases(missing.id)).toEqual([]);
  expect(await undo(closing)).toMatchObject({ cases_reopened: 1 });
  expect(await books('two')).toEqual(standing);

  await undo(again);
  expect(await rig.brokenRules()).toEqual([]);
  expect(await books('two')).toEqual({ sums: [{ kind: 'principal', sum: -200 }], cases: [] });
});
