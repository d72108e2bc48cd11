/** A burst of payouts at an account with limits, whose provider also answers 429 for a while. */
import type { Actor } from '../actor.js';
import { breach, judged } from '../audit/findings.js';
import { writeScript } from '../scripts.js';
import { flowOf, inYaml } from './accounts.js';
import type { Planning, Play } from './play.js';

const ACCOUNT = 'limited';
const PER_SECOND = 5;
const PAYOUTS = 20;

export function rateLimits({ name }: Planning): Play {
  const account = inYaml('KE', ['KES'], { file: { limits: { per_second: PER_SECOND, concurrent: 4 } } });
  const flow = flowOf(account, 'payout');
  /** Counted from before the first call, so that a delay on the way can only lower the rate that is seen. */
  const samples: { seconds: number; calls: number }[] = [];

  async function act(actor: Actor): Promise<void> {
    const provider = actor.provider(ACCOUNT);
    const began = Date.now();
    const sample = () => samples.push({ seconds: (Date.now() - began) / 1000, calls: provider.calls });
    const sampling = setInterval(sample, 200);
    const throttle = async () => {
      await actor.pause(2500);
      await provider.setCondition('throttling', true);
      await actor.pause(1500);
      await provider.setCondition('throttling', false);
    };
    const orders = Array.from({ length: PAYOUTS }, () =>
      actor.order(ACCOUNT, flow, { script: writeScript(actor.random, flow) }),
    );
    const burst = actor.startAll(orders).then((started) => actor.outcomes(started));
    await Promise.all([burst, throttle()]).finally(() => clearInterval(sampling));
  }

  return {
    accounts: { [ACCOUNT]: account },
    scenes: [{ name: 'a burst meets the limit and a spell of 429', act }],
    rules: {
      *check() {
        const excess = samples.find(({ seconds, calls }) => calls > PER_SECOND * (seconds + 1));
        yield judged('rate limit passed', samples.length);
        if (excess) yield breach('rate limit passed', `${ACCOUNT} got ${excess.calls} calls in ${excess.seconds} s.`);
      },
      count: ({ dossiersOf }) => ({
        'payouts that had to wait': dossiersOf(name).filter(({ told }) => told.some((one) => one.waiting_reason)),
      }),
    },
  };
}
