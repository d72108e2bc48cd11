/** The ledger and the kept balances, against the simulators' own books. */
import { expect, test } from '@jest/globals';
import { paystackProtocol } from '../../providers/paystack/simulator.js';
import { BANK_PAYOUT } from '../../src/simulator/holders.js';
import { Player } from '../conformance/player.js';
import { mills, useRig } from '../support/rig.js';
import { flowOf } from '../support/samples.js';
import { eventually } from '../support/waiting.js';

const rig = useRig({
  accounts: {
    paystack: {},
    'fee-on-top': { adapter: 'paystack', protocol: paystackProtocol({ payerBearsFee: true }) },
    flutterwave: {},
    pawapay: { float: { XOF: { warn_below: '1' } } },
    till: { adapter: 'mpesa', incoming_app: 'remit', settings: { payout_shortcode: '600999' } },
  },
});

test.each(['paystack', 'fee-on-top', 'flutterwave'])(
  'a collection at %s posts what its balance gains',
  async (account) => {
    const player = new Player(rig, account);
    const flow = flowOf(player.sim, 'collection');
    const before = player.sim.balanceOf(flow.request.currency);
    const { id } = await player.paid(flow);
    expect((await rig.transfer(id)).fee).toBeTruthy();
    const [{ amount }] = await rig.sql('select amount from wallet_balances where account_id = $1', [account]);
    expect(mills(amount)).toBe(player.sim.balanceOf(flow.request.currency) - before);
    expect(await rig.brokenRules()).toEqual([]);
  },
);

test.each(['paystack', 'flutterwave'])('a payout that %s returns leaves no fee in the ledger', async (account) => {
  const player = new Player(rig, account);
  const { id } = await player.paid(BANK_PAYOUT);
  const posted = async () =>
    (await rig.sql('select trim_scale(sum(amount)) as sum from postings where transfer_id = $1', [id]))[0].sum;
  const before = player.sim.balanceOf('NGN');
  const cost = mills((await posted()).slice(1));
  player.sim.takeBack(player.sim.payments.at(-1));
  expect(player.sim.balanceOf('NGN') - before).toBe(cost);
  await eventually(async () => expect((await rig.transfer(id)).status).toBe('reversed'));
  expect(await posted()).toBe('0');
  expect(await rig.brokenRules()).toEqual([]);
});

test("each of pawaPay's countries is a wallet of its own", () =>
  eventually(async () => {
    const read = await rig.sql(`select distinct wallet from wallet_readings where account_id = 'pawapay' order by 1`);
    expect(read.map(({ wallet }) => wallet)).toEqual(['XOF/BF', 'XOF/SN', 'ZMW/ZM']);
  }));

test('a payment that nobody started belongs to the collection wallet', async () => {
  const body = { TransID: 'UAB1CD2EF3', TransAmount: '250.00', TransTime: '20260504120000', BillRefNumber: 'rent' };
  await rig.http('POST', `${rig.setup.accounts.get('till').callbackUrl}/confirmation`, { body });
  await eventually(async () =>
    expect(await rig.sql(`select wallet from transfers where account_id = 'till'`)).toEqual([
      { wallet: 'KES/collection' },
    ]),
  );
});
