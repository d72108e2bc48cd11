/** Payouts that race, on all instances, for what is left under the app's caps. */
import { toMajor } from '../../src/simulator/amounts.js';
import type { Actor } from '../actor.js';
import type { Books } from '../audit/dossiers.js';
import { isUnpaid, sumOf } from '../audit/evidence.js';
import { breach, judged } from '../audit/findings.js';
import { everPaid } from '../audit/money.js';
import type { Order } from '../orders.js';
import { writeScript } from '../scripts.js';
import { groupBy } from '../tally.js';
import { flowOf, inYaml } from './accounts.js';
import type { Planning, Play } from './play.js';

const ACCOUNT = 'capped';
/** No other play uses it, so the caps are this play's alone. */
const CURRENCY = 'TZS';
const [PAYOUTS, TOO_LARGE, FIT_IN_A_DAY, IN_FIRST_WAVE] = [24, 3, 10, 18];

export function caps({ name, book, random }: Planning): Play {
  const account = inYaml('TZ', [CURRENCY]);
  const flow = flowOf(account, 'payout');
  const orders = Array.from({ length: PAYOUTS }, () =>
    book.add({ play: name, account: ACCOUNT, flow, script: writeScript(random, flow) }),
  );
  const perTransfer = orders.at(-TOO_LARGE - 1)?.amount ?? 0n;
  const perDay = sumOf(orders.slice(0, FIT_IN_A_DAY));

  // The second wave finds whatever the declines of the first have freed.
  async function act(actor: Actor): Promise<void> {
    const waiting = actor.random.shuffle(orders);
    const wave = (some: Order[]) => Promise.all(some.map((order) => actor.stage.app.start(order)));
    await wave(waiting.splice(0, IN_FIRST_WAVE));
    await actor.pause(3000);
    await wave(waiting);
  }

  function* check({ dossiersOf }: Books) {
    const admitted = dossiersOf(name);
    yield judged(
      'cap on one payout passed',
      orders.filter((one) => book.placed.has(one) && one.amount > perTransfer).length,
    );
    for (const { transfer } of admitted.filter(({ transfer: { amount } }) => amount > perTransfer)) {
      yield breach('cap on one payout passed', `One payout may be ${toMajor(perTransfer)}.`, transfer.id);
    }
    const counted = admitted.filter((dossier) => !isUnpaid(dossier.transfer) || everPaid(dossier).length > 0);
    const transfers = counted.map(({ transfer }) => transfer);
    for (const [day, ofDay] of groupBy(transfers, ({ created_at }) => created_at.toISOString().slice(0, 10))) {
      yield judged('daily cap passed');
      if (sumOf(ofDay) <= perDay) continue;
      yield breach(
        'daily cap passed',
        `${toMajor(sumOf(ofDay))} went out on ${day}, and the cap is ${toMajor(perDay)}.`,
      );
    }
  }

  function couldPassCap({ amount }: Order, { dossiersOf }: Books): boolean {
    return amount > perTransfer || amount + sumOf(dossiersOf(name).map(({ transfer }) => transfer)) > perDay;
  }

  return {
    accounts: { [ACCOUNT]: account },
    caps: [{ currency: CURRENCY, per_transfer: toMajor(perTransfer), per_day: toMajor(perDay) }],
    scenes: [{ name: 'two waves race for the cap', act }],
    rules: {
      check,
      waivers: [
        {
          why: 'refused, as it would have passed a cap',
          rules: ['good request refused'],
          applies: ({ subject, detail }, _, books) =>
            detail.includes('amount_cap_exceeded') &&
            orders.some((order) => order.key === subject && couldPassCap(order, books)),
        },
      ],
    },
  };
}
