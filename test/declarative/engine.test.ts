/** The general pieces that partners need: steps, links, payees, ciphers, formats, balances and lists. */
import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  generateKeyPairSync,
  privateDecrypt,
  sign,
  verify,
} from 'node:crypto';
import { describe, expect, test } from '@jest/globals';
import { Redactor } from '../../src/accounts/redactor.js';
import { linkWithin, money, parseXml } from '../../src/adapter/index.js';
import { readPhone } from '../../src/domain/phone.js';
import { attempt, CREDENTIALS, call, definitionWith, issuesOf, NOW, open, openSettings, READ } from './bench.js';

const pem = (type) => ({ type, format: 'pem' });
const keys = generateKeyPairSync('rsa', {
  modulusLength: 1024,
  publicKeyEncoding: pem('spki'),
  privateKeyEncoding: pem('pkcs8'),
});
const openWith = (given, changes, options) =>
  openSettings({ ...CREDENTIALS, ...given, definition: definitionWith(changes) }, options);
const mistakes = (changes, given) =>
  issuesOf({ ...CREDENTIALS, ...given, definition: definitionWith(changes) })
    .map(({ message }) => message)
    .join();
const OPEN = [200, { state: 'open' }];
const plan = ({ operation }, request) => operation.plan(attempt(request).request, { seed: 'a'.repeat(32) });

async function sentFor(expression, given = {}, request = {}) {
  const { operation, sent } = openWith(given, { 'payout.create.json.it': `{{ ${expression} }}` }, { replies: [OPEN] });
  await operation.steps.create.run(attempt(request));
  return sent[0].json.it;
}

test('steps run in order, and one that was already done recovers what it saves', async () => {
  const prepare = [
    {
      post: '/quotes',
      duplicate: { http_status: 409 },
      recover: { get: '/quotes/{{ our_ref }}' },
      save: { quote: 'id' },
    },
    { post: '/quotes/{{ saved.quote }}/drafts' },
  ];
  const { operation, sent } = open(
    { 'payout.prepare': prepare },
    {
      replies: [
        [409, {}],
        [200, { id: 'q1' }],
        [200, {}],
      ],
    },
  );
  expect(Object.values(operation.steps).map(({ resend }) => resend)).toEqual(['harmless', 'harmless', 'never']);
  const { save, next } = await operation.steps.prepare.run(attempt());
  expect((await operation.steps[next.step].run(attempt({}, { saved: save }))).next).toEqual({ step: 'create' });
  expect(sent.map(({ path }) => path)).toEqual(['/quotes', '/quotes/ours-1', '/quotes/q1/drafts']);
});

describe('a link', () => {
  const BASE = 'http://127.0.0.1:1/v1';
  test.each(['/paid/7', '/v1/paid/7', 'paid/7', `${BASE}/paid/7`])('%s is followed', (link) =>
    expect(linkWithin(BASE, link)).toBe(`${BASE}/paid/7`),
  );
  test.each(['http://127.0.0.1:2/v1/x', '//127.0.0.1:2/x', 'https://127.0.0.1:1/x', 'http://127.0.0.1:1@127.0.0.1:2/'])(
    '%s is not',
    (link) => expect(() => linkWithin(BASE, link)).toThrow(/not its own host/),
  );

  test('that leads nowhere, or round in a circle, denies nothing', async () => {
    const changes = { 'payout.status.follow': 'link', 'payout.status.not_found': { http_status: 404 } };
    const linked = [200, { link: '/again' }];
    await expect(open(changes, { replies: [linked, [404, {}]] }).operation.query(attempt())).rejects.toThrow(
      'HTTP 404',
    );
    await expect(open(changes, { replies: Array(9).fill(linked) }).operation.query(attempt())).rejects.toThrow(
      /links go on/,
    );
  });
});

describe('payees', () => {
  const changes = {
    'payout.insist': {},
    'payout.needs': ['phone', 'sender.date_of_birth'],
    'payout.countries': { KE: 'KES', NG: 'NGN' },
    'payout.networks': { KE: { safaricom: 'SAF' } },
    'payout.banks': { NG: { '058': 'GTB', 999: { code: 'NEW', name: 'New Bank' } } },
    'payout.create.json.wallet': { $if: "{{ bank.code == '' }}", on: '{{ network_code }}', to: '{{ phone.digits }}' },
    'payout.create.json.bank': '{{ bank.code }}{{ bank.account_number }}',
    'payout.create.json.born': '{{ sender.date_of_birth }}',
  };
  const sender = { date_of_birth: '1990-04-23' };

  test("are sent in the provider's codes", async () => {
    const { operation, sent } = open(changes, { replies: [OPEN, OPEN] });
    await operation.steps.create.run(attempt({ sender, network: 'mpesa' }));
    await operation.steps.create.run(
      attempt({ sender, phone: undefined, country: 'NG', bank: { code: '058', account_number: '0123' } }),
    );
    expect(sent.map(({ json }) => [json.wallet, json.bank])).toEqual([
      [{ on: 'SAF', to: '254700000123' }, undefined],
      [undefined, 'GTB0123'],
    ]);
    expect(operation.banks.map(({ name }) => name).toSorted()).toEqual(['Guaranty Trust Bank', 'New Bank']);
  });

  test.each([
    [{ sender, network: 'mpesa' }, { forwards: ['sender'] }],
    [{ sender: {}, network: 'mpesa' }, { field: 'sender.date_of_birth' }],
    [{ sender }, { field: 'network' }],
    [{ sender, phone: undefined }, { field: 'phone' }],
    [{ sender, phone: readPhone('+256770000123') }, { unfit: expect.stringMatching(/only KE, NG/) }],
    [{ sender, amount: money('5', 'NGN') }, { field: 'currency' }],
  ])('are checked before anything is sent: %#', (request, result) =>
    expect(plan(open(changes), request)).toMatchObject(result),
  );

  test.each([
    [{ 'payout.networks': { KE: { mpeza: 'X' } } }, /one of: airtel, mpesa/],
    [{ 'payout.banks': { NG: ['000'] } }, /does not know the bank 000/],
    [{ 'payout.banks': { NG: ['058'] } }, /send {{ bank.code }}/],
    [{ 'payout.create.json.it': "{{ in_zone(now.iso, 'Africa/Nowhere', 'HH') }}" }, /not a time zone/],
    [{ 'payout.create.json.it': "{{ rsa('pkcs', settings.door, 'a').hex() }}" }, /one of: pkcs1/],
    [{ 'payout.create.json': undefined, 'payout.create.xml': '<a>{{ amount }}<b></a>' }, /not well-formed/],
    [{ tls: { cert: 'door', key: 'hook' } }, /certificate and its own key/],
    [{ 'payout.callback.trust_url': true }, /status call is the better proof/],
  ])('%j is a mistake', (wrong, message) => expect(mistakes(wrong)).toMatch(message));
});

describe('functions', () => {
  test('countries, times and text', async () => {
    expect(await sentFor("alpha3(phone.country) + alpha3('')")).toBe('KEN');
    expect(await sentFor(`in_zone(now.iso, 'Africa/Nairobi', "yyyy-MM-dd'T'HH:mmZZ")`)).toBe('2027-01-15T11:00+03:00');
    expect(await sentFor("replace(sorted(['b-', 'a-']).join(''), '-', '$&')")).toBe('a$&b$&');
  });

  test('a signature among the fields that it covers', async () => {
    const signing =
      "{{ hmac('sha256', bytes(settings.door), sorted(field_names).map(n, n + '=' + fields[n]).join('&')).hex() }}";
    const { operation, sent } = open({ 'auth.body.sign': signing }, { replies: [OPEN] });
    await operation.steps.create.run(attempt());
    expect(sent[0].json.sign).toBe(createHmac('sha256', CREDENTIALS.door).update('ref=ours-1&sum=150.5').digest('hex'));
  });

  test('RSA, in a signature and as a cipher', async () => {
    const signature = await sentFor("sign('sha256', settings.own, our_ref).hex()", { own: keys.privateKey });
    expect(verify('sha256', Buffer.from('ours-1'), keys.publicKey, Buffer.from(signature, 'hex'))).toBe(true);
    const bare = keys.publicKey.replace(/-----.*?-----|\n/g, '');
    const sealed = await sentFor("rsa('oaep-sha256', settings.theirs, '1234').hex()", { theirs: bare });
    expect(`${privateDecrypt({ key: keys.privateKey, oaepHash: 'sha256' }, Buffer.from(sealed, 'hex'))}`).toBe('1234');
  });

  test.each([
    ['cbc', 16],
    ['gcm', 12],
    ['ecb', 0],
  ])('AES-%s round a whole request and reply', async (mode, ivBytes) => {
    const [key, iv] = [Buffer.alloc(32, 7), Buffer.alloc(ivBytes, 9)];
    const cipher = createCipheriv(`aes-256-${mode}`, key, iv);
    const data = Buffer.concat([
      cipher.update('{"state":"done","sum":"150.5"}'),
      cipher.final(),
      ...(mode === 'gcm' ? [cipher.getAuthTag()] : []),
    ]);
    const terms = `'${mode}', from_hex(settings.key), ${ivBytes ? `from_hex('${iv.toString('hex')}')` : "b''"}`;
    const changes = {
      'payout.create.envelope': { form: { data: `{{ aes(${terms}, raw_body).hex() }}` } },
      'payout.create.unwrap': { text: `{{ from_aes(${terms}, from_hex(body.data)) }}` },
    };
    const { operation, sent } = openWith({ key: key.toString('hex') }, changes, {
      replies: [[200, { data: data.toString('hex') }]],
    });
    expect(await operation.steps.create.run(attempt())).toMatchObject({ observations: [{ kind: 'succeeded' }] });
    const opened = createDecipheriv(`aes-256-${mode}`, key, iv)
      .setAutoPadding(false)
      .update(Buffer.from(sent[0].form.data, 'hex'));
    expect(`${opened}`).toContain('{"ref":"ours-1","sum":"150.5"}');
    expect(sent[0].secrets).toContain(sent[0].form.data);
  });
});

describe('signatures on callbacks', () => {
  test('by their private key', async () => {
    const signature = { scheme: 'public_key', header: 'x-sig', secret: 'theirs', encoding: 'base64' };
    const { provider } = openWith({ theirs: keys.publicKey }, { 'callbacks.signature': signature });
    const headers = { 'x-sig': sign('sha256', Buffer.from('{"a":1}'), keys.privateKey).toString('base64') };
    expect(await provider.verify(call('{"a":1}', headers))).toBe('content');
    expect(await provider.verify(call('{"a":2}', headers))).toBe('forged');
    expect(await provider.verify(call('{"a":1}', { 'x-sig': '!' }))).toBe('forged');
    expect(mistakes({ 'callbacks.signature': signature }, { theirs: 'not a key' })).toMatch(
      /public key or a certificate/,
    );
  });

  test('over one member vouch for that member alone', async () => {
    const changes = {
      'callbacks.signature': { scheme: 'hmac', header: 'x-sig', secret: 'hook', member: 'data' },
      'payout.callback.at': 'data',
    };
    const headers = { 'x-sig': createHmac('sha256', CREDENTIALS.hook).update('{"sum":1.50}').digest('hex') };
    const proof = (more, body) => open({ ...changes, ...more }).provider.verify(call(body, headers));
    expect(await proof({}, '{"event":"x", "data": { "sum": 1.50 }}')).toBe('content');
    expect(await proof({ 'payout.callback.when': { event: 'x' } }, '{"data":{"sum":1.50}}')).toBe('sender');
    for (const body of ['{"data":{"sum":1.51}}', '{}', 'no']) expect(await proof({}, body)).toBe('forged');
  });
});

describe('XML', () => {
  test('keeps numbers as text, and drops prefixes', () => {
    const text =
      '<?xml version="1.0"?><!DOCTYPE a SYSTEM "a.dtd"><s:a xmlns:s="u"><to k="1">007</to><n>R&#233;e &amp; Co</n></s:a>';
    expect(parseXml(text)).toEqual({ a: { to: { '#text': '007', '@k': '1' }, n: 'Rée & Co' } });
  });

  test.each([
    ['an entity', '<!DOCTYPE a [<!ENTITY x "y">]><a>&x;</a>'],
    ['a cut-off document', '<a><b>1</b>'],
    ['a web page', '<html><body>Sorry</body></html>'],
    ['deep nesting', '<a>'.repeat(40) + '</a>'.repeat(40)],
    ['a huge document', `<a>${'x'.repeat(300_000)}</a>`],
  ])('refuses %s', (_, text) => expect(parseXml(text)).toBeUndefined());

  test.each([
    [
      '<a><ns:Password type="x">p1</ns:Password><pin/><to>7</to></a>',
      '<a><ns:Password type="x">[redacted]</ns:Password><pin/><to>7</to></a>',
    ],
    ['<a pin="12" to="7"><otp><![CDATA[</x>]]></otp></a>', '<a pin="[redacted]" to="7"><otp>[redacted]</otp></a>'],
    ['<a>&lt;pin&gt;12&lt;/pin&gt;</a>', '<a>&lt;pin&gt;[redacted]&lt;/pin&gt;</a>'],
    ['<a><b>s&amp;cret (1)</b><pin>12', '<a><b>[redacted]</b><pin>[redacted]'],
    ['<a>{"pin":"12"}</a>', '<a>{"pin":"[redacted]"}</a>'],
    ['a=s%26cret%20%281%29&b=s%26cret+%281%29', 'a=[redacted]&b=[redacted]'],
  ])('%s is redacted', (text, clean) => expect(new Redactor(['s&cret (1)'], []).payload(text)).toBe(clean));
});

test('a reply can be a form, and a web page is not taken for one', async () => {
  const { operation } = open(
    { 'payout.status.reply': 'form' },
    {
      replies: [
        [200, 'state=done&sum=1.5'],
        [200, '<html a=1>'],
      ],
    },
  );
  expect((await operation.query(attempt())).observations).toMatchObject([{ kind: 'succeeded' }]);
  await expect(operation.query(attempt())).rejects.toThrow(/no verdict/);
});

test.each([
  [
    [
      { left: '-2.50', in: 'KES' },
      { left: '1', in: 'USD' },
      { left: '9', in: 'POINTS' },
    ],
  ],
  [{ KES: { left: '-2.50' }, USD: { left: '1' } }],
])('balances are read from %j', async (data) => {
  const balance = { get: '/balance', at: 'data', read: { amount: 'left', currency: 'in' } };
  const { provider } = open(
    { balance },
    {
      replies: [
        [200, { data }],
        [200, {}],
      ],
    },
  );
  expect(await provider.balance()).toEqual([
    { amount: '-2.5', currency: 'KES' },
    { amount: '1', currency: 'USD' },
  ]);
  await expect(provider.balance()).rejects.toThrow(/no balance/);
});

test('a holder is named or denied, and an outage is neither', async () => {
  const holder = { get: '/who/{{ phone.digits }}', read: { name: 'name' }, not_found: { http_status: 404 } };
  const replies = [
    [200, { name: 'Ada O' }],
    [404, {}],
    [404, '<html>'],
    [503, {}],
  ];
  const { provider } = open({ 'payout.wallet_holder': holder }, { replies });
  const find = () => provider.checkRecipient({ phone: readPhone('+254700000123') });
  expect([await find(), await find()]).toEqual([
    { active: true, name: 'Ada O' },
    { active: false, name: null },
  ]);
  await expect(find()).rejects.toThrow('404');
  await expect(find()).rejects.toThrow('503');
});

test.each([
  [{ query: { since: '{{ from.iso }}', after: '{{ cursor }}' }, next: 'more' }, { after: 'c2' }],
  [{ query: { since: '{{ from.iso }}', page: '{{ page }}' } }, { page: '2' }],
])('a period is listed page by page: %j', async (paging, second) => {
  const rows = [{ ref: 'a', state: 'done', sum: '5' }, { ref: 'b', state: 'done' }, { state: 'done' }];
  const replies = [
    [200, { rows, more: 'c2' }],
    [200, { rows: [] }],
  ];
  const { provider, sent } = open({ 'payout.list': { get: '/sent', at: 'rows', read: READ, ...paging } }, { replies });
  const first = await provider.sweep(NOW, NOW);
  expect(first.observations.map(({ kind }) => kind)).toEqual(['succeeded', 'ask']);
  expect(await provider.sweep(NOW, NOW, first.next)).toEqual({ observations: [] });
  expect(sent[1].query).toEqual({ since: '2027-01-15T08:00:00Z', ...second });
});
