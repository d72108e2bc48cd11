/** Runs the sample callbacks and replies kept with a definition through the code that handles real ones. */
import { existsSync } from 'node:fs';
import { z } from 'zod';
import type { Mode, Observation, Refusal, Reply } from '../../src/adapter/index.js';
import { describe } from '../../src/domain/money.js';
import { Place } from './mistakes.js';
import { rehearse } from './rehearsal.js';
import { scalar } from './schema.js';
import { readValues, type Settings } from './settings.js';
import { YamlFile } from './yaml-file.js';

const EXPECTED = ['proof', 'outcome', 'amount', 'our_ref', 'their_ref', 'failure', 'page'] as const;
type Result = Partial<Record<(typeof EXPECTED)[number], string | undefined>>;

const sampleSchema = z.strictObject({
  name: z.string().min(1),
  is: z.enum(['callback', 'prepare', 'create', 'status', 'search']).describe('A callback, or the reply to this call.'),
  of: z.enum(['collection', 'payout', 'refund']).default('collection').describe('For a reply: its operation.'),
  our_ref: scalar.default('sample-ref').describe('For a reply: the reference that we sent.'),
  their_ref: scalar.optional().describe('For a status reply: the id that we ask by.'),
  request: z
    .strictObject({ phone: scalar, network: scalar, country: scalar, description: scalar })
    .partial()
    .default({})
    .describe("For a reply: fields of the app's request that the call depends on."),
  http_status: scalar
    .refine((status) => /^[1-5]\d\d$/.test(status), 'Write an HTTP status.')
    .transform(Number)
    .prefault('200'),
  method: z.enum(['GET', 'POST', 'PUT']).default('POST'),
  query: z.string().default('').describe("A callback's query string."),
  headers: z.record(z.string(), scalar).default({}),
  body: z.string().default('').describe('The exact text, since a signature covers every byte.'),
  received_at: z.iso.datetime('Write a time such as 2027-01-15T08:00:00Z.').optional(),
  expect: z
    .strictObject(Object.fromEntries(EXPECTED.map((key) => [key, scalar.optional()])))
    .refine((expected) => Object.keys(expected).length > 0, 'Say what should come of it, such as outcome: succeeded.'),
});

const samplesSchema = z.strictObject({
  settings: z.record(z.string(), z.unknown()).optional().describe("Made-up credentials. Default: the account's own."),
  messages: z.array(sampleSchema).min(1),
});

export type Sample = z.output<typeof sampleSchema>;

/** `steps` tell what was done, in order. `faults` is empty for a sample that came out as it says it should. */
export type SampleRun = { name: string; steps: [label: string, detail: string][]; faults: string[] };

/** Empty for a definition that has no samples. Throws, naming each file and line, if the samples are malformed. */
export async function runSamples(settings: Settings, mode: Mode): Promise<SampleRun[]> {
  const loaded = loadSamples(settings);
  const runs: SampleRun[] = [];
  for (const sample of loaded?.messages ?? []) {
    const { steps, proof, answer } = await rehearse(sample, { ...settings, ...loaded }, mode);
    const result = { proof, ...summarise(answer) };
    const shown = Object.entries(result).filter(([key, value]) => value !== undefined && key !== 'proof');
    const faults = EXPECTED.flatMap((key) => {
      const expected = sample.expect[key];
      return expected === undefined || expected === result[key]
        ? []
        : `${key} should be ${expected}, but is ${result[key] ?? 'missing'}`;
    });
    runs.push({
      name: sample.name,
      steps: [...steps, ['result', shown.map(([key, value]) => `${key}: ${value}`).join('; ')]],
      faults,
    });
  }
  return runs;
}

function loadSamples({ compiled, values, file }: Settings) {
  const beside = file?.replace(/(\.ya?ml)?$/, '.samples.yaml');
  const inDefinition = compiled.definition.samples;
  const source = inDefinition === undefined ? beside : file;
  if (inDefinition === undefined && !(beside && existsSync(beside))) return undefined;

  const yaml = source === undefined ? undefined : new YamlFile(source);
  const place = new Place([], inDefinition === undefined ? [] : ['samples']);
  const samples = yaml?.problems.length ? undefined : place.parse(samplesSchema, inDefinition ?? yaml?.value);
  const madeUp = samples?.settings && readValues(compiled, samples.settings, place.at('settings'));
  const problems = [
    ...(yaml?.problems ?? []).map(({ line, message }) => `${source}:${line}: ${message}`),
    ...place.mistakes.map(
      ({ path, message }) => `${yaml ? `${source}:${yaml.lineOf(path)}: ` : ''}${path.join('.')}: ${message}`,
    ),
  ];
  if (!samples || problems.length > 0) throw new Error(problems.join('\n'));
  return { messages: samples.messages, values: madeUp ?? values };
}

function summarise(answer: Reply | Refusal | 'rejected' | 'no_answer'): Result {
  if (typeof answer === 'string') return { outcome: answer };
  if ('refused' in answer) return { outcome: answer.passing ? 'retry_later' : 'refused', failure: answer.refused.code };
  const [first] = answer.observations;
  if (!first) return { outcome: answer.next ? 'prepared' : 'ignored' };
  const amount = 'amount' in first ? first.amount : undefined;
  return {
    outcome: answer.observations.map(outcomeOf).join(', '),
    amount: typeof amount === 'object' ? describe(amount) : amount,
    our_ref: first.about.find(({ kind }) => kind === 'key')?.value,
    their_ref: first.providerReference,
    failure: 'failure' in first ? first.failure.code : undefined,
    page: first.kind === 'pending' && first.nextAction?.type === 'redirect' ? first.nextAction.url : undefined,
  };
}

/** In the words of a status table. */
function outcomeOf(observation: Observation): string {
  if (observation.kind === 'pending' && observation.lastDecline) return 'declined';
  if (observation.parent) return 'refunded';
  return observation.kind === 'undone' ? 'reversed' : observation.kind;
}
