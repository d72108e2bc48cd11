import assert from 'node:assert/strict';
import { startedId } from '../../src/domain/ids.js';
import type { Measure } from '../bench.js';
import { figure, median, percentile, verdict } from '../figures.js';
import { flood, post } from '../load.js';
import { ORDER } from '../originals.js';
import { startRequest } from '../rig.js';

/** What the gateway adds to the provider's own time, for a collection that takes one call to the provider. */
export const starts: Measure = async (bench) => {
  const { rig, sizes } = bench;
  const database = await bench.database();
  const { port } = await rig.gateway(database.url);
  const references = Array.from({ length: sizes.starts * 2 }, (_, index) => `start-${index}`);
  const timed = async (to: number, requests: Buffer[]) => (await flood(to, requests, 1)).latencies.slice(-sizes.starts);
  const through = await timed(
    port,
    references.map((reference) => startRequest('remit', reference, { ...ORDER, type: 'collection' })),
  );
  await rig.stopServers();
  const direct = await timed(
    rig.paystackPort,
    references.map((reference) => post('/charge', {}, JSON.stringify({ ...ORDER, reference }))),
  );

  const transfers = references.map((reference) => ({ id: startedId('remit', reference) }));
  const ids = transfers.map(({ id }) => id);
  assert.equal(await database.count(`transfers where id = any($1) and status <> 'initiated'`, [ids]), ids.length);
  await database.endWatch(transfers);
  const added = median(through) - median(direct);
  return [
    `Through the gateway the median is ${figure(median(through), 2)} ms and the p99 ${figure(percentile(through, 0.99), 1)} ms. ` +
      `The provider alone takes ${figure(median(direct), 2)} ms.`,
    `Added: ${figure(added, 2)} ms. ${verdict('under 6 ms', added < 6)}`,
  ];
};
