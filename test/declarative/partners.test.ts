/** The behaviour of the payout partners that the conformance suite does not cover. */
import { expect, jest, test } from '@jest/globals';
import { standInFor } from '../../src/sandbox/stand-in.js';
import { Player } from '../conformance/player.js';
import { momogate } from '../support/cli.js';
import { useRig } from '../support/rig.js';
import { openSettings } from './bench.js';
import { PARTIES } from './fakes/common.js';
import { FAKES } from './fakes/index.js';

jest.setTimeout(90_000);

const NAMES = ['thunes', 'onafriq', 'gsma', 'selcom', 'kora', 'xendit', 'campay', 'chapa'];
const protocols = Object.fromEntries(NAMES.map((name) => [name, FAKES[name]()]));
for (const name of ['thunes', 'kora', 'xendit'])
  protocols[`${name}-stand-in`] = standInFor(openSettings(protocols[name].settings).provider);

const rig = useRig({
  accounts: Object.fromEntries(
    Object.entries(protocols).map(([id, protocol]) => [id, { adapter: 'declarative', protocol }]),
  ),
});
const players = Object.fromEntries(Object.keys(protocols).map((id) => [id, new Player(rig, id)]));
const flowOf = (id) => protocols[id].flows.at(-1);
const pay = async (id, fields, flow = flowOf(id)) =>
  players[id].expectPaidOnce(await players[id].play(flow, {}, fields));

test.each(NAMES.filter((name) => name !== 'onafriq'))('%s gives its balance', async (id) => {
  const { currency } = flowOf(id).request;
  rig.sims[id].setBalance(currency, 7_000_000_000n);
  expect(await rig.setup.accounts.get(id).open().provider.balance()).toEqual([{ amount: '7000000', currency }]);
});

test.each(['/quotations', '/transactions'])('Thunes pays once when the reply to %s is lost', async (ending) => {
  let left = 1;
  rig.sims.thunes.spoilReply = (ctx) => (ctx.path.endsWith(ending) && left-- > 0 ? 'lost' : undefined);
  expect(await pay('thunes')).toMatchObject({ fee: { amount: '1.50', currency: 'GBP' } });
  expect(left).toBe(-1);
});

test('Thunes is not confirmed twice when the confirmation is lost on the way, and keeps no names in the history', async () => {
  rig.sims.thunes.failNext('lost', 1, (ctx) => ctx.path.endsWith('/confirm'));
  await pay('thunes');
  const kept = await rig.everythingKept();
  expect(kept).toContain('credit_party_identifier');
  expect(kept).not.toMatch(/lastname\W+(Kamande|Opiyo)/);
});

test('Kora pays a wallet, and fails a bank account that does not exist before sending', async () => {
  await pay('kora', {}, { request: { type: 'payout', currency: 'KES', phone: '+254700000123' } });
  const transfer = await players.kora.begin(
    flowOf('kora'),
    {},
    { bank: { code: '058', account_number: '0999999999' } },
  );
  await rig.until(transfer.id, { status: 'failed', failure: { code: 'name_mismatch' } });
  expect(players.kora.payments(transfer)).toEqual([]);
});

test('Selcom names the holder before it pays, and its PIN is not kept', async () => {
  await pay('selcom', { name: 'Neema Juma', verify_name: true });
  expect(rig.sims.selcom.requests.some(({ url }) => url.includes('namelookup'))).toBe(true);
  expect(await rig.everythingKept()).not.toMatch(/pin\W+4821/);
});

test.each(['thunes', 'kora', 'xendit'])("the sandbox's stand-in takes the same payout as %s", async (id) => {
  await pay(`${id}-stand-in`, { verify_name: false }, flowOf(id));
});

test('Onafriq gets a lost request again only with the stamp that certify printed', async () => {
  const resend = () => rig.setup.accounts.get('onafriq').provider.operations.payout.steps.create.resend;
  expect(resend()).toBe('never');
  const flags = [
    '--amount',
    '900',
    '--currency',
    'UGX',
    '--phone',
    '+256770000123',
    '--fields',
    JSON.stringify(PARTIES),
    '--callback-wait',
    '1s',
  ];
  await rig.stopInstance();
  const { stdout, stderr } = await momogate(
    ['providers', 'certify', 'onafriq', ...flags, '--wait', '10s', '--json', '--config', rig.directory],
    { env: { PORT: `${rig.ports[0]}` } },
  );
  const { guard_shown } = JSON.parse(stdout);
  expect(stderr).toContain(`guard_shown: [${guard_shown[0]}]`);
  Object.assign(rig.accountFiles.onafriq.settings, { guard_shown });
  rig.writeConfig();
  await rig.startInstance();
  rig.sims.onafriq.failNext('lost');
  await pay('onafriq');
});
