/** The run's own history is pruned, as if years had passed, and the app then asks for the same payments again. */
import { connect, isUnavailable } from '../../src/db/database.js';
import { Keyring } from '../../src/db/keyring.js';
import { DAY } from '../../src/domain/time.js';
import { pruneHistory } from '../../src/upkeep/pruning.js';
import type { Actor } from '../actor.js';
import { breach, type Finding, judged } from '../audit/findings.js';
import type { Cluster } from '../cluster.js';
import type { Order } from '../orders.js';
import type { Stage } from '../stage.js';
import type { Play } from './play.js';

const RETAIN_HISTORY = 400 * DAY;
/** These two keep the play short, however large the seed. */
const LONGEST_PRUNING_MS = 20_000;
const MOST_REPEATED = 500;

const EVENT_FACTS = 'id::text, transfer_id, type::text, sequence, created_at, delta';

/** The rows that pruning must leave exactly as they are. */
const KEPT = {
  transfers: 'table transfers',
  'personal data': 'table personal_data',
  "providers' ids": 'table refs',
  postings: 'table postings',
  balances: 'table wallet_balances',
  cases: 'table cases',
  decisions: 'table decisions',
  "callbacks' keys": 'select id, account_id, received_at, outcome from callbacks',
  "events' deltas": `select ${EVENT_FACTS} from events union all select ${EVENT_FACTS} from pruned_events`,
};

const PRUNED = 'select id, type, status from transfers join pruned_transfers on transfer_id = id';

type Pruned = { id: string; type: string; status: string };
type Repeat = Pruned & { order: Order };

async function checksumOf(cluster: Cluster, rows: string): Promise<string> {
  const query = `select count(*), sum(hashtextextended(kept::text, 0)) from (${rows}) kept`;
  return JSON.stringify((await cluster.sql(query))[0]);
}

/** The instances go by the database's clock, which the run cannot move. So it calls their pruning with a later time. */
async function prune(cluster: Cluster): Promise<void> {
  // The checks of closed transfers would have ended by then.
  await cluster.sql(`delete from work where class = 'watch'`);
  const database = connect({ url: cluster.postgres.url, poolSize: 1, prepare: false });
  database.useKeys(new Keyring([cluster.dataKey]));
  const deadline = Date.now() + LONGEST_PRUNING_MS;
  const step = () =>
    pruneHistory(database, Date.now() + 2 * RETAIN_HISTORY, RETAIN_HISTORY).catch((error: unknown) => {
      // A step can time out on a busy machine, and the gateway would then take it again.
      if (isUnavailable(error)) return true;
      throw error;
    });
  try {
    for (let isMore = true; isMore && Date.now() < deadline; ) isMore = await step();
  } finally {
    await database.close();
  }
}

/** Call it while no instance runs, so that nothing but the pruning can change a row. */
async function* pruneAndCompare(cluster: Cluster): AsyncGenerator<Finding> {
  const kept = [];
  for (const [name, rows] of Object.entries(KEPT)) kept.push({ name, rows, before: await checksumOf(cluster, rows) });
  await prune(cluster);
  const pruned = (await cluster.sql(PRUNED)).length;
  yield* [judged('pruning changed what is kept', pruned), judged('verify fails after pruning', pruned > 0)];
  for (const { name, rows, before } of kept) {
    const after = await checksumOf(cluster, rows);
    if (after !== before) yield breach('pruning changed what is kept', `The ${name} went from ${before} to ${after}.`);
  }
  yield* await cluster.command(['verify']).then(
    () => [],
    (error: Error & { stdout?: string }) => [breach('verify fails after pruning', error.stdout || error.message)],
  );
}

async function chooseRepeats({ stage: { app, book, cluster }, random }: Actor): Promise<Repeat[]> {
  const pruned = new Map((await cluster.sql<Pruned>(PRUNED)).map((row) => [row.id, row]));
  const repeats = [...book.placed].flatMap((order) => {
    const [answer] = app.answers.get(order.key) ?? [];
    const row = answer?.ok && pruned.get(answer.body.id);
    return row ? { ...row, order } : [];
  });
  return random.shuffle(repeats).slice(0, MOST_REPEATED);
}

function paymentsFor({ book, providers }: Stage, repeats: Repeat[]): number {
  const orders = new Set<Order | undefined>(repeats.map(({ order }) => order));
  const payments = [...providers.values()].flatMap((provider) => provider.payments);
  return payments.filter((payment) => !payment.parent && orders.has(book.behind(payment))).length;
}

/** Each start is repeated under its own key. A payout that was paid is also asked for under a new one. */
async function* askAgain(stage: Stage, repeats: Repeat[]): AsyncGenerator<Finding> {
  const before = paymentsFor(stage, repeats);
  for (const { order, id, type, status } of repeats) {
    const answer = await stage.app.start(order);
    yield judged('pruned key forgotten');
    if (!answer.ok || answer.body.id !== id || answer.body.status !== status) {
      yield breach('pruned key forgotten', `It is ${status}, and its repeat got ${JSON.stringify(answer)}`, id);
    }
    if (type !== 'payout' || status !== 'succeeded') continue;
    const second = await stage.app.start({
      ...order,
      key: `${order.key}-again`,
      replaces: order.replaces ?? order.key,
    });
    yield judged('pruned reference forgotten', second.ok || second.detail.includes('duplicate_reference'));
    if (second.ok) yield breach('pruned reference forgotten', `${second.body.id} was accepted beside it.`, id);
  }
  const more = paymentsFor(stage, repeats) - before;
  yield judged('paid again after pruning', repeats.length);
  if (more > 0) yield breach('paid again after pruning', `The providers took ${more} more payments.`);
}

async function* act(actor: Actor): AsyncGenerator<Finding> {
  const { cluster } = actor.stage;
  await Promise.all(cluster.instances.map((instance) => instance.end('SIGTERM')));
  yield* pruneAndCompare(cluster);
  await Promise.all(cluster.instances.map((instance) => instance.start()));
  yield* askAgain(actor.stage, await chooseRepeats(actor));
}

export const pruning = (): Play => ({ epilogue: { name: 'history is pruned, and the starts are repeated', act } });
