import { beforeAll, describe, expect, test } from '@jest/globals';
import { simulators } from '../../providers/simulators.js';
import { secretsIn } from '../../src/accounts/redactor.js';
import { money } from '../../src/domain/money.js';
import { FAKES } from '../declarative/fakes/index.js';
import { testOnServer, useRig } from '../support/rig.js';
import { readings } from './replaying.js';
import { only, run, TRIALS } from './runs.js';

const NAMES = Object.keys(simulators);
const chapa = { adapter: 'declarative', protocol: FAKES.chapa() };
const rig = useRig({ accounts: { ...Object.fromEntries(NAMES.map((name) => [name, {}])), chapa } });

const PERSON = { name: 'Wanjiru Okonkwo', email: 'wanjiru.okonkwo@mailbox.example' };

const untouched = async () => {
  const counts = ['transfers', 'events', 'cases'].map((table) => `(select count(*)::int from ${table}) as ${table}`);
  expect(await rig.sql(`select ${counts.join(', ')}`)).toEqual([{ transfers: 0, events: 0, cases: 0 }]);
};

describe('beside a running gateway', () => {
  testOnServer.each(['mpesa', 'stripe', 'orange-webpay'])(
    '%s passes, on callbacks that the gateway took',
    async (id) => {
      const found = await run(rig, id, { skip: only('collection', 'payout') });
      expect(found.failures).toEqual({});
      // Orange's token is not stored, so it cannot be checked afterwards.
      const proof = id === 'orange-webpay' ? 'not_tried' : 'passed';
      expect(found.results).toMatchObject({ 'collection.callback': 'passed', 'collection.proof': proof });
      expect(found.said[0]).toMatch(/running gateway's database/);
      expect(await rig.sql(`select call from callbacks where outcome = 'unmatched'`)).toEqual([]);
      await untouched();
    },
  );
});

describe('with no gateway running', () => {
  beforeAll(() => rig.stopInstance());

  test.each(NAMES)('%s passes, and its transcript replays and gives nothing away', async (id) => {
    const sim = rig.sims[id];
    const found = await run(rig, id, { party: PERSON });
    expect(found.failures).toEqual({});
    expect(found.result).toBe('passed');
    const { operations } = rig.setup.accounts.get(id).provider;
    const offered = ['collection', 'refund', 'payout', 'capture', 'cancel'].filter((name) => operations[name]);
    // pawaPay cancels only a payout that it has queued.
    const tried = offered.filter((name) => !(id === 'pawapay' && name === 'cancel'));
    for (const name of [...tried, 'credentials', 'decline', 'callbacks', 'collection.proof', 'collection.query'])
      expect([name, found.results[name]]).toEqual([name, 'passed']);

    for (const [name, guard] of Object.entries(found.repeat_guard)) {
      const { key } = found.payments.find((payment) => payment.name === name);
      const made = sim.payments.filter((payment) => payment.kind === name && payment.key === key).length;
      if (guard === 'shown') expect([name, made < 2]).toEqual([name, true]);
      else expect([name, made > 1 ? 'absent' : guard]).toEqual([name, guard]);
    }

    const transcript = JSON.parse(JSON.stringify(await found.transcript()));
    const { now, recorded } = await readings(transcript);
    expect(now).toEqual(recorded);
    for (const name of Object.keys(found.repeat_guard))
      expect(`${now.flatMap(({ during, read }) => (during === name ? read : []))}`).toMatch(/succeeded/);

    const text = JSON.stringify(transcript);
    const wire = JSON.stringify([sim.requests, sim.courier.deliveries.map(({ parcel }) => parcel.url)]);
    const hidden = [
      ...secretsIn(sim.protocol.settings).filter((secret) => secret.length > 5),
      ...(wire.match(/simtoken\w+|(?<=\/cb\/)\w+/g) ?? []),
      ...(TRIALS[id][1] ? [TRIALS[id][1].slice(-8)] : []),
      'Wanjiru',
      'Okonkwo',
      'mailbox',
      'Grace',
      'Akello',
      'simulatedentity',
    ];
    expect(hidden.filter((value) => text.toLowerCase().includes(value.toLowerCase()))).toEqual([]);
  });

  test('a provider that is defined in YAML passes too', async () => {
    const found = await run(rig, 'chapa', { amount: money('100', 'ETB'), party: PERSON, skip: ['decline'] });
    expect(found.failures).toEqual({});
    expect(found.results).toMatchObject({ collection: 'passed', 'collection.proof': 'passed' });
    const { now, recorded } = await readings(await found.transcript());
    expect(now).toEqual(recorded);
  });

  test("no trial payment is in an app's books", async () => {
    await rig.startInstance();
    await untouched();
  });
});
