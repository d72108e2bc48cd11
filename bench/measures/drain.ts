import { SECOND } from '../../src/domain/time.js';
import type { Measure } from '../bench.js';
import { figure, median, percentile, table, verdict } from '../figures.js';
import { type StoredTransfers, OVERDUE } from '../stored-transfers.js';
import { pace, until } from '../load.js';
import { collectionCallback } from '../paystack.js';

const CALLBACKS_PER_SECOND = 100;
/** Enough callbacks are prepared to outlast a drain that is at least this fast. */
const SLOWEST_PER_SECOND = 300;
const PARTS = 4;

/** The seconds that each quarter of the backlog took. In linear time they are all alike. */
async function timeParts(database: StoredTransfers, total: number): Promise<number[]> {
  const seconds: number[] = [];
  let last = { at: performance.now(), left: await database.count(OVERDUE) };
  for (let part = PARTS - 1; part >= 0; part--) {
    let left = last.left;
    await until(
      'the backlog',
      async () => (left = await database.count(OVERDUE)) <= (total * part) / PARTS,
      total / 100,
    );
    const at = performance.now();
    seconds.push(((at - last.at) / SECOND) * (total / PARTS / (last.left - left)));
    last = { at, left };
  }
  return seconds;
}

/** A gateway starts after an outage, with payouts whose callbacks it missed. It queries each, and books it. */
export const drain: Measure = async (bench) => {
  const { rig, sizes } = bench;
  const database = await bench.database();
  const arriving = await database.add(
    'pendingCollection',
    Math.ceil((sizes.overdue / SLOWEST_PER_SECOND) * CALLBACKS_PER_SECOND),
  );
  const backlog = await database.add('pendingPayout', sizes.overdue, { overdue: true });
  const requests = arriving.map(({ key }) => collectionCallback(key));
  const gateway = await rig.gateway(database.url);

  let isOver = false;
  const began = performance.now();
  const [{ result: parts, nodeMs, postgresMs }, sent] = await Promise.all([
    rig.costOf(gateway, sizes.overdue, () => timeParts(database, sizes.overdue).finally(() => (isOver = true))),
    pace(gateway.port, requests, CALLBACKS_PER_SECOND, () => isOver),
  ]);
  const seconds = (performance.now() - began) / SECOND;
  const { peakMegabytes } = await gateway.usage();
  await rig.stopServers();
  await database.checkPaidOnce([...backlog, ...arriving.slice(0, sent.length)]);

  const latencies = sent.map(({ ms }) => ms);
  const spread = Math.max(...parts) / Math.min(...parts);
  return [
    table(
      ['Overdue', 'Seconds', 'By quarter', 'Node CPU ms', 'Postgres CPU ms', 'Peak memory MB'],
      [
        [
          figure(sizes.overdue),
          figure(seconds),
          parts.map((part) => figure(part, 1)).join(', '),
          figure(nodeMs, 2),
          figure(postgresMs, 2),
          figure(peakMegabytes),
        ],
      ],
    ),
    `${figure(sent.length)} callbacks came meanwhile, ${CALLBACKS_PER_SECOND} a second: ` +
      `median ${figure(median(latencies), 1)} ms, p99 ${figure(percentile(latencies, 0.99), 1)} ms.`,
    verdict(
      'linear time (no quarter 1.5 times as long as another), and under 250 MB',
      spread < 1.5 && peakMegabytes < 250,
    ),
  ];
};
