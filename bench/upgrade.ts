/**
 * Upgrades a database of release 0.1.0 with the real command, on a private Postgres, and kills it once on the way:
 *
 *   npm run build && npx tsx bench/upgrade.ts 1000000
 *
 * The transfers are copies of some that the release wrote. A million need about 20 GB of disk.
 */
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { mtnMomoProtocol } from '../providers/mtn-momo/simulator.js';
import { Simulator } from '../src/simulator/simulator.js';
import { runSql, startCluster } from '../test/support/postgres.js';
import { dump } from '../test/upgrade/format-1/dump.js';
import { figure } from './figures.js';
import { withoutIndexes } from './indexes.js';
import { rowsOf } from './sql.js';

const MAIN = fileURLToPath(new URL('../dist/src/cli/main.js', import.meta.url));
const ORIGINALS = ['mtn payout', 'mpesa collection', 'fee'];
const REPORT_MEMORY = `data:text/javascript,
  const report = () => console.error('peak kB', process.resourceUsage().maxRSS);
  setInterval(report, 200).unref();
  process.on('exit', report);`;

async function seed(url: string, count: number): Promise<void> {
  await runSql(url, dump.sql);
  const ids = `'{${ORIGINALS.map((name) => dump.named[name]).join()}}'::text[]`;
  await runSql(
    url,
    `create table some_transfers as select array_position(${ids}, id) - 1 as place, t from transfers t where id = any(${ids});
     create table some_events as select array_position(${ids}, transfer_id) - 1 as place, e from events e where transfer_id = any(${ids});
     create table some_history as select array_position(${ids}, transfer_id) - 1 as place, h from history h where transfer_id = any(${ids});
     create table some_callbacks as select array_position(${ids}, transfer_id) - 1 as place, c from callbacks c where transfer_id = any(${ids});
     truncate transfers, events, history, callbacks, refs, cases, decisions`,
  );
  const copies = (originals: string) => `
    (select serial, 'tr_' || left(md5(serial::text), 24) as id, date_trunc('second', now()) - (${count} - serial) * interval '5 s' as at,
       '+23355' || lpad((serial * 7919::bigint % 299993)::text, 7, '0') as phone
     from generate_series(1, ${count}) serial) copy,
    lateral (select * from ${originals} where place = serial % ${ORIGINALS.length} offset 0) original`;
  const copyRows = async (table: string, row: string, changed: Record<string, string>) => {
    const columns = await rowsOf<{ name: string }>(
      url,
      `select attname as name from pg_attribute where attrelid = $1::regclass and attnum > 0 order by attnum`,
      [table],
    );
    const values = columns.map(({ name }) => changed[name] ?? `(${row}).${name}`);
    await runSql(
      url,
      `insert into ${table} overriding system value select ${values.join()} from ${copies(`some_${table}`)}`,
    );
  };
  const ordinal = 'serial * 4 + (e).sequence';
  await withoutIndexes(url, ['transfers', 'events', 'history', 'callbacks'], async () => {
    await Promise.all([
      copyRows('transfers', 't', { id: 'id', reference: 'id', receipt: 'id', phone: 'phone', created_at: 'at' }),
      copyRows('events', 'e', {
        id: `'evt_' || md5(id || (e).id)`,
        transfer_id: 'id',
        body: 'replace((e).body, (e).transfer_id, id)',
        created_at: 'at',
        n: ordinal,
        position: ordinal,
      }),
      copyRows('history', 'h', { transfer_id: 'id' }),
      copyRows('callbacks', 'c', { id: 'md5(id || (c).id)::uuid', transfer_id: 'id' }),
    ]);
  });
  await runSql(url, 'drop table some_transfers, some_events, some_history, some_callbacks');
  await runSql(url, 'vacuum analyze');
}

function writeConfig(folder: string, database_url: string, { url, protocol }: Simulator): void {
  const apps = [{ id: 'remit', api_keys: ['the-key-of-the-benchmark-app'], providers: ['mtn'] }];
  const account = { adapter: 'mtn-momo', mode: 'test', base_url: url, settings: protocol.settings };
  mkdirSync(join(folder, 'providers'));
  writeFileSync(join(folder, 'gateway.yaml'), stringify({ public_url: 'http://127.0.0.1', database_url, apps }));
  writeFileSync(join(folder, 'providers/mtn.yaml'), stringify(account));
}

/** Any command that opens the gateway migrates. This one then does next to nothing. */
async function upgrade(folder: string, killAfter = Infinity): Promise<void> {
  const began = performance.now();
  const command = ['--import', REPORT_MEMORY, MAIN, 'operators', 'list', '--config', folder];
  const child = spawn(process.execPath, command, { stdio: ['ignore', 'ignore', 'pipe'] });
  const closed = once(child, 'close');
  let peakKb = 0;
  for await (const line of createInterface(child.stderr)) {
    if (line.startsWith('peak kB')) peakKb = Number(line.split(' ')[2]);
    else console.log(line);
    if (Number(/(\d+) of \d+ transfers/.exec(line)?.[1]) > killAfter) child.kill('SIGKILL');
  }
  const [code, signal] = await closed;
  assert.ok(code === 0 || child.killed, 'The upgrade failed.');
  const seconds = figure((performance.now() - began) / 1000);
  console.log(`${signal ? 'Killed' : 'Finished'} after ${seconds} s. Peak memory: ${figure(peakKb / 1024)} MB.`);
}

const count = Number(process.argv[2] ?? 100_000);
const postgres = await startCluster({ shared_buffers: '256MB', max_wal_size: '2GB' });
const simulator = await new Simulator(mtnMomoProtocol()).listen();
const folder = mkdtempSync(join(tmpdir(), 'momogate-bench-'));
try {
  await seed(postgres.url, count);
  writeConfig(folder, postgres.url, simulator);
  await upgrade(folder, count / 10);
  await upgrade(folder);
  const counted = `select count(*)::int from transfers union all select count(*)::int from postings where kind = 'principal'`;
  assert.deepEqual(await runSql(postgres.url, counted), [{ count }, { count }]);
  console.log(`${figure(count)} transfers, each posted once.`);
} finally {
  await Promise.all([simulator.stop(), postgres.stop()]);
  rmSync(folder, { recursive: true });
}
