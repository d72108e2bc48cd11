/** Payouts on a route, while its first account is down, throttling or out of float. */
import { toMajor } from '../../src/simulator/amounts.js';
import { CONDITIONS } from '../../src/simulator/simulator.js';
import type { Actor } from '../actor.js';
import { breach, judged } from '../audit/findings.js';
import { everPaid } from '../audit/money.js';
import { outcomeFaults, writeScript } from '../scripts.js';
import { coded, flowOf, inYaml } from './accounts.js';
import type { Planning, Play } from './play.js';

const [FIRST, FALLBACK] = ['route-first', 'route-fallback'];
const PAYOUTS_IN_A_SPELL = 8;
const UNHEARD = `select from transfers t where account_id = $1 and status = 'pending' and amount = any($2::numeric[])
  and not exists (select from cases where transfer_id = t.id and closed_at is null)`;

export function routes({ name }: Planning): Play {
  const first = coded('mtn-momo', { steered: true });
  const flow = flowOf(first, 'payout');

  async function placeSome(actor: Actor, count: number): Promise<void> {
    const { random, stage } = actor;
    for (let placed = 0; placed < count; placed++) {
      const script = writeScript(random, flow, outcomeFaults(random, flow));
      stage.app.place(actor.order(undefined, flow, { script, doubled: random.percent(20) }));
      await actor.pause(random.between(100, 500));
    }
  }

  async function act(actor: Actor): Promise<void> {
    const provider = actor.provider(FIRST);
    for (const condition of actor.random.shuffle(CONDITIONS)) {
      await placeSome(actor, 2);
      if (condition === 'outage') actor.stage.blows.push({ what: 'provider down', at: Date.now(), account: FIRST });
      await provider.setCondition(condition, true);
      await placeSome(actor, PAYOUTS_IN_A_SPELL);
      await provider.setCondition(condition, false);
    }
    // News of low float that came after the reopening would rightly hold the wallet again.
    await actor.poll(`the failures at ${FIRST} to be heard of`, async () => {
      const failed = provider.payments.filter(({ state }) => state === 'failed').map(({ amount }) => toMajor(amount));
      const unheard = await actor.stage.cluster.sql(UNHEARD, [FIRST, failed]).catch(() => undefined);
      return unheard?.length === 0;
    });
    await actor.reopen(FIRST, flow);
  }

  return {
    accounts: { [FIRST]: first, [FALLBACK]: inYaml('CM', ['XAF']) },
    routes: [{ type: 'payout', currency: 'XAF', provider: FIRST, fallbacks: [FALLBACK] }],
    scenes: [{ name: 'the first account is down, throttles and runs dry', act }],
    rules: {
      *check({ dossiersOf }) {
        for (const dossier of dossiersOf(name)) {
          const { provider, transfer } = dossier;
          yield judged('paid at another account', everPaid(dossier).length > 0);
          if (everPaid(dossier).every((payment) => provider.payments.includes(payment))) continue;
          yield breach('paid at another account', `It is booked at ${transfer.account_id}.`, transfer.id);
        }
      },
      count: ({ dossiersOf }) => ({
        'payouts that the fallback carried': dossiersOf(name).filter(
          ({ transfer }) => transfer.account_id === FALLBACK,
        ),
      }),
    },
  };
}
