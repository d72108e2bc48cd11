import { describe, expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { declarative } from '../../providers/declarative/adapter.js';
import { runSamples } from '../../providers/declarative/samples.js';
import { shippedDefinitions } from '../../providers/declarative/settings.js';
import { CREDENTIALS, definitionWith, scratchFiles } from './bench.js';
import { FAKES } from './fakes/index.js';

const write = scratchFiles();
const run = (settings) => runSamples(declarative.settings.parse(settings), 'test');
const PAID = { name: 'paid', is: 'status', of: 'payout', body: '{"state":"done","sum":12.50}' };

describe('the shipped definitions', () => {
  test('each have a fake', () => expect(Object.keys(FAKES).sort()).toEqual(shippedDefinitions().sort()));

  test.each(shippedDefinitions())('%s reads its samples as they say', async (name) => {
    const runs = await run(FAKES[name]().settings);
    expect(runs.length).toBeGreaterThanOrEqual(5);
    expect(runs.filter(({ faults }) => faults.length > 0)).toEqual([]);
  });
});

test('samples can be inside the definition, and one that comes out otherwise says how', async () => {
  const messages = [{ ...PAID, expect: { outcome: 'succeeded', amount: 'KES 1250.00' } }];
  const definition = definitionWith({ samples: { messages }, 'auth.query': { key: '{{ settings.door }}' } });
  const [{ steps, faults }] = await run({ ...CREDENTIALS, definition });
  expect(faults).toEqual(['amount should be KES 1250.00, but is KES 12.50']);
  expect(steps).toContainEqual(['send', 'GET /sent/sample-ref?key=***']);
  expect(steps).toContainEqual(['read', 'amount = "12.50" (sum)']);
});

describe('a request that is shown', () => {
  const door = 'bench<door>&word';
  const encoded = (text) => Buffer.from(text).toString('base64');
  async function shown(settings?) {
    const definition = definitionWith({
      samples: { settings, messages: [{ ...PAID, expect: { outcome: 'succeeded' } }] },
      'payout.status.get': undefined,
      'payout.status.post': '/sent',
      'payout.status.reply': 'json',
      'payout.status.xml': '<a of="{{ our_ref }}" key="{{ settings.door }}">{{ bytes(settings.door).base64() }}</a>',
    });
    const [{ steps }] = await run({ ...CREDENTIALS, door, definition });
    return steps[0];
  }

  test("has none of the account's secrets, escaped or encoded", async () =>
    expect(await shown()).toEqual(['send', 'POST /sent <a of="sample-ref" key="***">***</a>']));

  test('has what is made from made-up ones, to compare with an example', async () =>
    expect(await shown({ ...CREDENTIALS, door: 'made-up' })).toEqual([
      'send',
      `POST /sent <a of="sample-ref" key="***">${encoded('made-up')}</a>`,
    ]));
});

test('a mistake in a samples file is reported with its line', async () => {
  const definition_file = write('bench.yaml', stringify(definitionWith()));
  write('bench.samples.yaml', stringify({ messages: [{ ...PAID, is: 'reply', expect: { outcome: 'failed' } }] }));
  await expect(run({ ...CREDENTIALS, definition_file })).rejects.toThrow(
    /bench.samples.yaml:3: messages.0.is: Write one of/,
  );
});
