import assert from 'node:assert/strict';
import { SECOND } from '../../src/domain/time.js';
import type { Measure } from '../bench.js';
import { figure, table } from '../figures.js';
import { OVERDUE } from '../stored-transfers.js';
import { until } from '../load.js';
import { playRound, scoreOf, scoreTable, warmUp } from '../rounds.js';

/** What it costs to query paid transfers again, and how many callbacks are handled while that runs at full speed. */
export const watch: Measure = async (bench) => {
  const { rig, sizes } = bench;
  const database = await bench.database();
  const server = await rig.gateway(database.url);
  const contender = { label: 'momogate, watch at full speed', server, books: database };
  await warmUp(rig, [contender]);

  const rows: string[][] = [];
  const count = sizes.watched / 4;
  for (const [name, kind] of [
    ['Paystack collection', 'paidCollection'],
    ['Paystack payout', 'paidPayout'],
  ] as const) {
    const earlierCalls = rig.calls;
    const transfers = await database.add(kind, count, { overdue: true });
    const { result, nodeMs, postgresMs } = await rig.costOf(server, count, async () => {
      await until('the watch to begin', async () => (await database.count(OVERDUE)) < count);
      const [began, left] = [performance.now(), await database.count(OVERDUE)];
      await until('the watch', async () => (await database.count(OVERDUE)) === 0, 200);
      return (left * SECOND) / (performance.now() - began);
    });
    await database.endWatch(transfers);
    await database.checkPaidOnce(transfers);
    rows.push([
      name,
      figure((rig.calls - earlierCalls) / count, 2),
      figure(result),
      figure(nodeMs, 2),
      figure(postgresMs, 2),
    ]);
  }

  const backlog = await database.add('paidCollection', sizes.watched, { overdue: true });
  const round = await playRound(rig, contender, sizes.callbacks, 64);
  assert.ok(await database.count(OVERDUE), 'The watch ran out of work before the round ended.');
  await rig.stopServers();
  await database.endWatch(backlog);
  bench.bars.push({ label: contender.label, perSecond: [round.perSecond], p99: round.p99, isGateway: true });
  return [
    table(['A check of a paid', 'Calls to the provider', 'A second', 'Node CPU ms', 'Postgres CPU ms'], rows),
    scoreTable([scoreOf(contender.label, [round])]),
  ];
};
