/** What only a real connection shows: XML with a session in its body, a callback that settles alone, links and TLS. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { expect, test } from '@jest/globals';
import { createTransport } from '../../src/accounts/transport.js';
import { answer, fromMajor, toMajor } from '../../src/simulator/index.js';
import { Player } from '../conformance/player.js';
import { useRig } from '../support/rig.js';
import { eventually } from '../support/waiting.js';
import { attempt, CREDENTIALS, definitionWith, openSettings, scratchFiles } from './bench.js';

const SECRETS = { word: 'a&b<c>-password', code: '7391' };
const READ = { our_ref: 'Ref', status: 'State', amount: 'Sum', currency: 'Sum.@in' };
const definition = {
  base_url: {},
  auth: {
    login: {
      post: '/in',
      xml: '<In>{{ settings.word }}</In>',
      token: 'Session',
      header: '',
      dead: { Error: 'session' },
    },
  },
  currencies: ['KES'],
  amounts: { unit: 'major' },
  payout: {
    create: {
      post: '/pay',
      xml: `<Pay by="{{ token }}"><W>{{ settings.word }}</W><K>{{ settings.code }}</K><E>{{ bytes(settings.word).base64() }}</E>
        <Ref>{{ our_ref }}</Ref><Sum>{{ amount }}</Sum><To>{{ phone.digits }}</To><For>{{ description }}</For>
        <Url>{{ callback_url }}</Url></Pay>`,
      accepted: { Taken: 'yes' },
    },
    callback: { trust_url: true, at: 'Result', read: READ },
    statuses: { succeeded: 'succeeded', failed: 'failed' },
  },
  callbacks: { format: 'xml', acknowledge: '<Got>{{ body.Result.Ref }}</Got>' },
};

const soap = {
  settings: { definition, ...SECRETS },
  flows: [],
  retriesCallbacks: false,
  serve(router, world) {
    router.post('/in', (ctx) => answer(ctx, 200, `<Session>${world.issueToken('api')}</Session>`));
    router.post('/pay', (ctx) => {
      const text = `${ctx.state.raw}`;
      const tag = (name) => new RegExp(`<${name}>([^<]*)<`).exec(text)[1];
      ctx.headers.authorization = /by="(\w+)"/.exec(text)[1];
      if (!world.hasToken(ctx, 'api')) return answer(ctx, 200, '<Error>session</Error>');
      world.accept(ctx, {
        kind: 'payout',
        id: tag('Ref'),
        key: tag('Ref'),
        amount: fromMajor(tag('Sum')),
        currency: 'KES',
        callbackUrl: tag('Url'),
      });
      answer(ctx, 200, '<Taken>yes</Taken>');
    });
  },
  callbacks: ({ key, state, amount }, _, { world, forged }) => [
    {
      url: forged ? world.callbackUrl : undefined,
      body: `<Result><Ref>${key}</Ref><State>${state}</State><Sum in="KES">${toMajor(amount)}</Sum></Result>`,
      headers: () => ({ 'content-type': 'text/xml' }),
    },
  ],
};

/** It pays every request that it gets, whatever its definition claims. */
const careless = {
  settings: {
    ...CREDENTIALS,
    definition: definitionWith({
      'payout.create.resend': { same_ref_for: '1d' },
      'payout.status.follow': 'link',
      'payout.status.not_found': { http_status: 404 },
    }),
  },
  flows: [],
  retriesCallbacks: false,
  serve(router, world) {
    router.post('/send', (ctx) => {
      const { ref, sum } = ctx.state.json;
      world.accept(ctx, { kind: 'payout', id: ref, key: ref, amount: fromMajor(sum), currency: 'KES' });
      answer(ctx, 200, { state: 'open' });
    });
    router.get('/sent/:ref', (ctx) => {
      const { amount, state } = world.byKey(ctx.params.ref) ?? {};
      answer(ctx, amount ? 200 : 404, { state: state === 'succeeded' ? 'done' : 'open', sum: toMajor(amount ?? 0n) });
    });
  },
  callbacks: () => [],
};

const rig = useRig({
  accounts: {
    soap: { adapter: 'declarative', protocol: soap },
    careless: { adapter: 'declarative', protocol: careless },
  },
});
const [viaSoap, viaCareless] = [new Player(rig, 'soap'), new Player(rig, 'careless')];
const flow = {
  request: { type: 'payout', currency: 'KES', phone: '+254700000123', description: '</For><Sum>9</Sum>' },
};

test('an XML payout is settled by the callback to its own URL, and keeps no secret', async () => {
  await viaSoap.expectPaidOnce(await viaSoap.play(flow, { forge: true }));
  rig.sims.soap.killTokens();
  await viaSoap.expectPaidOnce(await viaSoap.play(flow, { reply: 'lost' }));
  expect(rig.sims.soap.requests.at(-1).body).toContain('<For>&lt;/For&gt;&lt;Sum&gt;9&lt;/Sum&gt;</For>');
  expect(rig.sims.soap.courier.deliveries.at(-1).reply).toBe(`<Got>${rig.sims.soap.payments.at(-1).key}</Got>`);
  const kept = await rig.everythingKept();
  expect(kept).toContain('<K>[redacted]</K>');
  expect(['-password', '>7391<', btoa(SECRETS.word), 'simtoken'].filter((secret) => kept.includes(secret))).toEqual([]);
});

test("a success that comes to the account's URL and not the request's own settles nothing", async () => {
  const transfer = await viaSoap.play(flow, { outcome: 'hang', forge: true });
  await rig.sims.soap.courier.idle();
  expect(rig.sims.soap.courier.deliveries.at(-1)).toMatchObject({ status: 200, parcel: { forged: true } });
  await viaSoap.expectNothingCredited(transfer);
});

test('a wrong claim to guard against repeats does not pay twice', async () => {
  await viaCareless.expectPaidOnce(await viaCareless.play(flow, { reply: 'lost', settleAfterMs: 700 }));
  expect(rig.sims.careless.payments).toHaveLength(1);
});

test('a link to another host is not followed', async () => {
  const link = `${rig.sims.soap.url}/elsewhere`;
  rig.sims.careless.failNext({ status: 200, body: { link } }, 1, (ctx) => ctx.method === 'GET');
  const { id } = await viaCareless.play(flow);
  await eventually(async () => expect(JSON.stringify(await rig.timeline(id))).toMatch(/not its own host/));
  expect(rig.sims.soap.requests.filter(({ url }) => url === '/elsewhere')).toEqual([]);
});

const write = scratchFiles();

test('a client certificate is presented, and a private authority is trusted', async () => {
  const files = [write('key.pem', ''), write('cert.pem', '')];
  const making =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=us -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...making.split(' '), '-keyout', files[0], '-out', files[1]], { stdio: 'ignore' });
  const [key, cert] = files.map((file) => readFileSync(file, 'utf8'));
  const server = createServer({ key, cert, ca: cert, requestCert: true }, (request, response) =>
    response.end(request.socket.getPeerCertificate().subject.CN),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const transport = createTransport();
  try {
    const settings = {
      ...CREDENTIALS,
      key,
      cert,
      definition: definitionWith({ tls: { cert: 'cert', key: 'key', ca: 'cert' } }),
    };
    const { operation, sent } = openSettings(settings, { replies: [[200, {}]] });
    await operation.query(attempt());
    const get = (tls) =>
      transport({ method: 'GET', url: `https://127.0.0.1:${server.address().port}`, headers: {}, tls }, 5000);
    expect(`${(await get(sent[0].tls)).body}`).toBe('us');
    await expect(get({ ca: cert })).rejects.toThrow();
  } finally {
    transport.close();
    server.close();
  }
});
