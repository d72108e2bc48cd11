/** One wallet runs dry, is topped up too little, and then enough. The account's other wallet has money throughout. */
import { toMajor } from '../../src/simulator/amounts.js';
import { AMPLE } from '../../src/simulator/float.js';
import type { Actor } from '../actor.js';
import type { Books, Dossier } from '../audit/dossiers.js';
import { sumOf } from '../audit/evidence.js';
import { breach, judged } from '../audit/findings.js';
import type { Told } from '../client.js';
import { flowOf, inYaml, withRequest } from './accounts.js';
import type { Planning, Play } from './play.js';

const ACCOUNT = 'low-float';
const [DRY, FUNDED] = ['GHS', 'USD'];
const [QUEUE, COVERED_BY_TOP_UP] = [20, 6];

const foundNoFloat = (told: Told | undefined) => told?.failure?.code === 'provider_float_low';
const wasHeld = ({ told }: Dossier) => told.some(({ waiting_reason }) => waiting_reason === 'provider_float_low');

function record(actor: Actor, kind: string, amount: bigint, reference: string): Promise<unknown> {
  const entry = { account: ACCOUNT, currency: DRY, kind, amount: toMajor(amount), reference };
  return actor.poll(`"${reference}" to be recorded`, () => actor.stage.operators.tryToRecord(entry));
}

export function lowFloat({ name }: Planning): Play {
  const account = inYaml('GH', [DRY, FUNDED]);
  const flow = flowOf(account, 'payout');

  async function act(actor: Actor): Promise<void> {
    const provider = actor.provider(ACCOUNT);
    const payouts = (length: number, currency: string) =>
      Array.from({ length }, () => actor.order(ACCOUNT, withRequest(flow, { currency })));
    const early = payouts(4, DRY);
    const withdrawal = AMPLE - sumOf(early.slice(-2));
    provider.topUp(DRY, -withdrawal);
    await actor.outcomes(await actor.startAll(early));
    await actor.pause(500);

    const orders = payouts(QUEUE, DRY);
    const queue = await actor.startAll(orders);
    await actor.outcomes(await actor.startAll(payouts(3, FUNDED)));

    const tooLittle = sumOf(orders.slice(-COVERED_BY_TOP_UP));
    provider.topUp(DRY, tooLittle);
    const heard = () => queue.flatMap(({ id }) => actor.stage.app.lastHeard.get(id) ?? []);
    const isSpent = () => heard().filter(({ status }) => status === 'succeeded').length >= COVERED_BY_TOP_UP;
    await actor.until('the top-up to be spent', () => isSpent() || heard().length === QUEUE);
    await actor.pause(1000);

    provider.topUp(DRY, AMPLE);
    await Promise.all([
      actor.outcomes(queue),
      record(actor, 'withdrawal', withdrawal, 'Swept to the bank'),
      record(actor, 'top_up', tooLittle, 'First top-up'),
      record(actor, 'top_up', AMPLE, 'Second top-up'),
    ]);
    await actor.reopen(ACCOUNT, flow);
  }

  function* check({ dossiersOf }: Books) {
    const held = dossiersOf(name).filter(wasHeld);
    yield judged('funded wallet held', dossiersOf(name).filter(({ transfer }) => transfer.currency === FUNDED).length);
    for (const { transfer } of held.filter(({ transfer: { currency } }) => currency === FUNDED)) {
      yield breach('funded wallet held', `Only the ${DRY} wallet was empty.`, transfer.id);
    }
    // Probes fail by design, and in so short a queue they are a large share.
    const failed = held.filter(({ told }) => told.some(foundNoFloat)).length;
    yield judged('queue let go at once', held.length);
    if (failed > QUEUE / 2) yield breach('queue let go at once', `${failed} of ${held.length} held payouts failed.`);
  }

  return {
    accounts: { [ACCOUNT]: account },
    async prepare(actor) {
      await actor.stage.operators.signIn();
      await record(actor, 'opening', AMPLE, 'Opening');
    },
    scenes: [{ name: 'a wallet runs dry, and is topped up twice', act }],
    rules: {
      check,
      count: ({ dossiersOf }) => ({
        'payouts that were held': dossiersOf(name).filter(wasHeld),
        'payouts that failed for lack of float': dossiersOf(name).filter(({ told }) => told.some(foundNoFloat)),
      }),
    },
  };
}
