/** Two payout partners that the engine was not designed around, each written from docs/provider-by-yaml.md. */
import { fileURLToPath } from 'node:url';
import { describe, expect, jest, test } from '@jest/globals';
import { declarative } from '../../providers/declarative/adapter.js';
import { runSamples } from '../../providers/declarative/samples.js';
import { Player } from '../conformance/player.js';
import { useRig } from '../support/rig.js';
import { monnifyPayouts } from './fakes/monnify-payouts.js';
import { yo } from './fakes/yo.js';

jest.setTimeout(60_000);

function described(fixture, protocol) {
  const definition_file = fileURLToPath(new URL(`fixtures/${fixture}.yaml`, import.meta.url));
  return { adapter: 'declarative', protocol: { ...protocol, settings: { definition_file, ...protocol.settings } } };
}

const accounts = { yo: described('yo', yo()), monnify: described('monnify-payouts', monnifyPayouts()) };
const rig = useRig({ accounts });
const players = { yo: new Player(rig, 'yo'), monnify: new Player(rig, 'monnify') };

const isPayout = (text) => /acwithdrawfunds|destinationBankCode/.test(text);
const sends = (id) => rig.sims[id].requests.filter(({ body }) => isPayout(body)).length;
const loseRequest = (id) => rig.sims[id].failNext('lost', 1, (ctx) => isPayout(ctx.state.raw.toString()));
const begin = (id, behaviour?, fields?) => players[id].begin(accounts[id].protocol.flows[0], behaviour, fields);

describe.each(['yo', 'monnify'])('%s', (id) => {
  const player = players[id];

  test('reads its samples as they say', async () => {
    const runs = await runSamples(declarative.settings.parse(accounts[id].protocol.settings), 'test');
    expect(runs.length).toBeGreaterThanOrEqual(6);
    expect(runs.filter(({ faults }) => faults.length > 0)).toEqual([]);
  });

  test('accepts the credentials', async () => {
    const before = player.sim.requests.length;
    await rig.setup.accounts.get(id).open().provider.checkCredentials();
    expect(player.sim.requests.length).toBeGreaterThan(before);
  });

  test('pays the right party, whatever is in the description', async () => {
    const transfer = await begin(id, {}, { description: 'Fees & <rent> for "Zoë"' });
    const paid = await player.expectPaidOnce(transfer);
    const [{ id: theirs, phone, account, receipt }] = player.payments(transfer);
    expect(phone ?? account).toBe({ yo: '256770000123', monnify: '0123456789' }[id]);
    expect(paid).toMatchObject({ provider_reference: theirs, receipt });
  });

  test('fails a payout that the provider fails', async () => {
    const transfer = await begin(id, { outcome: 'decline' });
    await rig.until(transfer.id, { status: 'failed', failure: { code: 'declined_by_provider' } });
    expect(player.payments(transfer)).toMatchObject([{ state: 'failed' }]);
    await player.expectNothingCredited(transfer);
  });

  test.each(['lost', 'html'])('sends once and pays once when the reply is %s', async (reply) => {
    const before = sends(id);
    await player.expectPaidOnce(await begin(id, { reply, loseCallbacks: true }));
    expect(sends(id) - before).toBe(1);
  });

  test('waits through an unclear status, and then books the payment', async () => {
    const transfer = await begin(id, { outcome: 'unlisted' });
    await rig.queried(transfer.id, 2);
    expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'pending', failure: null });
    player.sim.pay(player.payments(transfer)[0]);
    await player.expectPaidOnce(transfer);
  });

  test('credits nothing when another amount was paid', async () => {
    const transfer = await begin(id, { outcome: 'wrong_amount' });
    await rig.until(transfer.id, { status: 'pending', needs_review: true });
    expect(await rig.openCases(transfer.id)).toEqual(['amount_mismatch']);
    await player.expectNothingCredited(transfer);
  });
});

test('Yo! is not sent a lost request again, and the payout stays open', async () => {
  const before = sends('yo');
  loseRequest('yo');
  const transfer = await begin('yo');
  await rig.queried(transfer.id, 3);
  expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'pending', failure: null });
  expect([sends('yo') - before, players.yo.payments(transfer)]).toEqual([1, []]);
});

test('Monnify is sent a lost request again once it has denied it, and pays once', async () => {
  const before = rig.sims.monnify.requests.length;
  loseRequest('monnify');
  const transfer = await begin('monnify');
  await players.monnify.expectPaidOnce(transfer);
  const [{ key }] = players.monnify.payments(transfer);
  const calls = rig.sims.monnify.requests.slice(before).filter(({ url, body }) => (url + body).includes(key));
  expect(calls.map(({ method }) => method).join(' ')).toMatch(/^POST (GET )+POST( GET)*$/);
});

test('Yo! refuses a payout that the balance does not cover', async () => {
  rig.sims.yo.floatLow = true;
  const transfer = await begin('yo');
  await rig.until(transfer.id, { status: 'failed', failure: { provider_code: '-4' } });
  rig.sims.yo.floatLow = false;
  expect(players.yo.payments(transfer)).toEqual([]);
});

test.each([
  [true, 'name_mismatch'],
  [false, 'invalid_account'],
])('at Monnify, with verify_name %s, an account that does not exist fails as %s', async (verify_name, code) => {
  const transfer = await begin('monnify', {}, { verify_name, bank: { code: '058', account_number: '0999999999' } });
  await rig.until(transfer.id, { status: 'failed', failure: { code } });
  expect(players.monnify.payments(transfer)).toEqual([]);
});

test("Monnify's reversal is booked, and its balance is read", async () => {
  const transfer = await begin('monnify');
  await players.monnify.expectPaidOnce(transfer);
  rig.sims.monnify.takeBack(players.monnify.payments(transfer)[0]);
  await rig.until(transfer.id, { status: 'reversed', amount_reversed: transfer.amount });
  rig.sims.monnify.setBalance('NGN', 7_000_500n);
  const { provider } = rig.setup.accounts.get('monnify').open();
  expect(await provider.balance()).toEqual([{ amount: '7000.5', currency: 'NGN' }]);
});

test('no credential, signature or bank account number is kept', async () => {
  for (const id of ['yo', 'monnify']) await players[id].expectPaidOnce(await begin(id));
  const kept = await rig.everythingKept();
  expect(kept).toContain('acwithdrawfunds');
  expect(kept).not.toMatch(
    /yo-fake|90004417263|PRIVATE KEY|SignatureBase64>\w|monnify-fake|simtoken|Number\W+0123456789/,
  );
});
