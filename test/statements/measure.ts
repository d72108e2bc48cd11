/** Imports a large statement into a private PostgreSQL: `npx tsx test/statements/measure.ts [ROWS] [CLI]`. */
import { execFileSync, spawnSync } from 'node:child_process';
import {
  closeSync,
  createWriteStream,
  mkdirSync,
  mkdtempSync,
  openSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { stringify } from 'yaml';
import { mpesaProtocol } from '../../providers/mpesa/simulator.js';
import { newAttempt } from '../../src/domain/transfer/attempt.js';
import { STATE_VERSION } from '../../src/store/state-schema.js';
import { runSql, startCluster } from '../support/postgres.js';

const [count = '1000000', cli = 'dist/src/cli/main.js'] = process.argv.slice(2);
const rows = Number(count);
const START = Date.parse('2026-03-14T00:00:00Z');
const PEAK = `data:text/javascript,process.on('exit', () => console.error('peak RSS in MB:', Math.round(process.resourceUsage().maxRSS * 1024 / 1e6)))`;

// One payment a second. One row in ten is unknown to the gateway, and one in a thousand has another amount.
const TRANSFERS = `
  with booked as (
    insert into transfers (id, version, app_id, type, status, account_id, mode, currency, amount, settled, refunded,
      reversed, receipt, provisional, created_at, updated_at, settled_at, expires_at, origin, wallet, moved, disputed,
      awaits_payer, state)
    select 'tr_' || left(md5(n::text), 24), 1, 'remit', 'collection', 'succeeded', 'mpesa', 'test', 'KES', 125000, 125000,
      0, 0, 'T' || n, false, at, at, at, at, 'app', 'KES', 125000, false, false, $3
    from generate_series(1, $1) n, lateral (select $2::timestamptz + n * interval '1 second' as at) time where n % 10 <> 0
    returning id, receipt, settled_at
  ), posted as (
    insert into postings (id, account_id, wallet, currency, kind, contra, amount, transfer_id, occurred_at, recorded_at)
    select md5(id)::uuid, 'mpesa', 'KES', 'KES', 'principal', 'app:remit', 1250, id, settled_at, settled_at from booked
  ) insert into refs select 'mpesa', kind, left(upper(kind), 1) || receipt, id from booked, unnest(array['key', 'checkout']) kind`;

const STATE = {
  version: STATE_VERSION,
  routing: {},
  facts: { moved: '125000' },
  main: 0,
  attempts: [newAttempt('collection', { account: 'mpesa', key: 'k' }, START)],
  openCases: [],
  told: [],
  reached: ['succeeded'],
  postings: 1,
};

function* statement() {
  yield 'Receipt No.,Completion Time,Details,Transaction Status,Paid In,Withdrawn,Balance,Other Party Info,A/C No.\n';
  for (let n = 1, balance = 0; n <= rows; n++) {
    const time = new Date(START + n * 1000 + 3 * 3_600_000).toISOString().slice(0, 19).replace('T', ' ');
    const amount = n % 1000 === 1 ? 1200 : 1250;
    balance += amount;
    yield `T${n},${time},Pay Bill Online,Completed,${amount}.00,,${balance}.00,254722***456 - A CUSTOMER,KT${n}\n`;
  }
}

const cluster = await startCluster();
const folder = mkdtempSync(join(tmpdir(), 'momogate-measure-'));
try {
  const apps = [{ id: 'remit', api_keys: ['unused'], providers: ['mpesa'] }];
  const account = {
    adapter: 'mpesa',
    mode: 'test',
    base_url: 'http://127.0.0.1:9',
    settings: mpesaProtocol().settings,
  };
  mkdirSync(join(folder, 'providers'));
  writeFileSync(
    join(folder, 'gateway.yaml'),
    stringify({ public_url: 'http://127.0.0.1', database_url: cluster.url, apps }),
  );
  writeFileSync(join(folder, 'providers', 'mpesa.yaml'), stringify(account));
  execFileSync(process.execPath, [cli, 'cases', 'list', '--config', folder]);
  await runSql(cluster.url, TRANSFERS, [rows, new Date(START), STATE]);
  await runSql(cluster.url, 'vacuum analyze');
  const [file, report] = [join(folder, 'statement.csv'), join(folder, 'report.json')];
  await pipeline(statement(), createWriteStream(file));

  const output = openSync(report, 'w');
  const began = performance.now();
  const command = [cli, 'statements', 'import', file, '--provider', 'mpesa', '--config', folder, '--json'];
  spawnSync(process.execPath, ['--import', PEAK, ...command], {
    stdio: ['ignore', output, 'inherit'],
    timeout: 1_200_000,
  });
  const seconds = Math.round((performance.now() - began) / 1000);
  closeSync(output);
  const [{ summary }] = await runSql(cluster.url, 'select summary from statement_imports');
  console.log({ seconds, fileBytes: statSync(file).size, reportBytes: statSync(report).size }, summary, summary.float);
} finally {
  rmSync(folder, { recursive: true });
  await cluster.stop();
}
