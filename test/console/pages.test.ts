import { beforeAll, describe, expect, test } from '@jest/globals';
import { decide } from '../../src/domain/news/decide.js';
import { readTransfer } from '../../src/store/read.js';
import { eventually } from '../support/waiting.js';
import { pageOf, useConsole } from './visitor.js';

const desk = useConsole({
  accounts: {
    mpesa: {},
    mtn: { adapter: 'mtn-momo', country: 'CM' },
    deaf: { adapter: 'mtn-momo', country: 'CM' },
    till: { adapter: 'mpesa' },
  },
});
const { rig } = desk;

const idsOn = ({ html }) => [...html.matchAll(/href="\/transfers\/(tr_\w+)"/g)].map(([, id]) => id);
const find = (q) => desk.ama.request(`/search?${new URLSearchParams({ q })}`);
const paid = async (account, behaviour, fields) =>
  rig.until((await desk.begin(account, 'payout', behaviour, fields)).id, 'succeeded');

describe('search', () => {
  let kenyan;
  let cameroonian;
  beforeAll(async () => {
    kenyan = await paid('mpesa', {}, { phone: '+254712345678', reference: 'Fees 100%' });
    cameroonian = await paid('mtn', {}, { phone: '+237670112233' });
  });

  test.each([
    '+254712345678',
    '254 712 345 678',
    '0712-345-678',
    '712345678',
    '00254712345678',
    '(+254) 712 345678',
    '\u202a+254 712 345678\u202c',
  ])('finds a phone spelt %j', async (spelling) => expect(idsOn(await find(spelling))).toEqual([kenyan.id]));

  test("tries each account's country", async () =>
    expect(idsOn(await find('6 70 11 22 33'))).toEqual([cameroonian.id]));

  test("finds a reference, a receipt in any case, the provider's id, our key and an event's id", async () => {
    const { attempts } = await readTransfer(rig.gateway.database, kenyan.id);
    const [event] = await rig.events(kenyan.id);
    for (const text of [
      ' Fees 100% ',
      'fEEs 100%',
      `\u200e${kenyan.receipt}\u200b`,
      kenyan.receipt.toLowerCase(),
      kenyan.provider_reference,
      attempts[0].key,
      event.id,
    ]) {
      expect([text, idsOn(await find(text))]).toEqual([text, [kenyan.id]]);
    }
    expect((await find(kenyan.id.toUpperCase())).location).toBe(pageOf(kenyan));
  });

  test.each(['%', 'Fees', "' or ''='", '\0', '{"a",b}'])('finds nothing for %j', async (text) => {
    expect(await find(text)).toMatchObject({ status: 200, text: expect.stringContaining('No transfer has that') });
  });
});

test('a long list is paged without a gap or a repeat, and an unsent transfer can be cancelled', async () => {
  await rig.gateway.gate.holds.pause('till');
  const started = await Promise.all(
    Array.from({ length: 55 }, () => desk.begin('till', 'payout', {}, { phone: '+254722000111' })),
  );
  for (const path of [
    '/search?q=0722000111',
    '/transfers?account=till&status=open',
    '/transfers?type=payout&status=initiated',
  ]) {
    const first = await desk.ama.open(path);
    const second = await desk.ama.open(/href="([^"]+)">Older/.exec(first.html)[1].replaceAll('&amp;', '&'));
    expect([idsOn(first).length, idsOn(second).length]).toEqual([50, 5]);
    expect(new Set([...idsOn(first), ...idsOn(second)])).toEqual(new Set(started.map(({ id }) => id)));
  }
  expect(idsOn(await desk.ama.open('/transfers?until=2020-01-01'))).toEqual([]);

  const [transfer] = started;
  expect((await desk.ama.open(pageOf(transfer))).text).toContain(
    'Not sent yet, so no money has moved. Sending is paused.',
  );
  await desk.ama.complete(pageOf(transfer), '/cancel', { reason: 'The sender asked' });
  expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'cancelled', failure: { certainty: 'not_sent' } });
  expect([await desk.audited(transfer.id), rig.sims.till.payments]).toEqual([['ama cancelled'], []]);
});

test.each([
  ['/transfers/tr_000000000000000000000000', 404],
  ['/transfers/%00', 404],
  ['/playground', 404],
  ['/cases/nonsense', 422],
  ['/transfers?until=0000-01-01', 422],
  ['/transfers?after=x', 422],
  ['/audit?after=99999999999999999999', 422],
  ['/transfers?account=%00&status=', 200],
  ['/?period=never', 200],
])('%s is answered with %d', async (path, status) => expect((await desk.ama.request(path)).status).toBe(status));

test("a transfer's page tells its story in order, without a secret, and redelivers an event under its id", async () => {
  const transfer = await paid('mpesa', { copies: 3 });
  await rig.sims.mpesa.courier.idle();
  const [event] = await rig.events(transfer.id);
  const { text, html } = await eventually(async () => {
    const page = await desk.ama.open(pageOf(transfer));
    expect(page.text).toContain('The app accepted');
    return page;
  });
  expect(text).toMatch(/KES [\d,]+\.00 was paid to \+254/);
  expect(text).toMatch(
    /started a payout.*initiated → pending.*Callback: applied\. 2 duplicates dropped.*pending → succeeded.*The app accepted/,
  );
  for (const secret of rig.gateway.account('mpesa').secrets) expect(html).not.toContain(secret);

  await desk.ama.complete(pageOf(transfer), '/redeliver/');
  await eventually(() => expect(rig.app.deliveries.filter(({ event: { id } }) => id === event.id)).toHaveLength(2));
  expect(await desk.audited(transfer.id)).toEqual(['ama redelivered']);
});

test('text from apps, providers and operators stays text', async () => {
  const markup = '"><img src=x>';
  const transfer = await desk.begin('mtn', 'payout', { outcome: 'hang' }, { reference: markup, name: markup });
  const observations = [
    { about: [], kind: 'pending', nextAction: { type: 'instruction', message: 'javascript:void(0)' } },
    { about: [], kind: 'needs_person', reason: markup },
  ];
  const report = {
    source: 'callback',
    account: rig.gateway.account('mtn').facts,
    own: { transferId: transfer.id, attempt: 0 },
    observations,
  };
  await rig.gateway.writer.submit({ ids: [transfer.id], decide: (draft) => decide(draft, report) });
  await desk.ama.complete(pageOf(transfer), '/propose/paid', { reason: markup });

  for (const path of [
    pageOf(transfer),
    `/search?q=${encodeURIComponent(markup)}`,
    '/transfers',
    '/cases/provider_notice?account=mtn',
    '/audit',
  ]) {
    const { html, text } = await desk.kofi.open(path);
    expect(text).toContain(markup);
    expect(html).not.toContain('<img src=x');
    expect(html).not.toMatch(/(href|src|action)="(?![/#])/);
  }
});

describe('the overview', () => {
  const cardOf = async (account) => {
    const { text } = await desk.ama.open('/?period=7d');
    return text.slice(text.indexOf(` ${account} mtn-momo`));
  };

  test('gives each account its volume, success rate and sums, and notices missing callbacks', async () => {
    const found = await Promise.all(Array.from({ length: 9 }, () => paid('deaf', { loseCallbacks: true })));
    await rig.until((await desk.begin('deaf', 'payout', { outcome: 'decline', loseCallbacks: true })).id, 'failed');
    await desk.begin('deaf', 'payout', { outcome: 'hang' });
    const [hidden, ...counted] = found;
    await paid('deaf', { loseCallbacks: true }).then((transfer) => counted.push(transfer));
    await rig.sql('update transfers set provisional = true where id = $1', [hidden.id]);
    await rig.sql(
      `update transfers set created_at = settled_at - interval '42 s' where account_id = 'deaf' and settled > 0`,
    );

    const total = counted.reduce((sum, { amount }) => sum + BigInt(amount), 0n).toLocaleString('en');
    expect(await cardOf('deaf')).toMatch(
      new RegExp(
        `^ deaf mtn-momo, test Ready Transfers 11 .*? Success rate 90% .*? Median to settle 42 s .*? Paid out XAF ${total} Found only by a query 100% .*? Check the callback URL`,
      ),
    );
  });

  test('shows an open breaker, and a balance once it has been read', async () => {
    await rig.gateway.gate.holds.trip('deaf', 1000);
    expect(await cardOf('deaf')).toMatch(/^ deaf mtn-momo, test Breaker opened/);
    await desk.ama.complete('/', '/accounts/deaf/balance');
    expect(await cardOf('deaf')).toMatch(/Balance XAF [\d,]+ /);
  });
});
