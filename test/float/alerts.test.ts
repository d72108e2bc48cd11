import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { setAlert } from '../../src/alerts/conditions.js';
import { watchConditions } from '../../src/alerts/watch.js';
import { openAccountCase } from '../../src/store/account-cases.js';
import { INSTANCES, signedIn } from '../console/visitor.js';
import { startReceivingApp, WEBHOOK_SECRET } from '../support/receiving-app.js';
import { mills, useRig } from '../support/rig.js';
import { mtnPayout, times } from '../support/samples.js';
import { eventually } from '../support/waiting.js';

const SECRET_PATH = '/services/T0/B0/a-secret-in-the-path';
const slack = { messages: [], status: 200 };
let ops, server;

beforeAll(async () => {
  ops = await startReceivingApp();
  server = createServer(async (request, response) => {
    const { text } = await json(request);
    if (slack.status === 200) slack.messages.push(text);
    response.writeHead(slack.status).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
});

const rig = useRig(() => ({
  instances: INSTANCES,
  accounts: {
    mtn: { adapter: 'mtn-momo' },
    level: { adapter: 'mtn-momo', settings: { remittance: undefined }, float: { XAF: { warn_below: '50000' } } },
    mpesa: {},
  },
  gateway: {
    admin: { port: 0 },
    balance_every: '500ms',
    alerts: [
      { url: ops.url, secrets: [WEBHOOK_SECRET] },
      { url: `http://127.0.0.1:${server.address().port}${SECRET_PATH}`, format: 'slack' },
    ],
  },
}));

afterAll(async () => {
  server.closeAllConnections();
  await Promise.all([ops.stop(), once(server.close(), 'close')]);
});

/** Every request that the endpoint got, so that a repeat shows. */
const alertsOf = (provider, kind = '') =>
  ops.deliveries
    .map(({ event }) => event)
    .filter(({ type, data }) => data.provider === provider && type.startsWith(kind));
const typesOf = (...which) => alertsOf(...which).map(({ type }) => type);
const told = (provider, kind, types) => eventually(() => expect(typesOf(provider, kind)).toEqual(types));

const READ = `select from wallet_readings where account_id = $1 and wallet = 'XAF/payout' and balance = $2`;
const isRead = (account, balance) =>
  eventually(async () => expect(await rig.sql(READ, [account, balance])).not.toEqual([]));

/** Waits until the wallet has been read this many more times. */
async function readAgain(account, count) {
  const last = async () =>
    +(await rig.sql('select max(at) at from wallet_readings where account_id = $1', [account]))[0].at;
  for (let n = 0; n < count; n++) {
    const before = await last();
    await eventually(async () => expect(await last()).toBeGreaterThan(before));
  }
}

describe('a draining wallet', () => {
  const payOut = async (status) => rig.until((await rig.start(mtnPayout)).id, status);
  let waiting;

  test('alerts once, before the first payout fails', async () => {
    const { mtn } = rig.sims;
    mtn.setBalance('XAF', mills('50000'));
    await isRead('mtn', 50_000);
    for (let n = 0; n < 4; n++) await payOut('succeeded');
    await readAgain('mtn', 2);
    expect(typesOf('mtn')).toEqual([]);

    for (let n = 0; n < 2; n++) await payOut('succeeded');
    await told('mtn', '', ['float.low']);
    expect(mtn.payments.map(({ state }) => state)).toEqual(Array(6).fill('succeeded'));
    expect(alertsOf('mtn')[0].data).toMatchObject({ wallet: 'XAF/payout', currency: 'XAF' });

    for (let n = 0; n < 4; n++) await payOut('succeeded');
    expect((await payOut('failed')).failure.code).toBe('provider_float_low');
    await told('mtn', '', ['float.low', 'provider.held']);
  }, 90_000);

  test('sends no probe while its balance shows that it is still empty', async () => {
    await eventually(async () => expect(await rig.sql('select from holds where empty_until > now()')).toHaveLength(1));
    waiting = await times(3, () => rig.start(mtnPayout));
    await eventually(async () => expect(await rig.sql('select from holds where until < now()')).toHaveLength(1));
    await readAgain('mtn', 3);
    expect(rig.sims.mtn.payments).toHaveLength(11);
    await rig.until(waiting[0].id, { status: 'initiated', waiting_reason: 'provider_float_low' });
  });

  test('pays its queue after a top-up, and says once that it has recovered', async () => {
    rig.sims.mtn.topUp('XAF', mills('900000'));
    for (const { id } of waiting) await rig.until(id, 'succeeded');
    await told('mtn', '', ['float.low', 'provider.held', 'float.recovered', 'provider.recovered']);
    await eventually(() => expect(slack.messages.filter((text) => text.includes(' mtn '))).toHaveLength(4));
    expect(JSON.stringify([ops.events, slack.messages])).not.toContain(mtnPayout.phone.slice(4));
  }, 90_000);
});

test('warn_below is about the wallet that pays out, and hovering at it is one alert', async () => {
  for (const balance of [49_000, 51_000, 49_500]) {
    rig.sims.level.setBalance('XAF', mills(`${balance}`));
    await isRead('level', balance);
    await told('level', '', ['float.low']);
    await readAgain('level', 2);
  }
  rig.sims.level.setBalance('XAF', mills('60000'));
  await told('level', '', ['float.low', 'float.recovered']);
}, 90_000);

test('a balance that comes by callback is kept, and is among the metrics', async () => {
  rig.sims.mpesa.setBalance('KES', mills('1234'));
  await eventually(async () => {
    const metrics = await (await fetch(`${rig.services[0].adminUrl}/metrics`)).text();
    expect(metrics).toContain('momogate_float_provider_balance{account="mpesa",wallet="KES"} 1234');
    expect(metrics).not.toContain('momogate_float_balance{account="mpesa"');
  });
});

test('a float entry takes two operators, and alerts while it waits', async () => {
  const [ama, kofi] = [await signedIn(rig, 'ama'), await signedIn(rig, 'kofi', 'operator', INSTANCES - 1)];
  const propose = async (fields) =>
    ama.send(
      (await ama.open('/float')).forms.find(({ action }) => action === '/float/entries'),
      fields,
    );
  const entry = { account: 'mpesa', kind: 'top_up', amount: '900000', currency: 'KES', reference: '<b>slip</b>' };
  const posted = () => rig.sql(`select amount from postings where kind = 'top_up'`);
  expect((await propose({ ...entry, at: 'yesterday' })).notice).toBe('at: must be like 2027-01-31 14:05.');
  expect((await propose({ ...entry, at: '2026-01-05 14:05' })).text).toContain('a top-up of KES 900,000.00');
  await told('mpesa', 'decision', ['decision.waiting']);

  const approval = await kofi.form('/float', 'approve');
  const own = await ama.form('/float', 'reject');
  expect((await ama.send({ ...own, action: approval.action })).notice).toMatch('another operator must approve');
  expect(await posted()).toEqual([]);
  await times(2, () => kofi.post(approval.action, approval.fields));
  expect(await posted()).toEqual([{ amount: '900000.00' }]);
  expect((await kofi.open('/float')).html).toContain('&lt;b>slip');
  await told('mpesa', 'decision', ['decision.waiting', 'decision.ended']);
});

test("a new kind of case alerts once, without the case's words", async () => {
  for (const key of ['one', 'two']) {
    await openAccountCase(rig.gateway.database, Date.now(), {
      key,
      kind: 'unmatched_callback',
      account: 'mpesa',
      summary: 'Wanjiru',
    });
    await told('mpesa', 'case', ['case.opened']);
    await watchConditions(rig.gateway, {});
  }
  await rig.sql(`update cases set closed_at = now() where kind = 'unmatched_callback'`);
  await told('mpesa', 'case', ['case.opened', 'case.cleared']);
  expect(JSON.stringify(ops.events)).not.toContain('Wanjiru');
});

test('a statement that breaks its rhythm is overdue until the next comes', async () => {
  const imported = (daysAgo) =>
    rig.sql(
      `insert into statement_imports (account_id, started_at, summary)
       select 'mpesa', now() - days * interval '1 day', '{}' from unnest($1::int[]) days`,
      [daysAgo],
    );
  await imported([5, 4, 3]);
  await told('mpesa', 'statement', ['statement.overdue']);
  await imported([0]);
  await told('mpesa', 'statement', ['statement.overdue', 'statement.arrived']);
});

test("an app's failing endpoint is one alert", async () => {
  rig.app.respond = () => 500;
  await times(3, () => rig.start(mtnPayout));
  await told(null, 'app', ['app.failing']);
  rig.app.respond = () => 204;
  await told(null, 'app', ['app.failing', 'app.recovered']);
});

test('a destination that is down gets its alerts later and in order, and its URL is kept nowhere', async () => {
  slack.status = 503;
  const data = { provider: 'other', summary: 'Tell <!channel>.' };
  for (const holds of [true, false]) {
    await Promise.all(
      rig.services.map(({ gateway }) => setAlert(gateway, { kind: 'statement', subject: 'x', holds, data })),
    );
  }
  await told('other', '', ['statement.untied', 'statement.tied']);
  await eventually(() => expect(rig.logs.join()).toContain('"destination":"alerts[1]","why":"HTTP 503"'));
  expect(await rig.everythingKept()).not.toContain(SECRET_PATH);
  slack.status = 200;
  await eventually(() =>
    expect(slack.messages.filter((text) => text.includes('channel'))).toEqual([
      '*A statement does not tie* (`statement.untied`)\nTell &lt;!channel&gt;.',
      '*A statement ties* (`statement.tied`)\nTell &lt;!channel&gt;.',
    ]),
  );
});
