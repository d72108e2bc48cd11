import { SECOND } from '../../src/domain/time.js';
import type { Measure } from '../bench.js';
import { figure, percentile, table, verdict } from '../figures.js';
import { flood, pace, until } from '../load.js';
import { collectionCallback } from '../paystack.js';

const PER_SECOND = 200;
const WARM_UP = 1000;
const FIRST_AFTER = 20 * SECOND;

/** From the moment that a callback is sent until the app has the event. */
export const webhooks: Measure = async (bench) => {
  const { rig, sizes } = bench;
  const database = await bench.database();
  const transfers = await database.add('hookedCollection', WARM_UP + (sizes.webhookMs / SECOND) * PER_SECOND);
  const requests = transfers.map(({ key }) => collectionCallback(key));
  const delivered = (count: number) =>
    until('webhooks', () => transfers.slice(0, count).every(({ id }) => rig.paidAt.has(id)));
  const { port } = await rig.gateway(database.url);
  await flood(port, requests.slice(0, WARM_UP), 4);
  await delivered(WARM_UP);
  await database.endWatch(transfers.slice(0, WARM_UP));

  const sent = await pace(port, requests.slice(WARM_UP), PER_SECOND);
  await delivered(transfers.length);
  await rig.stopServers();
  await database.endWatch(transfers);
  await database.checkPaidOnce(transfers);

  const delays = sent.map(({ sentAt }, index) => Number(rig.paidAt.get(transfers[WARM_UP + index]?.id ?? '')) - sentAt);
  const beforeWatch = (FIRST_AFTER / SECOND) * PER_SECOND;
  const parts = {
    All: delays,
    'Before the watch begins': delays.slice(0, beforeWatch),
    'Beside the watch': delays.slice(beforeWatch),
  };
  const rows = Object.entries(parts).map(([name, part]) => [
    name,
    figure(part.length),
    ...[0.5, 0.95, 0.99].map((share) => figure(percentile(part, share), 1)),
  ]);
  return [
    table([`${PER_SECOND} a second`, 'Callbacks', 'Median ms', 'p95 ms', 'p99 ms'], rows),
    verdict('p95 under 25 ms', percentile(delays, 0.95) < 25),
  ];
};
