/** Asks a real gateway for lists and pages, and has Postgres log the plan of every statement that they run. */
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { saveOperator } from '../../src/console/operators.js';
import { connect } from '../../src/db/database.js';
import { freePort } from '../../test/support/postgres.js';
import type { Measure } from '../bench.js';
import { namesOf, TIMELINE_EVERY } from '../copies.js';
import { figure, table, verdict } from '../figures.js';
import type { StoredTransfers } from '../stored-transfers.js';
import { TABLES } from '../originals.js';
import { type App, asApp } from '../rig.js';

type Sample = Record<'id' | 'reference' | 'phone' | 'receipt' | 'event', string>;
type Plan = Record<'Node Type' | 'Relation Name', string> &
  Partial<
    Record<'Actual Rows' | 'Actual Loops' | 'Rows Removed by Filter' | 'Rows Removed by Index Recheck', number>
  > & { Plans?: Plan[] };

const OPERATOR = { name: 'bench', password: 'the password of the benchmark' };
const EXPLAIN = [
  'session_preload_libraries=auto_explain',
  ...['log_min_duration=0', 'log_analyze=on', 'log_timing=off', 'log_format=json'].map((one) => `auto_explain.${one}`),
];
const LOG_DELAY_MS = 50;

const listsOf = ({ id, reference }: Sample): [App, string][] => [
  ...['', '?status=succeeded', '?status=failed', '?status=reversed', '?type=payout', '?type=refund'].flatMap(
    (filter): [App, string][] => [
      ['remit', `/v1/transfers${filter}`],
      ['small', `/v1/transfers${filter}`],
    ],
  ),
  ['remit', '/v1/transfers?type=collection&status=failed'],
  ['remit', `/v1/transfers?after=${id}`],
  ['remit', `/v1/transfers?reference=${reference}`],
  ['remit', `/v1/transfers?parent_id=${id}`],
  ['remit', `/v1/transfers/${id}/timeline`],
  ['remit', '/v1/events'],
  ['small', '/v1/events'],
];

const pagesOf = (sample: Sample): string[] => [
  '/',
  '/?period=7d',
  ...Object.values(sample).map((text) => `/search?q=${encodeURIComponent(text)}`),
  ...['', '?status=open', '?status=failed', '?type=refund', '?account=mtn'].map((filter) => `/transfers${filter}`),
  `/transfers/${sample.id}`,
  '/cases',
  '/statements',
  '/totals',
  '/audit',
  '/metrics',
];

async function signIn(database: StoredTransfers, admin: string): Promise<string> {
  const pool = connect({ url: database.url, poolSize: 1, prepare: false });
  await saveOperator(pool, { ...OPERATOR, role: 'viewer' }).finally(() => pool.close());
  const reply = await fetch(`${admin}/sign-in`, {
    method: 'POST',
    body: new URLSearchParams(OPERATOR),
    redirect: 'manual',
  });
  return reply.headers.get('set-cookie')?.split(';')[0] ?? '';
}

const nodesOf = (plan: Plan): Plan[] => [plan, ...(plan.Plans ?? []).flatMap(nodesOf)];

/** The steps that read one of the large tables, in the plans of this part of the log. */
const scansIn = (log: string): Plan[] =>
  log
    .split('\n')
    .slice(0, -1)
    .flatMap((line) => (JSON.parse(line) as { message: string }).message.split('  plan:\n').slice(1))
    .flatMap((json) => nodesOf((JSON.parse(json) as { Plan: Plan }).Plan))
    .filter((node) => node['Relation Name'] in TABLES && node['Node Type'].endsWith('Scan'));

const rowsReadBy = (scan: Plan): number =>
  ((scan['Actual Rows'] ?? 0) + (scan['Rows Removed by Filter'] ?? 0) + (scan['Rows Removed by Index Recheck'] ?? 0)) *
  (scan['Actual Loops'] ?? 0);

export const reads: Measure = async (bench) => {
  const { rig, sizes } = bench;
  const database = await bench.database(sizes.storedLarge);
  const [found] = await database.sql<Omit<Sample, 'phone'>>(
    `select id, reference, receipt, (select min(id) from events where transfer_id = t.id) as event from transfers t
     where created_at < now() - interval '40 days' and app_id = 'remit' and receipt is not null
       and split_part(reference, '-', 2)::int % ${TIMELINE_EVERY} = 0 order by created_at desc limit 1`,
  );
  assert.ok(found);
  const sample = { ...found, phone: namesOf(Number(found.reference.split('-')[1])).phone };
  const adminPort = await freePort();
  const options = encodeURIComponent(EXPLAIN.map((setting) => `-c ${setting}`).join(' '));
  const { port } = await rig.gateway(`${database.url}?options=${options}`, { admin: { port: adminPort } });
  const admin = `http://127.0.0.1:${adminPort}`;
  const cookie = await signIn(database, admin);

  async function visit(who: string, origin: string, path: string, headers: Record<string, string>) {
    const logged = readFileSync(rig.postgresLog).lastIndexOf('\n') + 1;
    const began = performance.now();
    const reply = await fetch(origin + path, { headers, redirect: 'manual' });
    assert.ok(reply.status === 200 || reply.status === 303, `${path} gave ${reply.status}: ${await reply.text()}`);
    assert.doesNotMatch(reply.headers.get('location') ?? '', /sign-in/);
    const ms = performance.now() - began;
    await sleep(LOG_DELAY_MS);
    const scans = scansIn(readFileSync(rig.postgresLog).subarray(logged).toString());
    const rows = Math.max(0, ...scans.map(rowsReadBy));
    // Walking most of an index is a scan of the table too.
    const scanned = scans.some((scan) => scan['Node Type'] === 'Seq Scan') || rows > sizes.storedLarge * 0.9;
    return { scanned, cells: [who, path, figure(ms), figure(rows), scanned ? 'YES' : 'no'] };
  }

  const visits = [];
  for (const [app, path] of listsOf(sample))
    visits.push(await visit(app, `http://127.0.0.1:${port}`, path, asApp(app)));
  for (const path of pagesOf(sample)) visits.push(await visit('operator', admin, path, { cookie }));
  return [
    table(
      ['Who', 'Request', 'ms', 'Most rows read by a step', 'Scans a table'],
      visits.map(({ cells }) => cells),
    ),
    verdict(
      'no plan scans a table',
      visits.every(({ scanned }) => !scanned),
    ),
  ];
};
