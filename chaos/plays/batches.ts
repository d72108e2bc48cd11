/** Batches of payouts that are killed, paused, cancelled and retried while their rows go out. */
import { toMajor } from '../../src/simulator/amounts.js';
import { type Actor, Stall } from '../actor.js';
import { type Books, membersOf } from '../audit/dossiers.js';
import { CLOCK_LAG_MS } from '../audit/evidence.js';
import { breach, judged } from '../audit/findings.js';
import { everPaid } from '../audit/money.js';
import type { Call } from '../client.js';
import type { Order } from '../orders.js';
import { scripted, writeScript } from '../scripts.js';
import { coded, flowOf, withOwnPhone } from './accounts.js';
import type { Planning, Play } from './play.js';

const ACCOUNT = 'batches';
/** Slow enough for a scene to act between two rows. */
const PER_SECOND = 10;
/** More than the gateway starts in one commit. */
const LONG = 30;
const SHORT = 12;
const DECLINED_EVERY = 6;
/** For one declined row of the batch that is killed. */
const FORGED_RECEIPT = { forge: true, loseCallbacks: true, settleAfterMs: 0 };

type View = {
  id: string;
  status: string;
  digest: string;
  counts: Record<string, number>;
  waiting_reason: string | null;
  ended_at: string | null;
};

type Batch = {
  rows: Order[];
  path: string;
  /** From the answer to a pause or cancel until a resume is asked for. */
  stops: { from: number; until: number }[];
  /** The rows that the provider did not have yet when the batch was killed, paused or cancelled. */
  unsent: Order[];
  ended?: View;
};

async function call<Body = View>(actor: Actor, request: Call): Promise<Body> {
  const answer = await actor.stage.client.call<Body>(request);
  if (!answer.ok) throw new Stall(`${request.path} was refused: ${answer.detail}`);
  return answer.body;
}

async function waitFor(actor: Actor, path: string, what: string, holds: (view: View) => unknown): Promise<View> {
  let view: View | undefined;
  async function look() {
    view = await call<View>(actor, { path });
    return Boolean(await holds(view)) && view;
  }
  return actor.poll(`${path} to ${what}`, look).catch((error: unknown) => {
    throw error instanceof Stall ? new Stall(`${error.message} It was last ${JSON.stringify(view)}.`) : error;
  });
}

/**
 * A forged receipt keeps a declined row open, with a case, if the true callback is lost or comes first. The batch then
 * waits for operators, who find in the provider's record that the row failed.
 */
async function failDeniedRows(actor: Actor, { path }: Batch): Promise<void> {
  const { book, operators } = actor.stage;
  const provider = actor.provider(ACCOUNT);
  type Row = { reference: string; status: string; transfer_id: string };
  for (const row of (await call<{ data: Row[] }>(actor, { path: `${path}/rows?limit=${LONG}` })).data) {
    const order = book.withKey(row.reference);
    const payment = order && provider.paymentFor(order);
    if (row.status !== 'pending' || !payment || !provider.deniesForgedReceipt(payment)) continue;
    await operators.tryToDecide(row.transfer_id, { action: 'failed', fields: { confirmed: 'on' } }, actor.random);
  }
}

const end = (actor: Actor, batch: Batch) =>
  waitFor(actor, batch.path, 'end', async ({ ended_at, waiting_reason }) => {
    if (waiting_reason === 'needs_review') await failDeniedRows(actor, batch);
    return ended_at;
  });

/** Asks twice at once, as an app that retries may. It can come too late, and says whether it was taken. */
async function steer({ stage }: Actor, { path }: Batch, action: string): Promise<boolean> {
  const ask = () => stage.client.call({ path: `${path}/${action}`, body: {} });
  return (await Promise.all([ask(), ask()])).some(({ ok }) => ok);
}

async function stop(actor: Actor, batch: Batch, action: 'pause' | 'cancel') {
  const spell = { from: Infinity, until: Infinity };
  batch.stops.push(spell);
  if (await steer(actor, batch, action)) spell.from = Date.now();
  noteUnsent(actor, batch);
  return spell;
}

function noteUnsent(actor: Actor, { rows, unsent }: Batch): void {
  unsent.push(...rows.filter((row) => !actor.provider(ACCOUNT).paymentFor(row)));
}

async function killAll({ stage: { cluster, blows, faults } }: Actor): Promise<void> {
  const what = 'every instance killed (SIGKILL)';
  faults.count(what);
  blows.push({ what, at: Date.now(), isKill: true });
  await Promise.all(cluster.instances.map((instance) => instance.end('SIGKILL')));
  await Promise.all(cluster.instances.map((instance) => instance.start()));
}

/** The provider now pays what it declined, and a retry must leave every row paid. */
async function retryToTheEnd(actor: Actor, batch: Batch): Promise<void> {
  await end(actor, batch);
  for (const { script } of batch.rows) script.behaviour = { ...script.behaviour, outcome: 'succeed' };
  await steer(actor, batch, 'retry');
  batch.ended = await end(actor, batch);
}

function* checkBatch({ rows, path, stops, unsent, ended }: Batch, { familyOf }: Books) {
  if (stops.some(({ from }) => from < Infinity)) yield judged('row sent from a stopped batch', unsent.length);
  let paidRows = 0;
  for (const family of rows.flatMap((row) => familyOf(row) ?? [])) {
    const [paid, id] = [everPaid(family).length, family.root?.transfer.id];
    paidRows += Math.min(paid, 1);
    yield* [judged('row paid twice', paid > 0), judged('row never paid', ended?.status === 'completed')];
    if (paid > 1) yield breach('row paid twice', `${family.order.key} of ${path} has ${paid} payments.`, id);
    if (paid === 0 && ended?.status === 'completed')
      yield breach('row never paid', `${family.order.key} of ${path}.`, id);
    for (const { transfer } of membersOf(family)) {
      const sentAt = transfer.sends[0]?.getTime() ?? 0;
      if (stops.some(({ from, until }) => sentAt > from && sentAt + CLOCK_LAG_MS < until))
        yield breach('row sent from a stopped batch', `${path} was paused or cancelled.`, transfer.id);
    }
  }
  yield judged("a batch's counts differ", ended !== undefined);
  if (ended && (ended.counts.succeeded ?? 0) !== paidRows)
    yield breach(
      "a batch's counts differ",
      `${path} ended with ${JSON.stringify(ended.counts)}, and ${paidRows} rows are paid.`,
    );
}

export function batches({ name }: Planning): Play {
  const account = coded('mtn-momo', { steered: true, file: { limits: { per_second: PER_SECOND } } });
  const flow = flowOf(account, 'payout');
  const all: Batch[] = [];

  /** Uploads and starts a batch, each twice at once, and returns when its first rows have reached the provider. */
  async function underWay(actor: Actor, length: number): Promise<Batch> {
    const rows = Array.from({ length }, (_, index) => {
      const declined = scripted({ outcome: 'decline', ...(index === 0 && length === LONG && FORGED_RECEIPT) });
      const script = index % DECLINED_EVERY === 0 ? declined : writeScript(actor.random, flow);
      return actor.order(ACCOUNT, withOwnPhone(flow), { script, inBatch: true });
    });
    for (const row of rows) actor.stage.book.placed.add(row);
    const payouts = rows.map((row) => ({
      ...row.flow.request,
      provider: ACCOUNT,
      amount: toMajor(row.amount),
      reference: row.key,
    }));
    const upload = { path: '/v1/batches', body: { payouts }, headers: { 'idempotency-key': `batch-${rows[0]?.key}` } };
    const [{ id }] = await Promise.all([call(actor, upload), call(actor, upload)]);
    const batch: Batch = { rows, path: `/v1/batches/${id}`, stops: [], unsent: [] };
    all.push(batch);
    const { digest } = await waitFor(actor, batch.path, 'be checked', ({ status }) => status !== 'checking');
    const start = { path: `${batch.path}/start`, body: { digest, accept_warnings: true } };
    await Promise.all([call(actor, start), call(actor, start)]);
    await actor.until(`${batch.path} to send a row`, () => rows.some((row) => actor.provider(ACCOUNT).paymentFor(row)));
    return batch;
  }

  async function killed(actor: Actor): Promise<void> {
    const batch = await underWay(actor, LONG);
    noteUnsent(actor, batch);
    await killAll(actor);
    await retryToTheEnd(actor, batch);
  }

  async function paused(actor: Actor): Promise<void> {
    const batch = await underWay(actor, SHORT);
    const spell = await stop(actor, batch, 'pause');
    await actor.pause(actor.stage.timing.providerTimeout);
    // A pause is refused once the batch has ended.
    if (spell.from < Infinity) await steer(actor, batch, 'retry');
    await actor.pause(1000);
    spell.until = Date.now();
    await steer(actor, batch, 'resume');
    await retryToTheEnd(actor, batch);
  }

  async function cancelled(actor: Actor): Promise<void> {
    const batch = await underWay(actor, SHORT);
    if ((await stop(actor, batch, 'cancel')).from === Infinity) return retryToTheEnd(actor, batch);
    await Promise.all([steer(actor, batch, 'resume'), steer(actor, batch, 'retry')]);
    batch.ended = await end(actor, batch);
  }

  return {
    accounts: { [ACCOUNT]: account },
    prepare: ({ stage }) => stage.operators.signIn(),
    scenes: [
      { name: 'every instance is killed midway, and the failures are retried', act: killed },
      { name: 'paused, retried, resumed and retried again', times: 1, act: paused },
      { name: 'cancelled midway, and then neither resumed nor retried', times: 1, act: cancelled },
    ],
    rules: {
      *check(books) {
        for (const batch of all) yield* checkBatch(batch, books);
      },
      waivers: [
        {
          why: 'a declined row was not retried, as a forged receipt had given it a case',
          rules: ['row never paid'],
          applies: (_, dossier) =>
            dossier?.cases.includes('disagreement') === true &&
            dossier.payments.some((payment) => dossier.provider.deniesForgedReceipt(payment)),
        },
      ],
      count: ({ families, dossiersOf }) => ({
        'rows that operators had to decide': dossiersOf(name).filter(({ decisions }) => decisions.length > 0),
        'rows that were unsent at a kill, pause or cancel': all.flatMap(({ unsent }) => unsent),
        'rows that were tried again': families.filter(
          ({ order, earlierTries }) => order.play === name && earlierTries.length > 0,
        ),
      }),
    },
  };
}
