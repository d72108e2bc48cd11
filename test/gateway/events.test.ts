import { afterEach, expect, jest, test } from '@jest/globals';
import { DAY, HOUR } from '../../src/domain/time.js';
import { redeliver } from '../../src/events/delivery.js';
import { WEBHOOK_SECRET } from '../support/receiving-app.js';
import { useRig } from '../support/rig.js';
import { cardPayment, times } from '../support/samples.js';
import { eventually } from '../support/waiting.js';

const rig = useRig({ accounts: { stripe: {} } });
afterEach(() => Object.assign(rig.app, { respond: () => 204 }));

const triesAt = (id) => rig.app.deliveries.filter(({ event }) => event.data.id === id);

test("a transfer's events wait for one another, and for no other transfer's", async () => {
  rig.app.respond = ({ data }) => (data.reference === 'refused' ? 500 : 204);
  const { id } = await rig.start({ ...cardPayment, reference: 'refused', capture: 'manual' });
  await rig.post(`/v1/transfers/${id}/capture`);
  expect(await rig.story((await rig.start(cardPayment)).id)).toEqual(['succeeded 80.00']);
  await eventually(() => expect(triesAt(id).length).toBeGreaterThan(2));
  expect(
    new Set(triesAt(id).map(({ event, headers }) => `${event.sequence} ${headers['webhook-id'] === event.id}`)),
  ).toEqual(new Set(['1 true']));
  rig.app.respond = () => 204;
  expect(await rig.story(id)).toEqual(['authorised', 'succeeded 80.00']);
});

test('events that wait behind a refused one are not read by claims, and follow it in order', async () => {
  const WAITING = 2000;
  rig.app.respond = () => 500;
  const query = jest.spyOn(rig.gateway.database, 'query');
  const { id } = await rig.start(cardPayment);
  const [{ event }] = await eventually(() => (expect(triesAt(id)).not.toEqual([]), triesAt(id)));
  const [claim, values] = query.mock.calls.findLast(([statement]) => statement.name === 'claim-events');
  query.mockRestore();
  await eventually(async () => {
    const postpone = 'update events set due_at = $2 where id = $1 and leased_until is null returning id';
    expect(await rig.sql(postpone, [event.id, new Date(Date.now() + HOUR)])).toHaveLength(1);
  });
  const addEvents = (sql, count) =>
    sql.query(
      `insert into events (id, app_id, transfer_id, sequence, type, delta, payload, created_at, due_at)
       select 'waiting-' || k, app_id, transfer_id, sequence + k, type, 0, payload, created_at, created_at
       from events, generate_series(1, $2::int) k where id = $1 order by k`,
      [event.id, count],
    );

  const undone = rig.gateway.database.transaction(async (sql) => {
    await addEvents(sql, WAITING);
    await sql.query('set local enable_seqscan = off');
    const [{ 'QUERY PLAN': plans }] = await sql.query(`explain (analyze, buffers, format json) ${claim.text}`, values);
    throw Object.assign(new Error('undone'), { buffers: plans[0].Plan['Shared Hit Blocks'] });
  });
  await expect(undone).rejects.toThrow('undone');
  expect(await undone.catch(({ buffers }) => buffers)).toBeLessThan(WAITING / 40);

  await addEvents(rig.gateway.database, 3);
  rig.app.respond = () => 204;
  await redeliver(rig.gateway.database, Date.now(), [event.id]);
  await eventually(() => expect(rig.app.eventsOf(id).map(({ sequence }) => sequence)).toEqual([1, 2, 3, 4]));
});

test('a redirect is a failure, and is not followed', async () => {
  rig.app.respond = () => 307;
  const { id } = await rig.start(cardPayment);
  await eventually(async () => expect(JSON.stringify(await rig.timeline(id))).toContain('failed: HTTP 307'));
});

test('three days of failure open a case, which a redelivery closes', async () => {
  rig.app.respond = ({ type }) => (type === 'transfer.succeeded' ? 503 : 204);
  const { id } = await rig.start(cardPayment);
  const [{ event }] = await eventually(() => (expect(triesAt(id)).not.toEqual([]), triesAt(id)));
  await rig.sql('update events set failing_since = $2 where id = $1', [event.id, new Date(Date.now() - 3 * DAY)]);
  await rig.until(id, { needs_review: true });
  expect(await rig.openCases(id)).toEqual(['delivery_failed']);
  await eventually(() => expect(rig.app.eventsOf(id).map(({ type }) => type)).toEqual(['transfer.needs_review']));
  rig.app.respond = () => 204;
  await redeliver(rig.gateway.database, Date.now(), [event.id]);
  await rig.until(id, { needs_review: false });
  expect(rig.app.eventsOf(id).at(-1)).toEqual(event);
});

test('while a secret rotates, events verify under both', async () => {
  const next = `whsec_${Buffer.from('the secret that comes next').toString('base64')}`;
  rig.gatewayFile.apps[0].webhook.secrets = [next, WEBHOOK_SECRET];
  await rig.reload();
  for (const secret of [next, WEBHOOK_SECRET]) {
    rig.app.secret = secret;
    expect(await rig.story((await rig.start(cardPayment)).id)).toEqual(['succeeded 80.00']);
  }
});

test('the feed gives every event once, oldest first, from a cursor or an event id', async () => {
  await times(5, () => rig.start(cardPayment));
  const seen = [];
  let after = '';
  for (let page; page?.data.length !== 0; after = page.next) {
    page = (await rig.get(`/v1/events?limit=4&after=${after}`)).body;
    seen.push(...page.data.map(({ id }) => id));
  }
  expect(seen).toEqual((await rig.sql('select id from events order by n')).map(({ id }) => id));
  expect((await rig.get(`/v1/events?after=${seen.at(-3)}`)).body.data.map(({ id }) => id)).toEqual(seen.slice(-2));
  const { id } = await rig.start(cardPayment);
  expect((await rig.get(`/v1/events?after=${after}`)).body.data).toEqual(await rig.events(id));
  expect((await rig.get('/v1/events?after=nonsense')).status).toBe(422);
});
