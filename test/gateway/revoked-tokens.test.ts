import { expect, test } from '@jest/globals';
import { describeRaces, withRig } from '../support/rig.js';
import { MTN, mtnPayout } from '../support/samples.js';

describeRaces('two instances that share an access token', () => {
  test(
    'one whose token is revoked logs in, though the token that the other has stored is revoked too',
    () =>
      // With no callbacks and no queries, only the sends use a token.
      withRig(
        {
          accounts: MTN,
          instances: 2,
          gateway: { reconcile: { first_after: '1h', max_interval: '1h', review_after: '2h' } },
        },
        async (rig) => {
          const sim = rig.sims.mtn;
          sim.script = () => ({ loseCallbacks: true });
          const send = async (instance) => (await rig.start(mtnPayout, { instance })).status;
          const statuses = [await send(1)];
          for (const instance of [0, 1]) {
            sim.killTokens();
            statuses.push(await send(instance));
          }
          expect(statuses).toEqual(['pending', 'pending', 'pending']);
          expect([sim.payments.length, await rig.openCases()]).toEqual([3, []]);
        },
      ),
    60_000,
  );
});
