import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { adapters } from '../../providers/index.js';
import { simulators } from '../../providers/simulators.js';
import { Redactor } from '../../src/accounts/redactor.js';
import { parseJson } from '../../src/adapter/json.js';
import { ConfigError, loadConfig } from '../../src/config/load.js';
import { storableJson } from '../../src/db/database.js';
import { readPhone } from '../../src/domain/phone.js';
import { Setup } from '../../src/runtime/setup.js';
import { StatementError } from '../../src/statements/errors.js';
import { importStatement } from '../../src/statements/import.js';
import { Player } from '../conformance/player.js';
import { FAKES } from '../declarative/fakes/index.js';
import { keepTestsApart } from '../support/independent-tests.js';
import { useRig } from '../support/rig.js';
import { mpesaPayout } from '../support/samples.js';
import { spoilt } from '../support/spoiling.js';

const accounts = Object.fromEntries([
  ...Object.keys(simulators).map((name) => [name, {}]),
  ...Object.entries(FAKES).map(([name, fake]) => [name, { adapter: 'declarative', protocol: fake() }]),
]);

/** Spoilt copies of a callback, whether its content is JSON, a form or a query string. */
function spoiltCalls({ url, body, method = 'POST', headers }) {
  const { origin, pathname, search } = new URL(url);
  if (body === '')
    return spoilt(search, 'form', 40).map((query) => [method, `${origin}${pathname}?${query.toString().slice(1)}`]);
  return spoilt(body, body.startsWith('{') ? 'json' : 'form', 40).map((bytes) => [
    method,
    url,
    { body: bytes, headers: headers?.(new URL(url)) },
  ]);
}

describe('fuzzing requests', () => {
  const rig = useRig({ accounts });
  keepTestsApart(rig);

  const callsBack = (name) => accounts[name].protocol?.flows.some(({ silent }) => !silent) ?? true;
  test.each(Object.keys(accounts).filter(callsBack))(
    "%s's callback reader gives no 5xx, and fails no neighbour",
    async (name) => {
      const player = new Player(rig, name);
      const { sim } = player;
      const { provider } = rig.setup.accounts.get(name);
      const flow = sim.protocol.flows.find(({ silent, code }) => !silent && !code);
      const victim = await player.begin(flow, { outcome: 'hang' });
      const payment = player.payments(victim)[0];
      const parcels = ['succeeded', 'failed'].flatMap((state) => sim.parcels({ ...payment, state }, state));

      // The spoilt bodies have to get past the signature to reach the reader and the database.
      const verify = provider.verify.bind(provider);
      // With no status call, the neighbour's own callback must still be believed.
      provider.verify = () => (provider.callbacks === 'signed' || flow.unqueryable ? 'content' : 'sender');
      const calls = parcels.flatMap(spoiltCalls);
      const [neighbour, ...replies] = await Promise.all([player.play(flow), ...calls.map((call) => rig.http(...call))]);
      provider.verify = verify;

      expect(new Set(replies.map(({ status }) => status))).toEqual(new Set([200]));
      await player.expectPaidOnce(neighbour);
      expect(rig.errorsLogged()).toEqual([]);
    },
  );

  test('the API gives no 5xx', async () => {
    const request = {
      ...mpesaPayout,
      reference: 'fuzz',
      description: 'd',
      metadata: { a: 'b' },
      sender: { first_name: 'A' },
      expires_at: null,
    };
    const bodies = spoilt(JSON.stringify(request), 'json', 300);
    const paths = fc.sample(
      fc.oneof(fc.string({ unit: 'binary' }).map(encodeURIComponent), fc.constantFrom('%00', '%ff', '%')),
      { seed: 6, numRuns: 40 },
    );
    const replies = await Promise.all([
      ...bodies.map((body) => rig.post('/v1/transfers', body)),
      ...paths.flatMap((part) =>
        [`/v1/transfers/${part}`, `/v1/transfers?reference=${part}`, `/v1/events?after=evt_${part}`, `/cb/${part}`].map(
          (path) => rig.get(path),
        ),
      ),
    ]);
    expect(replies.filter(({ status }) => status >= 500)).toEqual([]);
    expect(rig.errorsLogged()).toEqual([]);
  });
});

// The rig above keeps retrying hundreds of callbacks that match nothing, so these tests have their own.
describe('fuzzing files and text', () => {
  const rig = useRig({ accounts: { mpesa: {} } });

  test('a statement is imported, or refused with a message', async () => {
    const file = join(rig.directory, 'statement.csv');
    const statement = `Receipt No.,Completion Time,Details,Transaction Status,Paid In,Withdrawn
FUZZ000001,14-03-2026 09:05:00,Pay Bill,Completed,650.00,
FUZZ000002,14-03-2026 09:06:00,Business Payment,Completed,,-20.00
`;
    const ends = new Set();
    for (const bytes of spoilt(statement, 'csv', 150)) {
      writeFileSync(file, bytes);
      const refusal = (error) => (error instanceof StatementError ? 'refused' : `${error} for ${bytes}`);
      ends.add(await importStatement(rig.gateway, { account: 'mpesa', file }).then(() => 'imported', refusal));
    }
    expect(ends).toEqual(new Set(['imported', 'refused']));
  }, 180_000);

  test.each(['gateway.yaml', 'providers/shop.yaml', 'definition.yaml'])(
    '%s is read, or refused with a message',
    (name) => {
      const directory = join(rig.directory, `spoilt-${name.length}`);
      const files = {
        'gateway.yaml': `public_url: http://127.0.0.1\nprovider_timeout: 5s\ntrusted_proxies: 10.0.0.0/8\napps:\n- id: a\n  api_keys: k\n  providers: shop\n  caps:\n  - currency: KES\n    per_day: 5\n`,
        'providers/shop.yaml': `adapter: declarative\nmode: test\nbase_url: http://127.0.0.1\nsettings:\n  definition_file: ../definition.yaml\n  secret_key: k\n  webhook_secret: s\n`,
        'definition.yaml': readFileSync('providers/declarative/definitions/chapa.yaml', 'utf8'),
      };
      // A definition is slow to read, and a spoilt gateway.yaml does not change it.
      if (name === 'gateway.yaml') files['providers/shop.yaml'] = JSON.stringify(rig.accountFiles.mpesa);
      mkdirSync(join(directory, 'providers'), { recursive: true });
      for (const [file, text] of Object.entries(files)) writeFileSync(join(directory, file), text);
      const ends = spoilt(files[name], 'yaml', 150).map((bytes) => {
        writeFileSync(join(directory, name), bytes);
        try {
          return Setup.offline(loadConfig(directory, adapters)) && 'read';
        } catch (error) {
          return error instanceof ConfigError ? 'refused' : `${error.stack}`;
        }
      });
      expect(new Set(ends)).toEqual(new Set(['read', 'refused']));
    },
  );

  test('our own parsers take any text, and the redactor lets no secret through', () => {
    const secret = 'sk/te+st "secret"';
    const redactor = new Redactor([secret], ['hash']);
    const anyText = fc.oneof(fc.string({ unit: 'binary' }), fc.json(), fc.constantFrom('\ud800', '\\u0000', '\0\\'));
    fc.assert(
      fc.property(anyText, (text) => {
        parseJson(text);
        readPhone(text, 'KE');
        expect(JSON.parse(storableJson([text]))).toEqual([text.toWellFormed().replaceAll('\0', '\ufffd')]);
        const payloads = [
          JSON.stringify({ text, note: secret, Hash: 'hidden1' }),
          `a=${encodeURIComponent(secret)}&data%5Bhash%5D=hidden1&${text}`,
          `{"hash":"hidden1",${text}`,
        ];
        expect(payloads.map((payload) => redactor.payload(payload)).join()).not.toMatch(/hidden1|sk.{1,3}te.{1,3}st/);
      }),
      { seed: 7, numRuns: 500 },
    );
  });
});
