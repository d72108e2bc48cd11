/** Operators settle what the gateway cannot, by the provider's own record and through the console's forms. */
import { toMajor } from '../../src/simulator/amounts.js';
import type { Actor } from '../actor.js';
import type { Books } from '../audit/dossiers.js';
import { isOpen, sumOf } from '../audit/evidence.js';
import { breach, judged } from '../audit/findings.js';
import type { Told } from '../client.js';
import type { Ruling } from '../operators.js';
import type { Order } from '../orders.js';
import { type Script, scripted } from '../scripts.js';
import { coded, flowOf } from './accounts.js';
import type { Play } from './play.js';

/** The steady load's M-Pesa account has the Pull API, which would settle these pushes before the operators could. */
const WITHOUT_PULL = 'decisions-mpesa';

export async function decide(actor: Actor, told: Told, ruling: Ruling): Promise<void> {
  const attempt = () => actor.stage.operators.tryToDecide(told.id, ruling, actor.random);
  await actor.poll(`the decision "${ruling.action}" to be applied`, attempt, told);
}

async function decideByRecord(actor: Actor, order: Order): Promise<void> {
  const told = await actor.review(await actor.start(order));
  if (!isOpen(told)) return;
  const provider = actor.provider(told.provider);
  // A case can open while a guarded send is still being repeated, and then the operators wait for it.
  const payment = order.traits.unguarded ? provider.paymentFor(order) : await actor.payment(order, told);
  if (!payment) return decide(actor, told, { action: 'failed', fields: { confirmed: 'on' } });
  await actor.until('the provider to pay', () => payment.state === 'succeeded');
  await decide(actor, told, { action: 'paid', fields: { amount: toMajor(payment.amount), receipt: payment.receipt } });
}

/** MTN has no status for money that came back. */
async function reverseUnreported(actor: Actor, order: Order): Promise<void> {
  const told = await actor.outcome(await actor.start(order), 'succeeded');
  actor.provider(told.provider).takeBack(await actor.payment(order, told));
  await decide(actor, told, { action: 'reversed', fields: { amount: toMajor(order.amount) } });
}

function* check({ stored }: Books) {
  const seen = new Set<string>();
  for (const { transfer_id, action, proposed_by, ended_by } of stored.decisions) {
    yield* [judged('decided by one operator'), judged('decision applied twice')];
    if (proposed_by === ended_by) yield breach('decided by one operator', `${ended_by}: ${action}.`, transfer_id);
    if (seen.has(`${transfer_id} ${action}`)) yield breach('decision applied twice', action, transfer_id);
    seen.add(`${transfer_id} ${action}`);
  }
}

export function decisions(): Play {
  const accounts = { [WITHOUT_PULL]: coded('mpesa'), 'mtn-momo': coded('mtn-momo') };
  const push = (actor: Actor, script: Script) =>
    actor.order(WITHOUT_PULL, flowOf(accounts[WITHOUT_PULL], 'collection'), { script });
  // So many lost answers open the account's circuit breaker. A healthy push must close it, and its case too.
  async function decideAndGoOn(actor: Actor, script: Script): Promise<void> {
    await decideByRecord(actor, push(actor, script));
    await actor.start(push(actor, scripted()));
  }
  const payout = (actor: Actor, script: Script) =>
    actor.order('mtn-momo', flowOf(accounts['mtn-momo'], 'payout'), { script });
  return {
    accounts,
    prepare: ({ stage }) => stage.operators.signIn(),
    scenes: [
      {
        name: 'a push that was paid unheard is marked as paid',
        times: 2,
        act: (actor) => decideAndGoOn(actor, scripted({ reply: 'lost', loseCallbacks: true })),
      },
      {
        name: 'a push that never arrived is marked as failed',
        times: 1,
        act: (actor) => decideAndGoOn(actor, { ...scripted(), dropRequest: 'lost' }),
      },
      {
        name: 'a payout of another amount is booked for what moved',
        times: 1,
        act: (actor) => decideByRecord(actor, payout(actor, scripted({ outcome: 'wrong_amount' }))),
      },
      {
        name: 'a payout that came back unreported is marked as reversed',
        times: 1,
        act: (actor) => reverseUnreported(actor, payout(actor, scripted())),
      },
    ],
    rules: {
      check,
      waivers: [
        {
          why: 'operators booked the other amount that the provider paid',
          rules: ['wrong amount accepted'],
          applies: (_, dossier) =>
            dossier?.decisions.some(({ action }) => action === 'paid') === true &&
            dossier.transfer.settled === sumOf(dossier.payments),
        },
      ],
      count: ({ stored }) => ({ 'decisions that were applied, in all plays': stored.decisions }),
    },
  };
}
