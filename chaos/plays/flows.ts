/** The steady load: every flow of every simulator and of a YAML provider, with refunds, captures and cancels. */
import { simulators } from '../../providers/simulators.js';
import type { Flow, Mills, Protocol, Traits } from '../../src/simulator/index.js';
import type { Actor } from '../actor.js';
import { metFault } from '../audit/dossiers.js';
import { breach, judged } from '../audit/findings.js';
import type { Intent, Order } from '../orders.js';
import type { Random } from '../random.js';
import { outcomeFaults, writeScript } from '../scripts.js';
import { coded, inYaml } from './accounts.js';
import type { Planning, Play } from './play.js';
import { checkPulled, mpesaWithPull, pullRules, wasSettledByPull } from './pulled-pushes.js';

const MOST_CALLS_UNDER_WAY = 150;
/** Orders that are due within this time come together, so that they race and can share commits. */
const BETWEEN_BURSTS_MS = 150;
/** Enough that one provider's outage does not stop the load at all the others. */
const MOST_OVERDUE = 1000;
const LONGEST_BACKLOG_MS = 30_000;

const OVERDUE = `
  select (select count(*) from work where due_at < now() - interval '1s')
    + (select count(*) from events where due_at < now() - interval '1s') as count`;

type Ability = NonNullable<Flow['can']>[number];

const share = (amount: Mills, percent: number): Mills => ((amount * BigInt(percent)) / 100_000n) * 1000n;

function planRefunds(random: Random, order: Order, paid: Mills, traits: Traits): void {
  const can = (ability: Ability) => order.flow.can?.includes(ability) ?? false;
  const refund = (name: string, percent: number): Intent => ({
    key: `${order.key}-${name}`,
    amount: share(paid, percent),
    traits,
    script: writeScript(random, traits),
  });
  if (can('refund') && random.percent(25)) {
    const whole = [[100], [100, 100]];
    const shares = random.pick(can('partial_refund') ? [...whole, [35], [30, 70], [55, 60], [36, 40, 45]] : whole);
    order.refunds = shares.map((percent, index) => refund(`refund-${index + 1}`, percent));
  }
  // Its amount differs from those of the app's refunds, with which it races.
  const shares = [...(can('partial_refund') ? [20] : []), ...(order.refunds.length === 0 ? [100] : [])];
  if (can('outside_refund') && shares.length > 0 && random.percent(10)) {
    const { script, ...intent } = refund('dashboard', random.pick(shares));
    const { reply: _reply, outcome: _outcome, ...behaviour } = script.behaviour;
    order.dashboardRefund = { ...intent, script: { behaviour, faults: [] } };
  }
}

function planOrder({ name, book, random }: Planning, account: string, protocol: Protocol, flow: Flow): Order {
  const can = (ability: Ability) => flow.can?.includes(ability) ?? false;
  const holds = can('manual_capture') && random.percent(35);
  // Where the provider has no cancel, it still races the send.
  const cancels = !holds && random.percent(can('cancel') ? 15 : 3);
  const order = book.add({
    play: name,
    account,
    flow,
    script: writeScript(random, flow, holds || cancels ? {} : outcomeFaults(random, flow)),
    doubled: random.percent(8),
    respondAsync: random.percent(cancels ? 60 : 15),
    thinkMs: random.between(0, 1500),
  });
  const { amount } = order;
  if (cancels) order.cancelAfterMs = random.pick([0, 0, 100, 500]);
  if (holds) {
    const capture = share(amount, random.pick([100, 80]));
    order.hold = random.pick([{ capture }, { capture }, { cancel: true }, { capture, cancel: true }]);
  }
  if (order.script.behaviour.outcome) return order;
  if (can('dispute') && random.percent(10)) order.dispute = random.pick(['won', 'won', 'lost', 'lost', 'open']);
  else planRefunds(random, order, order.hold?.capture ?? amount, protocol.refunds ?? {});
  return order;
}

/** Keeps to the planned pace, but holds back while the gateway is behind: overload is not what is being tested. */
async function placeOrders(actor: Actor, orders: Order[]): Promise<void> {
  const { app, client, cluster, timing } = actor.stage;
  const isBehind = async () => {
    // The database may be down. A mistake in the statement must not pass for that.
    const [overdue] = await cluster.sql<{ count: string }>(OVERDUE).catch((error: { code?: string }) => {
      if (error.code?.startsWith('42')) throw error;
      return [];
    });
    return client.underWay > MOST_CALLS_UNDER_WAY || Number(overdue?.count) > MOST_OVERDUE;
  };
  const perSecond = Math.ceil(1000 / timing.betweenOrders);
  for (let placed = 0; placed < orders.length; placed += perSecond) {
    const began = Date.now();
    for (const [index, order] of orders.slice(placed, placed + perSecond).entries()) {
      app.place(order);
      const earlyBy = began + (index + 1) * timing.betweenOrders - Date.now();
      if (earlyBy >= BETWEEN_BURSTS_MS) await actor.pause(earlyBy);
    }
    await actor.pause(Math.max(0, began + 1000 - Date.now()));
    while (Date.now() - began < LONGEST_BACKLOG_MS && (await isBehind())) await actor.pause(500);
  }
}

export function flows(planning: Planning): Play {
  const { name, random, transfers } = planning;
  const accounts = {
    ...Object.fromEntries(Object.keys(simulators).map((adapter) => [adapter, coded(adapter)])),
    mpesa: mpesaWithPull(),
    yaml: inYaml('KE', ['KES']),
  };
  const turns = Object.entries(accounts).flatMap(([account, { protocol }]) =>
    protocol.flows.map((flow) => ({ account, protocol, flow })),
  );
  const orders: Order[] = [];
  while (orders.length < transfers) {
    for (const { account, protocol, flow } of random.shuffle(turns).slice(0, transfers - orders.length)) {
      orders.push(planOrder(planning, account, protocol, flow));
    }
  }
  return {
    accounts,
    load: (actor) => placeOrders(actor, orders),
    rules: {
      ...pullRules,
      *check(books) {
        yield* checkPulled(books);
        const own = books.dossiersOf(name);
        const faulted = own.filter(metFault).length;
        yield judged('too few faults');
        if (faulted * 3 < own.length) yield breach('too few faults', `Only ${faulted} of ${own.length} met one.`);
      },
      count: ({ dossiersOf }) => ({
        'STK pushes that only the Pull API could settle': dossiersOf(name).filter(wasSettledByPull),
        'transfers through the YAML provider': dossiersOf(name).filter(
          ({ transfer }) => transfer.account_id === 'yaml',
        ),
      }),
    },
  };
}
