import { expect, test } from '@jest/globals';
import { describeRaces, withRig } from '../support/rig.js';
import { LATER, mpesaPayout, times } from '../support/samples.js';
import { eventually } from '../support/waiting.js';

const PAYOUTS = 5000;
const PER_TENTH_OF_A_SECOND = 12;

describeRaces('salary day', () => {
  test(
    '5,000 payouts made during an outage, to a provider that then throttles, are each paid once',
    () =>
      withRig(
        {
          instances: 2,
          accounts: { mpesa: {} },
          app: { webhook: undefined },
          gateway: { provider_timeout: '30s', reconcile: { first_after: '20s', max_interval: '15m' } },
        },
        async (rig) => {
          const { mpesa } = rig.sims;
          for (const { gateway } of rig.services) gateway.log.level = 'error';
          await mpesa.goDown();
          await times(20, async (lane) => {
            for (let n = lane; n < PAYOUTS; n += 20)
              await rig.start({ ...mpesaPayout, amount: `${100 + n}` }, { ...LATER, instance: n % 2 });
          });

          const windows = new Map();
          let throttled = 0;
          mpesa.interfere = () => {
            const window = Math.floor(Date.now() / 100);
            windows.set(window, (windows.get(window) ?? 0) + 1);
            return windows.get(window) > PER_TENTH_OF_A_SECOND && ++throttled ? 'throttle' : undefined;
          };
          await mpesa.listen();
          await eventually(async () => expect(await rig.count('succeeded')).toBe(PAYOUTS), 540_000);

          expect(throttled).toBeGreaterThan(0);
          const amounts = mpesa.payments.map(({ amount }) => amount).toSorted((a, b) => (a < b ? -1 : 1));
          expect(amounts).toEqual(Array.from({ length: PAYOUTS }, (_, n) => BigInt(100 + n) * 1000n));
          expect(
            await rig.sql(
              `select type, count(*)::int, bool_and(delta = (select amount from transfers where id = transfer_id)) as right from events group by 1`,
            ),
          ).toEqual([{ type: 'transfer.succeeded', count: PAYOUTS, right: true }]);
          expect(await rig.openCases()).toEqual([]);
        },
      ),
    900_000,
  );
});
