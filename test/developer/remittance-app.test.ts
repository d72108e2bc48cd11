import { expect, jest, test } from '@jest/globals';
import { signWebhook } from '../../src/client/index.js';
import { WEBHOOK_SECRET } from '../support/receiving-app.js';
import { mills } from '../support/rig.js';
import { eventually, latch } from '../support/waiting.js';
import { PATIENCE_MS, RATES, useRemittanceApp } from './remittance-rig.js';

jest.setTimeout(2 * PATIENCE_MS);

const app = useRemittanceApp();
const { rig } = app;

const PAID = expect.stringContaining('was paid to');
const BACK = expect.stringContaining('is back on your card');

/** Waits until the app's books, its receipts and the providers' own records all tell this story. */
async function ends(id, pounds, status, { card = pounds, payout, refund, receipts, currency = 'NGN' }) {
  const books = { GBP: `${card - (refund ?? 0)}.00`, ...(payout !== undefined && { [currency]: `${-payout}.00` }) };
  await app.until(id, { status, books });
  const moved = Object.entries({ collection: card, payout, refund }).filter(([, sum]) => sum !== undefined);
  expect(app.atProviders(pounds)).toEqual(moved.map((entry) => entry.join(' ')));
  await eventually(() => expect(app.receiptsOf(id)).toEqual(receipts), PATIENCE_MS);
}

const delivered = (id, pounds, currency = 'NGN') =>
  ends(id, pounds, 'delivered', { payout: pounds * RATES[currency], receipts: [PAID], currency });
const refunded = (id, pounds, receipts = [BACK]) =>
  ends(id, pounds, 'refunded', { payout: 0, refund: pounds, receipts });
const refundedUnsent = (id, pounds) => ends(id, pounds, 'refunded', { refund: pounds, receipts: [BACK] });

const keyOf = ({ headers }) => headers['idempotency-key'] ?? '';
const transfersOf = async (id) => (await rig.get(`/v1/transfers?reference=${id}`)).body.data;
const payoutOf = (id, status) =>
  eventually(async () => {
    const payout = (await transfersOf(id)).find(({ type }) => type === 'payout');
    expect(payout?.status).toBe(status);
    return payout;
  });

/** Has the gateway refuse the payout of an order to the account ending 7777, which the dry run has passed. */
function spoilPayout(call) {
  if (keyOf(call).endsWith(':payout')) call.body = call.body.replace('0123457777', '?');
}

test('its books come out right under bad callbacks, with every order and webhook sent twice at once', async () => {
  app.toApp.handle = async (_call, forward) => (await Promise.all([forward(), forward()]))[0];
  const orders = [
    ['repeated', 11, '9905', { card_token: 'pm_sim_repeated' }],
    ['reordered', 12, '9907', { card_token: 'pm_sim_reordered' }],
    ['lost', 13, '9904', { card_token: 'pm_sim_lost_callback' }],
    ['forged', 14, '9908'],
    ['declined', 15, '9901'],
    ['returned', 16, '9912'],
    ['forged-card', 17, '6789', { card_token: 'pm_sim_forged' }],
    ['wallet', 18, '', { bank: undefined, phone: '+254700000001' }],
  ];
  const answers = await Promise.all([...orders, ...orders].map((order) => app.order(...order)));
  expect(answers.filter(({ status }) => status !== 200)).toEqual([]);
  expect((await app.order('repeated', 99, '9905')).status).toBe(409);

  await delivered('repeated', 11);
  await delivered('reordered', 12);
  await delivered('lost', 13);
  await refunded('forged', 14);
  await refunded('declined', 15);
  await refunded('returned', 16, [PAID, BACK]);
  await ends('forged-card', 17, 'declined', { card: 0, receipts: [] });
  await delivered('wallet', 18, 'KES');
  expect((await app.order(...orders[0])).text).toContain('delivered');
});

test.each([
  ['a wrong name', '9920', {}, /another name/],
  ['an account that does not exist', '9921', {}, /no such account/],
  ['an unknown bank', '', { bank: { code: '000', account_number: '0123456789' } }, /bank/],
  ['no payee', '', { bank: undefined }, /either/],
])('%s is stopped before the card is charged', async (_, ending, fields, reason) => {
  expect(await app.order('stopped', 19, ending, fields)).toEqual({ status: 422, text: expect.stringMatching(reason) });
  expect([await transfersOf('stopped'), app.atProviders(19)]).toEqual([[], []]);
});

test('a payout that is paid after its refund is booked as a loss, and flagged', async () => {
  await app.order('too-late', 22, '9901');
  await refunded('too-late', 22);
  rig.sims.paystack.pay(app.paymentsOf(22).find(({ kind }) => kind === 'payout'));
  await ends('too-late', 22, 'needs_attention', { payout: 22 * RATES.NGN, refund: 22, receipts: [BACK, PAID] });
});

test('a payout in doubt is not refunded, and a forged webhook books nothing', async () => {
  await app.order('stuck', 31, '9913');
  const payout = await payoutOf('stuck', 'pending');
  await rig.queried(payout.id);
  const send = async (type, delta, fields, secret) => {
    const event = { id: `evt_${type}`, type, sequence: 1, delta, data: { ...payout, ...fields } };
    const { body, headers } = signWebhook(event, secret);
    return (await app.post('/hooks', body, headers)).status;
  };

  const paid = { status: 'succeeded', amount_settled: payout.amount };
  expect(await send('transfer.succeeded', payout.amount, paid, `whsec_${btoa('not the secret')}`)).toBe(401);
  await app.until('stuck', { status: 'in_progress' });

  // No simulated payout fails in this way, so the test signs the event that the gateway would send.
  const unsure = { status: 'failed', failure: { code: 'provider_error', certainty: 'unconfirmed' } };
  expect(await send('transfer.failed', '0.00', unsure, WEBHOOK_SECRET)).toBe(204);
  await ends('stuck', 31, 'needs_attention', { payout: 0, receipts: [] });
  expect(app.toGateway.calls.map(keyOf)).not.toContain('stuck:refund');
});

test('a call with no answer is repeated, and not taken for a refusal', async () => {
  app.toGateway.handle = async (call, forward) => {
    const answer = await forward();
    return keyOf(call).startsWith('unknown:') ? undefined : answer;
  };
  // Webhooks wait for the reply, or the payout's event could finish the order first.
  const replied = latch();
  app.toApp.handle = (_call, forward) => replied.opened.then(() => forward());
  expect((await app.order('unknown', 32)).text).toContain('in_progress');
  replied.open();
  await eventually(() => expect(app.process.stderr).toMatch(/unknown:payout/));
  expect(app.toGateway.calls.map(keyOf)).not.toContain('unknown:refund');
  app.reset();
  await delivered('unknown', 32);
});

test('a payout that is refused after the dry run is refunded, but not one whose reference is taken', async () => {
  app.toGateway.handle = async (call, forward) => {
    spoilPayout(call);
    const byHand = { type: 'payout', amount: '100', currency: 'KES', phone: '+254700000001', reference: 'taken' };
    if (keyOf(call) === 'taken:charge') await rig.post('/v1/transfers', byHand, { key: 'by hand' });
    return forward();
  };
  await Promise.all([app.order('refused', 41, '7777'), app.order('taken', 42)]);
  await refundedUnsent('refused', 41);
  await ends('taken', 42, 'needs_attention', { receipts: [] });
});

test('a card is taken on the hosted page, and the receipt outlasts a mail service that is down', async () => {
  app.mail.handle = () => ({ status: 503 });
  await app.order('page', 51, '6789', { card_token: undefined });
  const { pay_url } = await app.until('page', { pay_url: expect.any(String) });
  expect((await payoutOf('page', 'initiated')).waiting_reason).toBe('awaiting_funds');
  await fetch(pay_url, { method: 'POST', body: new URLSearchParams({ choice: 'pay' }), redirect: 'manual' });
  await app.process.prints(/The mail service answered 503/);
  await app.until('page', { status: 'delivered', books: { GBP: '51.00', NGN: '-102000.00' } });
  app.reset();
  await delivered('page', 51);
});

test('killed before and after each call, and after booking each event, it still does each thing once', async () => {
  // Each order is named after a point, and is held there. One kill then strikes at all the points.
  const calls = ['charge', 'payout', 'refund', 'receipt'].flatMap((call) => [`before-${call}`, `after-${call}`]);
  const points = [...calls, 'booked-collection', 'booked-payout', 'booked-refund'];
  const [reached, killed] = [new Set(), latch()];
  async function around(id, name, act) {
    const answer = id === `before-${name}` ? undefined : await act();
    if (!points.includes(id) || !id.endsWith(`-${name}`)) return answer;
    reached.add(id);
    return killed.opened;
  }
  app.toGateway.handle = (call, forward) => {
    spoilPayout(call);
    const [id, name] = keyOf(call).split(':');
    return around(id, name, forward);
  };
  app.mail.handle = (call) => around(JSON.parse(call.body).to.split('@')[0], 'receipt', () => app.sendMail(call));
  app.toApp.handle = ({ body }, forward) => {
    const { metadata, type } = JSON.parse(body).data;
    // Its event would otherwise start the payout before the kill.
    if (metadata.remittance === 'after-charge') return killed.opened;
    return metadata.remittance?.startsWith('booked') ? around(metadata.remittance, type, forward) : forward();
  };

  const isRefused = (id) => id === 'before-refund' || id === 'after-refund';
  const endingOf = (id) => (isRefused(id) ? '7777' : id === 'booked-refund' ? '9901' : '6789');
  const orders = Promise.allSettled(points.map((id, index) => app.order(id, 60 + index, endingOf(id))));
  await eventually(() => expect([...reached].toSorted()).toEqual(points.toSorted()), PATIENCE_MS);
  await app.process.stop('SIGKILL');
  await orders;
  app.reset();
  app.toGateway.handle = (call, forward) => {
    spoilPayout(call);
    return forward();
  };
  await app.start();
  killed.open();

  for (const [index, id] of points.entries())
    await (isRefused(id) ? refundedUnsent : id === 'booked-refund' ? refunded : delivered)(id, 60 + index);
});

test("in the end its books equal the gateway's transfers", () =>
  eventually(async () => {
    const settled = { GBP: 0n, KES: 0n, NGN: 0n };
    for (const { type, currency, amount_settled } of (await rig.get('/v1/transfers?limit=500')).body.data)
      settled[currency] += mills(amount_settled) * (type === 'collection' ? 1n : -1n);
    const books = Object.entries(await app.get('/books')).map(([currency, sum]) => [currency, mills(sum)]);
    expect(Object.fromEntries(books)).toEqual(settled);
  }, PATIENCE_MS));
