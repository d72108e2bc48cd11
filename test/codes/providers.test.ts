import { expect, test } from '@jest/globals';
import { simulators } from '../../providers/simulators.js';
import { listCodes } from '../../src/codes/list.js';
import { Player } from '../conformance/player.js';
import { useRig } from '../support/rig.js';
import { eventually } from '../support/waiting.js';
import { CONFIRMED, failedAs, map } from './operator.js';

const names = Object.keys(simulators);
const rig = useRig({ accounts: Object.fromEntries(names.map((name) => [name, {}])) });

test.each(names)('%s: an unlisted status is counted, and its meaning settles the transfer', async (account) => {
  const player = new Player(rig, account);
  const { flows } = player.sim.protocol;
  const flow = flows.find(({ request }) => request.type === 'payout') ?? flows[0];
  const transfer = await player.play(flow, { outcome: 'unlisted' });
  const found = await eventually(async () => {
    const waitedOn = (await listCodes(rig.gateway, account)).find(({ waiting, yaml }) => waiting === 1 && yaml);
    expect(waitedOn).toBeDefined();
    return waitedOn;
  });
  expect(found.seen_in[0].sample).toContain(found.code);
  expect(JSON.stringify(found.seen_in.map(({ sample }) => sample))).not.toMatch(/\d{6}|@/);
  expect((await rig.transfer(transfer.id)).status).toBe('pending');

  await map(rig, account, { [found.code]: CONFIRMED });
  await rig.until(transfer.id, failedAs('confirmed'));
  expect(player.payments(transfer)).toHaveLength(1);
  expect(player.movedFor(transfer)).toBe(0n);
});
