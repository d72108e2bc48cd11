import { randomUUID } from 'node:crypto';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { adapters } from '../../providers/index.js';
import { loadConfig } from '../../src/config/load.js';
import { movementsIn } from '../../src/console/figures/movements.js';
import { DAY } from '../../src/domain/time.js';
import { dailyTotals } from '../../src/statements/totals.js';
import { checkInvariants } from '../../src/store/invariants.js';
import { erase } from '../../src/upkeep/erasure.js';
import { pruneHistory } from '../../src/upkeep/pruning.js';
import { Player } from '../conformance/player.js';
import { pageOf, signedIn } from '../console/visitor.js';
import { rotate } from '../support/keys.js';
import { API_KEY, DATA_KEY, describeRaces, useRig } from '../support/rig.js';
import { eventually } from '../support/waiting.js';

const RETAIN = 30 * DAY;
const READER = 'key-of-an-app-without-a-webhook';
const REPORTS = 'read-only-key-of-that-app';
const PRUNED = { at: expect.any(String), kind: 'note', summary: expect.stringContaining('pruned (retain_history)') };

/** A gateway whose clock a test can move on. `remit` has a webhook, and `reader` has only the feed. */
function usePruning() {
  let shift = 0;
  const clock = () => Date.now() + shift;
  const rig = useRig({
    accounts: { paystack: {} },
    gateway: { admin: { port: 0 }, retain_payloads: '30d', retain_history: '30d' },
    surroundings: { clock },
  });
  const flowOf = (type) => rig.sims.paystack.protocol.flows.find(({ request }) => request.type === type);
  const world = {
    rig,
    clock,
    flowOf,
    async pay(apiKey = API_KEY) {
      const amount = world.player.newAmount();
      const request = { ...flowOf('payout').request, provider: 'paystack', amount, reference: randomUUID() };
      const key = randomUUID();
      const { id } = await rig.start(request, { key, apiKey });
      const read = async () => (await rig.get(`/v1/transfers/${id}`, { apiKey })).body;
      await eventually(async () => expect((await read()).status).toBe('succeeded'));
      await rig.sims.paystack.courier.idle();
      return { ...(await read()), request, key };
    },
    delivered: () =>
      eventually(async () => expect(await rig.sql('select from events where due_at is not null')).toEqual([])),
    /** Lets the checks of closed transfers run out. */
    async endWatches(days = 31) {
      shift += days * DAY;
      await eventually(async () => expect(await rig.sql('select from work')).toEqual([]));
    },
    /** Moves the clock on, and waits until the running gateway has dealt with all that is old enough. */
    async pass(days) {
      shift += days * DAY;
      const left = `select from pruning_waits where since < $1 union all
        select from transfers t, pruning p where t.created_at < $1 and (t.created_at, id) > (p.created_at, transfer_id)`;
      await eventually(async () => expect(await rig.sql(left, [new Date(clock() - RETAIN)])).toEqual([]));
    },
    pruned: async (...transfers) => {
      const ids = (await rig.sql('select transfer_id from pruned_transfers')).map((row) => row.transfer_id);
      return transfers.map(({ id }) => ids.includes(id));
    },
    feed: (query = '', apiKey = READER) => rig.get(`/v1/events?${query}`, { apiKey }),
    broken: async () => (await checkInvariants(rig.gateway.database)).filter(({ broken }) => broken > 0),
    setCase: (id, isOpen) =>
      rig.gateway.writer.submit({
        ids: [id],
        decide: (draft) =>
          isOpen
            ? draft.openCase(draft.edit(id), 'provider_notice', 'Call the provider.')
            : draft.closeCase(draft.edit(id), 'provider_notice', 'Called.'),
      }),
  };
  beforeAll(async () => {
    world.player = new Player(rig, 'paystack');
    rig.gatewayFile.apps.push({
      id: 'reader',
      api_keys: [READER, { key: REPORTS, read_only: true }],
      providers: ['paystack'],
    });
    expect(await rig.reload()).toBe(true);
  });
  return world;
}

describe('a pruned transfer', () => {
  const world = usePruning();
  const { rig, clock } = world;
  const started = Date.now();
  let paid, flagged, collection, refund, cursor, before;

  async function books() {
    const { database } = rig.gateway;
    const bounds = { from: started - DAY, to: started + DAY };
    const movements = [];
    for await (const row of movementsIn(database, bounds, 'UTC', undefined)) movements.push(row);
    return {
      movements,
      totals: await dailyTotals(database, {}, started + DAY),
      postings: await rig.sql('select * from postings order by id'),
      balances: await rig.sql('select wallet, sum(amount) from wallet_balances group by 1 order by 1'),
      refs: await rig.sql('select * from refs order by value, kind'),
      transfer: await rig.transfer(paid.id),
    };
  }

  beforeAll(async () => {
    cursor = (await world.feed('', API_KEY)).body.next;
    [paid, flagged] = [await world.pay(), await world.pay()];
    refund = await world.player.playRefund(world.flowOf('collection'));
    collection = await rig.until(refund.parent_id, 'refunded');
    for (const { id } of [flagged, refund]) await world.setCase(id, true);
    await rig.sims.paystack.courier.idle();
    await world.delivered();
    before = await books();
    await world.endWatches(121);
    await world.pass(29);
    expect(await world.pruned(paid)).toEqual([false]);
    await world.pass(2);
  });

  test('has no timeline, callbacks or events left, and the API and the console say why', async () => {
    for (const table of ['history', 'callbacks', 'events'])
      expect(await rig.sql(`select from ${table} where transfer_id = $1`, [paid.id])).toEqual([]);
    expect(await rig.timeline(paid.id)).toEqual([PRUNED]);
    const page = await (await signedIn(rig, 'ama')).request(pageOf(paid));
    expect(page.status).toBe(200);
    expect(page.text).toContain('were pruned (retain_history)');
  });

  test('leaves the transfer, the float ledger and the daily totals as they were', async () => {
    expect(before.movements).toHaveLength(4);
    expect(before.totals).not.toEqual([]);
    expect(await books()).toEqual(before);
    expect(await world.broken()).toEqual([]);
  });

  test('is still checked by verify', async () => {
    const spoil = (change) =>
      rig.sql('update pruned_events set delta = delta + $2 where transfer_id = $1', [paid.id, change]);
    await spoil(1);
    expect(await world.broken()).toEqual([{ rule: expect.stringContaining('deltas'), broken: 1, examples: [paid.id] }]);
    await spoil(-1);
  });

  test('is not paid again under its idempotency key or its reference', async () => {
    expect((await rig.post('/v1/transfers', paid.request, { key: paid.key })).body.id).toBe(paid.id);
    expect((await rig.post('/v1/transfers', paid.request)).body.code).toBe('duplicate_reference');
    expect(world.player.payments(paid)).toHaveLength(1);
  });

  test('still drops a repeat of an old callback', async () => {
    const { sim } = world.player;
    const stored = () => rig.sql('select * from transfers where id = $1', [paid.id]);
    const row = await stored();
    for (const parcel of sim.parcels(world.player.payments(paid)[0], 'succeeded')) await sim.courier.deliver(parcel);
    expect(await rig.sql('select call, repeats from callbacks where repeats > 0')).toEqual([
      { call: null, repeats: 1 },
    ]);
    expect(await stored()).toEqual(row);
    expect(await rig.timeline(paid.id)).toEqual([PRUNED]);
  });

  test('is missing from the feed, so a cursor from before it is refused', async () => {
    const { status, body } = await world.feed(`after=${cursor}`, API_KEY);
    expect([status, body.detail]).toEqual([422, expect.stringContaining('pruned (retain_history)')]);
  });

  test('waits for its own open case and for those of its relatives', async () => {
    expect(await world.pruned(flagged, refund, collection)).toEqual([false, false, false]);
    for (const { id } of [flagged, refund]) await world.setCase(id, false);
    await world.pass(35);
    expect(await world.pruned(flagged, refund, collection)).toEqual([true, true, true]);
    expect(await rig.sql('select from pruning_waits')).toEqual([]);
    expect(await world.broken()).toEqual([]);
  });

  test('is reversed late with the right delta, sequence and posting', async () => {
    const { next } = (await world.feed('', API_KEY)).body;
    world.player.sim.takeBack(world.player.payments(paid)[0]);
    await rig.until(paid.id, { status: 'reversed', amount_reversed: paid.amount });
    expect((await world.feed(`after=${next}`, API_KEY)).body.data).toMatchObject([
      { type: 'transfer.reversed', sequence: 2, delta: `-${paid.amount}`, data: { id: paid.id, phone: paid.phone } },
    ]);
    const postings = await rig.sql(
      `select kind, amount::float from postings where transfer_id = $1 and contra = 'app:remit' order by recorded_at`,
      [paid.id],
    );
    expect(postings).toEqual([
      { kind: 'principal', amount: -paid.amount },
      { kind: 'reversal', amount: +paid.amount },
    ]);
    const [first, ...later] = await rig.timeline(paid.id);
    expect(first).toEqual(PRUNED);
    expect(later.map(({ kind }) => kind)).toEqual(expect.arrayContaining(['callback', 'status', 'event']));
    expect(await world.broken()).toEqual([]);
  });

  test('can still be erased', async () => {
    expect((await erase(rig.gateway, { transferId: flagged.id })).transfers).toEqual([flagged.id]);
    expect(await rig.sql('select from personal_data where transfer_id = $1', [flagged.id])).toEqual([]);
  });

  test('is not visited again', async () => {
    const marks = await rig.sql('select * from pruned_transfers order by transfer_id');
    expect(await pruneHistory(rig.gateway.database, clock() + 400 * DAY, RETAIN)).toBe(false);
    expect(await rig.sql('select * from pruned_transfers order by transfer_id')).toEqual(marks);
    expect(await rig.sql('select from pruning_waits')).toEqual([]);
  });

  test.each([
    [{ retain_history: '29d' }, 'retain_history: must be 30d or more'],
    [{ retain_history: '60d', retain_payloads: '90d' }, 'retain_history: must be at least retain_payloads (90d)'],
  ])('needs a safe period, and not %j', (settings, message) => {
    Object.assign(rig.gatewayFile, settings);
    rig.writeConfig();
    expect(() => loadConfig(rig.directory, adapters, { PORT: '0' })).toThrow(message);
  });
});

describe('undelivered events', () => {
  const world = usePruning();
  const { rig } = world;
  const idsIn = ({ body }) => body.data.map(({ data }) => data.id);
  let payouts, refused, afterFirst;

  beforeAll(async () => {
    payouts = [];
    while (payouts.length < 5) payouts.push(await world.pay(READER));
    afterFirst = (await world.feed('limit=1')).body.next;
    await rig.app.stop();
    refused = await world.pay();
    await world.endWatches();
    await world.pass(31);
  });

  test('stay while the webhook has not accepted them', async () => {
    expect(await world.pruned(refused)).toEqual([false]);
  });

  test('stay while they have only been fetched, or passed with a read-only key', async () => {
    const { next } = (await world.feed()).body;
    await world.feed(`after=${next}`, REPORTS);
    await world.pass(10);
    expect(await world.pruned(...payouts)).toEqual([false, false, false, false, false]);
  });

  test('go once the app has read on past them, and its cursor still works', async () => {
    await world.setCase(payouts[0].id, true);
    const { next } = (await world.feed('limit=4')).body;
    await world.feed(`after=${next}`);
    await world.pass(20);
    expect(await world.pruned(...payouts)).toEqual([false, true, true, false, false]);
    expect(idsIn(await world.feed(`after=${next}`))).toEqual([payouts[4].id, payouts[0].id]);
  });

  test('a second reader that has fallen behind gets an error, and can read what is kept page by page', async () => {
    expect((await world.feed(`after=${afterFirst}`, REPORTS)).status).toBe(422);
    const seen = [];
    let page = await world.feed('limit=1', REPORTS);
    for (; page.body.data.length > 0; page = await world.feed(`limit=1&after=${page.body.next}`, REPORTS))
      seen.push(...idsIn(page));
    expect(seen).toEqual([0, 3, 4, 0].map((index) => payouts[index].id));
    expect(page.body.next).not.toContain('kept');
    const fresh = await world.pay(READER);
    expect(idsIn(await world.feed(`after=${page.body.next}`, REPORTS))).toEqual([fresh.id]);
  });
});

describe('a funded pair', () => {
  const world = usePruning();
  const { rig } = world;
  let collection, payout;
  const fundedPayout = () => ({
    ...world.flowOf('payout').request,
    provider: 'paystack',
    amount: collection.amount,
    reference: randomUUID(),
    funded_by: collection.id,
  });
  const refund = () => rig.post(`/v1/transfers/${collection.id}/refunds`, {});

  beforeAll(async () => {
    collection = await world.player.paid(world.flowOf('collection'));
    payout = await rig.until((await rig.start(fundedPayout())).id, 'succeeded');
    await world.setCase(payout.id, true);
    await rig.sims.paystack.courier.idle();
    await world.delivered();
    await world.endWatches(121);
    await world.pass(31);
  });

  test("keeps the collection's history while its payout has a case", async () => {
    expect(await world.pruned(collection, payout)).toEqual([false, false]);
    await world.setCase(payout.id, false);
    await world.pass(35);
    expect(await world.pruned(collection, payout)).toEqual([true, true]);
  });

  test('can neither pay a second payout nor be refunded once it is pruned', async () => {
    const made = rig.sims.paystack.payments.length;
    const replies = [await rig.post('/v1/transfers', fundedPayout()), await refund()];
    for (const { body } of replies) expect(body).toMatchObject({ code: 'funds_committed', transfer_id: payout.id });
    expect(rig.sims.paystack.payments).toHaveLength(made);
  });

  test('opens whole under a new key, and a late chargeback still tells a person', async () => {
    const read = async () => [await rig.transfer(collection.id), await rig.transfer(payout.id)];
    const before = await read();
    const newKey = 'a'.repeat(64);
    rig.gatewayFile.data_keys = [newKey, DATA_KEY];
    expect(await rig.reload()).toBe(true);
    await rotate(rig);
    rig.gatewayFile.data_keys = [newKey];
    expect(await rig.reload()).toBe(true);
    expect(await read()).toEqual(before);

    world.player.sim.takeBack(world.player.payments(collection)[0]);
    await eventually(async () => expect(await rig.openCases(collection.id)).toContain('unfunded_payout'));
    expect(await world.broken()).toEqual([]);
  });
});

describeRaces('pruning beside other work', () => {
  const world = usePruning();
  const { rig, clock } = world;

  test('passes over a transfer that is being changed, and several instances prune each of the others once', async () => {
    const [busy, ...others] = [await world.pay(), await world.pay(), await world.pay()];
    await world.delivered();
    await world.endWatches();
    await world.pass(0);
    const { database } = rig.gateway;
    const inDays = (days) => Promise.all([1, 2, 3].map(() => pruneHistory(database, clock() + days * DAY, RETAIN)));
    await database.transaction(async (sql) => {
      await sql.query('select from transfers where id = $1 for no key update', [busy.id]);
      await inDays(31);
    });
    expect(await world.pruned(busy, ...others)).toEqual([false, true, true]);
    await inDays(33);
    expect(await world.pruned(busy)).toEqual([true]);
    expect(await rig.sql('select from pruned_events')).toHaveLength(3);
    expect(await world.broken()).toEqual([]);
  });
});
