import { once } from 'node:events';
import { connect } from 'node:net';
import { describe, expect, test } from '@jest/globals';
import { MOST_REPLY_BYTES } from '../../src/accounts/transport.js';
import { GroupCommit } from '../../src/store/group-commit.js';
import { CASE_SUMMARY } from '../../src/store/sealed-columns.js';
import { useRig } from '../support/rig.js';
import { behaveNext, cardPage, cardPayment, isCreate, times } from '../support/samples.js';
import { eventually, latch } from '../support/waiting.js';

const rig = useRig({ accounts: { mpesa: {}, stripe: {} } });

describe('limits', () => {
  test('under ten forged callbacks for each real one, every real one is taken, none forged is stored, and the log stays short', async () => {
    const { stripe } = rig.sims;
    stripe.script = () => ({ outcome: 'hang', loseCallbacks: true });
    const before = stripe.payments.length;
    const transfers = await times(30, () => rig.start(cardPayment));
    stripe.interfere = () => 'error';
    const stored = async () => (await rig.sql(`select from callbacks where account_id = 'stripe'`)).length;
    const storedBefore = await stored();
    const payments = stripe.payments.slice(before).map((payment) => Object.assign(payment, { state: 'succeeded' }));
    const real = payments.flatMap((payment) => stripe.parcels(payment, 'succeeded'));
    const forged = payments.flatMap((payment) =>
      Array.from({ length: 10 }, () => stripe.parcels(payment, 'succeeded', true)).flat(),
    );
    const deliveries = await Promise.all([...forged, ...real].map((parcel) => stripe.courier.deliver(parcel)));
    Object.assign(stripe, { interfere: () => undefined, script: () => undefined });

    expect(new Set(deliveries.map(({ parcel, status }) => `${parcel.forged} ${status}`))).toEqual(
      new Set(['true 401', 'false 200']),
    );
    expect((await stored()) - storedBefore).toBe(real.length);
    for (const { id } of transfers) expect(await rig.story(id)).toEqual(['succeeded 80.00']);
    expect(rig.logs.filter((line) => line.includes('invalid_signature')).length).toBeLessThanOrEqual(15);
  });

  test('an authentic callback that cannot be read is kept, and ends with a person', async () => {
    const account = rig.setup.accounts.get('mpesa');
    const body = '{"TransID":"UNREAD0001","TransAmount":"lots"}';
    expect((await rig.http('POST', `${account.callbackUrl}/confirmation`, { body })).status).toBe(200);
    await rig.sql(
      `update callbacks set received_at = received_at - interval '1 hour', due_at = due_at - interval '1 hour' where outcome = 'unreadable' and account_id = 'mpesa'`,
    );
    await eventually(async () =>
      expect((await rig.opened(CASE_SUMMARY)).filter((text) => text.includes('cannot be read'))).toHaveLength(1),
    );
  });

  test('a callback over the size limit, or to an unknown URL, is turned away', async () => {
    const post = async (path, body = '{}') => (await rig.http('POST', path, { body })).status;
    expect(await post('/callbacks/stripe', Buffer.alloc(1_000_000, ' '))).toBe(413);
    const unknown = ['/callbacks/nobody', '/callbacks/mpesa', `/cb/${'0'.repeat(69)}`, `/cb/${'0'.repeat(40)}`];
    expect(await Promise.all(unknown.map((path) => post(path)))).toEqual([404, 404, 404, 404]);
  });

  test("a provider's oversized reply is no answer, and the payment is still settled once", async () => {
    const { stripe } = rig.sims;
    let spoil = 1;
    stripe.spoilReply = (ctx) => {
      if (isCreate(ctx) && spoil-- > 0) ctx.body = ' '.repeat(MOST_REPLY_BYTES + 1);
    };
    behaveNext(stripe, { loseCallbacks: true });
    const before = stripe.payments.length;
    const { id } = await rig.start(cardPayment);
    await rig.until(id, 'succeeded');
    expect(JSON.stringify(await rig.timeline(id))).toContain('the reply is too large');
    expect(stripe.payments).toHaveLength(before + 1);
  });

  test('a client that stalls is cut off, and holds up nobody', async () => {
    const socket = connect(rig.ports[0], '127.0.0.1');
    socket.write('POST /callbacks/stripe HTTP/1.1\r\nHost: gateway\r\n');
    await rig.start(cardPage);
    expect(`${await once(socket, 'data')}`).toMatch(/^HTTP\/1.1 408/);
    socket.destroy();
  });

  test('a full write queue refuses at once', async () => {
    const stuck = latch();
    const group = new GroupCommit(
      async (items) => (await stuck.opened, items.map((value) => ({ status: 'fulfilled', value }))),
      { group: 2, queue: 3 },
    );
    const admitted = [1, 2, 3].map((item) => group.submit(item));
    await expect(group.submit(4)).rejects.toMatchObject({ code: 'unavailable' });
    stuck.open();
    expect(await Promise.all(admitted)).toEqual([1, 2, 3]);
  });

  test('a row that the database refuses fails alone', async () => {
    const transfers = await times(6, () => rig.start(cardPage));
    const change = ({ id }, index) =>
      rig.gateway.writer.submit({
        ids: [id],
        decide: (draft) => Object.assign(draft.edit(id), index === 2 ? { amount: -1n } : { receipt: 'kept' }),
      });
    const results = await Promise.allSettled(transfers.map(change));
    expect(results.map(({ status }) => status === 'rejected')).toEqual([false, false, true, false, false, false]);
    expect(await rig.sql(`select from transfers where receipt = 'kept'`)).toHaveLength(5);
  });

  test('a source list believes X-Forwarded-For only from a trusted proxy, and only its own entry', async () => {
    const { stripe } = rig.sims;
    const [{ url, body, headers }] = stripe.parcels(stripe.payments.at(-1), 'expired');
    const from = async (chain) =>
      (await rig.http('POST', url, { body, headers: { ...headers(new URL(url)), 'x-forwarded-for': chain } })).status;
    rig.accountFiles.stripe.allowed_sources = ['192.0.2.0/24'];
    await rig.reload();
    expect(await from('192.0.2.7')).toBe(403);
    rig.gatewayFile.trusted_proxies = ['127.0.0.1'];
    await rig.reload();
    expect([await from('192.0.2.7'), await from('192.0.2.7, 198.51.100.1'), await from('nonsense')]).toEqual([
      200, 403, 403,
    ]);
  });
});
