import { hostname } from 'node:os';
import { expect, jest, test } from '@jest/globals';
import { parse } from 'csv-parse/sync';
import { audit, openAuditLog } from '../../src/cases/audit.js';
import { hashAfter } from '../../src/cases/audit-chain.js';
import { checkAuditLog } from '../../src/cases/audit-check.js';
import { Keyring } from '../../src/db/keyring.js';
import { momogateOn } from '../support/cli.js';
import { rotate } from '../support/keys.js';
import { API_KEY, DATA_KEY, describeRaces } from '../support/rig.js';
import { times } from '../support/samples.js';
import { eventually } from '../support/waiting.js';
import { useConsole } from './visitor.js';

jest.setTimeout(180_000);

describeRaces('the audit log', () => {
  let ahead = 0;
  const desk = useConsole({
    accounts: { mtn: { adapter: 'mtn-momo' } },
    instances: 2,
    surroundings: { clock: () => Date.now() + ahead },
  });
  const { rig } = desk;
  const configured = () => rig.sql(`select actor, summary from audit_log where action = 'configured' order by id`);
  const note = (summary, gateway = rig.gateway, sql) =>
    audit(gateway, { actor: 'ama', action: 'paused', summary }, sql);
  const check = (sql = rig.gateway.database, anchors) => checkAuditLog(sql, rig.setup.keyring, anchors);

  test('has each change of configuration once, with no secret in it', async () => {
    expect(await configured()).toEqual([
      {
        actor: expect.stringContaining(`@${hostname()} (start)`),
        summary: expect.stringContaining('mode: set to test'),
      },
    ]);
    const [app] = rig.gatewayFile.apps;
    const before = rig.accountFiles.mtn.base_url;
    app.api_keys = ['a-second-key-of-the-app', API_KEY];
    app.webhook.url += '?token=in-the-query';
    app.caps = [{ currency: 'XAF', per_day: '9000' }];
    rig.accountFiles.mtn.base_url = 'http://127.0.0.1:9';
    rig.accountFiles.mtn.settings.disbursement = {
      ...rig.accountFiles.mtn.settings.disbursement,
      api_key: 'new-api-key',
    };
    rig.gatewayFile.database_pool = 5;
    expect([await rig.reload(), await rig.reload()]).toEqual([true, true]);
    expect((await configured()).slice(1).map(({ summary }) => summary.split('\n').toSorted())).toEqual([
      [
        'apps.remit.api_keys: 1 added',
        'apps.remit.caps.0.currency: set to XAF',
        'apps.remit.caps.0.per_day: set to 9000',
        expect.stringMatching(/^apps.remit.webhook.url: changed/),
        `providers.mtn.base_url: changed from ${before} to http://127.0.0.1:9`,
        'providers.mtn.settings.disbursement: changed',
      ],
    ]);
    const kept = await rig.everythingKept();
    for (const secret of [API_KEY, DATA_KEY, 'a-second-key', 'in-the-query', 'new-api-key', app.webhook.secrets[0]])
      expect(kept).not.toContain(secret);

    await rig.restart();
    expect((await configured()).slice(2)).toMatchObject([{ summary: 'database_pool: set to 5' }]);
  });

  test('outlasts its first key, and refuses a reload that drops the key in use', async () => {
    const next = 'n'.repeat(32);
    rig.gatewayFile.data_keys = [next];
    expect(await rig.reload()).toBe(false);
    expect(await configured()).toHaveLength(3);
    for (const keys of [[DATA_KEY, next], [next, DATA_KEY], [next]]) {
      if (keys.length === 1) await rotate(rig);
      rig.gatewayFile.data_keys = keys;
      expect(await rig.reload()).toBe(true);
    }
    expect((await configured()).slice(3).map(({ summary }) => summary)).toEqual(
      ['1 added', 'reordered', '1 removed'].map((change) => `data_keys: ${change}`),
    );
    await times(20, (n) => note(`=Entry ${n} \0 \ud800`, rig.services[n % 2].gateway));
    expect(await check()).toMatchObject({ faults: [], seal_checked: true });
  });

  test('can be filtered and exported', async () => {
    const today = new Date().toISOString().slice(0, 10);
    const csv = async (query) => parse((await desk.ama.open(`/audit.csv?${query}`)).html, { columns: true });
    expect(await csv(`action=signed_in&actor=KOF&from=2020-01-01&to=${today}`)).toMatchObject([{ actor: 'kofi' }]);
    expect(await csv('text=entry+7')).toMatchObject([{ summary: expect.stringMatching(/^'=Entry 7/) }]);
    expect([await csv('to=2020-01-01'), await csv('text=%25')]).toEqual([[], []]);
    const { text } = await desk.ama.open('/audit?action=exported');
    expect([text.match(/ama Exported/g).length, text.includes('Entry 7')]).toEqual([4, false]);
    const { stdout } = await momogateOn(
      rig,
      'audit',
      'export',
      '--action',
      'signed_in',
      '--format',
      'jsonl',
      '--to',
      today,
    );
    expect(
      stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line).actor),
    ).toEqual(['ama', 'kofi']);
  });

  /** Runs `work` as the table's owner with the trigger off, and undoes it. */
  async function asOwner(work) {
    const undo = new Error('undo');
    await rig.gateway.database
      .transaction(async (sql) => {
        await sql.query('alter table audit_log disable trigger audit_log_append_only');
        await work(sql);
        throw undo;
      })
      .catch((error) => {
        if (error !== undo) throw error;
      });
  }

  async function rewrite(sql) {
    await sql.query(`update audit_log set actor = 'nobody' where actor = 'kofi'`);
    let hash = '';
    for (const entry of await sql.query('select *, transfer_id as "transferId" from audit_log order by id')) {
      hash = hashAfter(hash, entry);
      await sql.query('update audit_log set hash = $2 where id = $1', [entry.id, hash]);
    }
    return hash;
  }

  const CUT = 'delete from audit_log where id = (select max(id) from audit_log)';
  const run = (statement) => (sql) => sql.query(statement);
  const sealWith = (keys) => async (sql) =>
    sql.query('update audit_head set sealed_hash = $1', [new Keyring(keys).seal(await rewrite(sql), 'the audit log')]);

  test.each([
    ['changes an entry', run(`update audit_log set actor = 'nobody' where actor = 'kofi'`)],
    ['backdates one', run(`update audit_log set at = at - interval '1 day' where actor = 'kofi'`)],
    ['removes one', run(`delete from audit_log where actor = 'kofi'`)],
    ['adds one', run(`insert into audit_log (at, actor, action, summary) values (now(), 'kofi', 'approved', '')`)],
    ['cuts off the last', run(CUT)],
    ['empties it', run('with gone as (delete from audit_head) delete from audit_log')],
    ['works out new hashes', rewrite],
    ['seals them as test mode would', sealWith([])],
  ])('shows when its owner %s, also after the next entry', (_, alter) =>
    asOwner(async (sql) => {
      await alter(sql);
      expect((await check(sql)).faults).not.toEqual([]);
      await note('The next entry', rig.gateway, sql);
      expect((await check(sql)).faults).not.toEqual([]);
    }),
  );

  test('takes in the entries of format 1, and then covers them', () =>
    asOwner(async (sql) => {
      await sql.query(`delete from audit_log where action = 'log_sealed'`);
      await sql.query('with old as (update audit_log set hash = null) update audit_head set sealed_hash = null');
      await openAuditLog({ database: { transaction: (work) => work(sql) }, clock: Date.now, setup: rig.setup });
      expect(await check(sql)).toMatchObject({ faults: [], sealed_since: expect.any(Date) });
      await sql.query(`update audit_log set actor = 'nobody' where actor = 'kofi'`);
      expect((await check(sql)).faults).toHaveLength(1);
    }));

  test('put back to an earlier copy, fails its anchor and is noticed by a running instance', async () => {
    const [{ sealed_hash }] = await rig.sql('select sealed_hash from audit_head');
    await note('Soon to be cut off');
    const verified = await momogateOn(rig, 'verify');
    const [, anchor] = /--anchor (\w+)/.exec(verified.stdout);
    expect(verified).toMatchObject({ code: 0, stdout: expect.stringMatching(/ok +the audit log is unaltered/) });
    ahead += 10_000;
    await eventually(() => expect(rig.logs.join()).toContain(anchor));

    await rig.sql('alter table audit_log disable trigger audit_log_append_only');
    await rig.sql(`with cut as (${CUT}) update audit_head set sealed_hash = $1`, [sealed_hash]);
    expect(await momogateOn(rig, 'verify', '--anchor', anchor)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(`no longer holds the entries up to anchor ${anchor}`),
    });
    ahead += 10_000;
    await eventually(async () => expect((await check()).faults.join()).toContain('found altered'));
  });
});
