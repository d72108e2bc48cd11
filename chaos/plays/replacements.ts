/** The app pays again under the same reference after a failure, and the first payout may yet be paid. */
import type { Actor } from '../actor.js';
import type { Books, Dossier } from '../audit/dossiers.js';
import { isOpen } from '../audit/evidence.js';
import { breach, judged } from '../audit/findings.js';
import { everPaid } from '../audit/money.js';
import type { Order } from '../orders.js';
import type { Interceptor } from '../provider.js';
import { scripted, writeScript } from '../scripts.js';
import { coded, flowOf, namesPhoneOf, withOwnPhone } from './accounts.js';
import { decide } from './decisions.js';
import type { Planning, Play } from './play.js';

const ACCOUNT = 'replacements';

function namesakeOf({ intent }: Dossier, { book, dossierOf }: Books): Dossier | undefined {
  const first = book.withKey(book.withKey(intent?.key ?? null)?.replaces ?? null);
  return first && dossierOf(first);
}

/** When the app first heard that the payout is paid, or that nobody can be sure that it is not. */
const riskKnownAt = ({ events }: Dossier): number | undefined =>
  events.find(({ data }) => data.status === 'succeeded' || data.failure?.certainty === 'unconfirmed')?.heardAt;

/** An event is committed before the app hears it. So the gateway knew of the risk at any send after that. */
function* checkReplacement(replacement: Dossier, first: Dossier) {
  const { transfer, payments, decisions } = replacement;
  const knownAt = riskKnownAt(first) ?? Infinity;
  const releasedAt = decisions.find(({ action }) => action === 'release')?.ended_at.getTime() ?? Infinity;
  // The decision's time is taken a moment after the release that it records.
  const risky = transfer.sends.find((sent) => +sent > knownAt && +sent < releasedAt - 1000);
  const rule = everPaid(first).length > 0 ? 'reference paid twice' : 'sent while its namesake was in doubt';
  yield judged(rule, knownAt < Infinity);
  if (!risky || payments.length === 0) return;
  yield breach(rule, `It was sent at ${risky.toISOString()}, after the news of ${first.transfer.id}.`, transfer.id);
}

export function replacements({ name }: Planning): Play {
  // An outage would keep a replacement from being sent, which some of these scenes wait for.
  const account = coded('mtn-momo', { steered: true });
  const flow = flowOf(account, 'payout');

  async function failFirst(actor: Actor, certainty: 'confirmed' | 'unconfirmed') {
    const script = scripted({ outcome: certainty === 'confirmed' ? 'decline' : 'hang' });
    const order = actor.order(ACCOUNT, flow, { script });
    const told = await actor.start(order);
    const payment = await actor.payment(order, told);
    if (certainty === 'unconfirmed') await decide(actor, told, { action: 'failed' });
    await actor.outcome(told, 'failed');
    return {
      payment,
      replacement: (terms: Partial<Order> = {}) => actor.order(ACCOUNT, flow, { replaces: order.key, ...terms }),
      async payLate() {
        actor.provider(ACCOUNT).pay(payment);
        await actor.outcome(told, 'succeeded');
      },
    };
  }

  async function afterConfirmed(actor: Actor): Promise<void> {
    const first = await failFirst(actor, 'confirmed');
    actor.stage.app.place(first.replacement({ script: writeScript(actor.random, flow), doubled: true }));
  }

  async function bothPaid(actor: Actor): Promise<void> {
    const first = await failFirst(actor, 'confirmed');
    await actor.outcome(await actor.start(first.replacement()));
    await first.payLate();
  }

  async function lostWhileFirstIsPaid(actor: Actor): Promise<void> {
    const first = await failFirst(actor, 'confirmed');
    const own = withOwnPhone(flow);
    const { interceptors } = actor.provider(ACCOUNT);
    let lost = 0;
    const lose: Interceptor = (ctx) => (namesPhoneOf(ctx, own) && ++lost ? 'lost' : undefined);
    interceptors.add(lose);
    const told = await actor.start(first.replacement({ flow: own }));
    await actor.until('the replacement to be sent', () => lost > 0, told);
    await first.payLate();
    // A send that was decided before the news may still be on its way.
    await actor.pause(actor.stage.timing.providerTimeout);
    interceptors.delete(lose);
  }

  async function heldThenPaid(actor: Actor): Promise<void> {
    const first = await failFirst(actor, 'unconfirmed');
    await actor.review(await actor.start(first.replacement()));
    await first.payLate();
  }

  async function heldThenReleased(actor: Actor): Promise<void> {
    const first = await failFirst(actor, 'unconfirmed');
    const told = await actor.review(await actor.start(first.replacement()));
    actor.provider(ACCOUNT).decline(first.payment);
    if (isOpen(told)) await decide(actor, told, { action: 'release' });
  }

  return {
    accounts: { [ACCOUNT]: account },
    prepare: ({ stage }) => stage.operators.signIn(),
    scenes: [
      { name: 'confirmed failure, replaced', times: 3, act: afterConfirmed },
      { name: 'confirmed failure, replaced, and then paid after all', times: 1, act: bothPaid },
      { name: 'confirmed failure, paid while its replacement is lost', times: 2, act: lostWhileFirstIsPaid },
      { name: 'unconfirmed failure, paid while its replacement is held', times: 1, act: heldThenPaid },
      { name: 'unconfirmed failure, and operators release its replacement', times: 1, act: heldThenReleased },
    ],
    rules: {
      *check(books) {
        for (const dossier of books.dossiersOf(name)) {
          const first = namesakeOf(dossier, books);
          if (first) yield* checkReplacement(dossier, first);
        }
      },
      excuses: [
        {
          why: 'withheld, as the payout that it replaces was paid after all',
          kind: 'held',
          applies(dossier, books) {
            const first = isOpen(dossier.transfer) && dossier.payments.length === 0 && namesakeOf(dossier, books);
            return first ? everPaid(first).length > 0 : false;
          },
        },
      ],
    },
  };
}
