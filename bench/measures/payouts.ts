import assert from 'node:assert/strict';
import { startedId } from '../../src/domain/ids.js';
import { SECOND } from '../../src/domain/time.js';
import type { Measure } from '../bench.js';
import { figure, table, verdict } from '../figures.js';
import { flood, until } from '../load.js';
import { startRequest } from '../rig.js';

const CONNECTIONS = 32;

/** Start, send, callback, confirming query and webhook. MTN's callbacks are unsigned, so each needs the query. */
export const payouts: Measure = async (bench) => {
  const { rig, sizes } = bench;
  const database = await bench.database();
  const gateway = await rig.gateway(database.url);
  const order = {
    ...rig.mtn.protocol.flows.find(({ request }) => request.type === 'payout')?.request,
    provider: 'mtn',
  };
  const references = Array.from({ length: sizes.payouts * 2 }, (_, index) => `payout-${index}`);

  async function pay(some: string[]) {
    const requests = some.map((reference) => startRequest('hooked', reference, order));
    const ids = some.map((reference) => startedId('hooked', reference));
    const [began, usage] = [performance.now(), process.cpuUsage()];
    await flood(gateway.port, requests, CONNECTIONS);
    await until('webhooks', () => ids.every((id) => rig.paidAt.has(id)));
    const { user, system } = process.cpuUsage(usage);
    return {
      perSecond: (some.length * SECOND) / (performance.now() - began),
      ownMs: (user + system) / 1000 / some.length,
    };
  }

  await pay(references.slice(sizes.payouts));
  const { result, nodeMs, postgresMs } = await rig.costOf(gateway, sizes.payouts, () =>
    pay(references.slice(0, sizes.payouts)),
  );
  await rig.stopServers();
  const transfers = references.map((reference) => ({ id: startedId('hooked', reference) }));
  await database.endWatch(transfers);
  await database.checkPaidOnce(transfers);
  assert.equal(rig.mtn.payments.filter(({ state }) => state === 'succeeded').length, transfers.length);
  return [
    table(
      ['Payouts', 'A second', 'Gateway CPU ms', 'Postgres CPU ms', 'Simulator and app CPU ms'],
      [
        [
          figure(sizes.payouts),
          figure(result.perSecond),
          ...[nodeMs, postgresMs, result.ownMs].map((ms) => figure(ms, 2)),
        ],
      ],
    ),
    verdict('under 2.5 ms of gateway CPU', nodeMs < 2.5),
  ];
};
