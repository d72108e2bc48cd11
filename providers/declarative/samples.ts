/** Runs the sample callbacks and replies kept with a definition through the code that handles real ones. */
import { existsSync } from 'node:fs';
import type { Mode, Observation } from '../../src/adapter/index.js';
import { describe, money, sameMoney } from '../../src/domain/money.js';
import { orProblem, Place } from './mistakes.js';
import { type Answer, rehearse } from './rehearsal.js';
import { type AmountSample, EXPECTED, type Result, type SampleRun, samplesSchema } from './sample-schema.js';
import type { Settings } from './settings.js';
import { readValues } from './setting-values.js';
import { YamlFile } from './yaml-file.js';

const NO_SAMPLES: SampleRun = {
  name: 'the definition has sample messages',
  steps: [],
  faults: ['it has none, so nothing was tested. docs/provider-by-yaml.md shows how to add some'],
};

/** Throws, naming each file and line, if the samples are malformed. */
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
  return [...(runs.length > 0 ? runs : [NO_SAMPLES]), ...runAmountSamples(settings, loaded?.amounts)];
}

/**
 * A provider echoes whatever figure we send it, so its replies cannot reveal a wrong unit. These samples state what a
 * figure is worth, and the definition must agree with them.
 */
function runAmountSamples({ compiled }: Settings, samples: AmountSample[] = []): SampleRun[] {
  const amounts = compiled.operations.find(({ name }) => name === 'payout')?.statuses.amounts;
  if (!amounts) return [];
  const runs = samples.map(({ wire, means }): SampleRun => {
    const [currency = '', figure = ''] = means.split(' ');
    const { value: read, problem } = orProblem(() => amounts.read(wire, currency));
    const fault = `the definition takes ${wire} for ${read ? describe(read) : `no amount (${problem})`}, and not ${means}. Check amounts.unit and amounts.decimals`;
    const faults = read && sameMoney(read, money(figure, currency)) ? [] : [fault];
    return { name: `${wire} in a payout means ${means}`, steps: [], faults };
  });
  const scaleOf = (currency: string) => Number(amounts.write(money('1', currency)));
  const shown = samples.map(({ means }) => means.slice(0, 3)).filter((one) => amounts.currencies.includes(one));
  const unshown = amounts.currencies.find((currency) => !shown.map(scaleOf).includes(scaleOf(currency)));
  if (!unshown) return runs;
  const fault = `no sample shows what an amount in ${unshown} means. Take a figure from the provider's documentation, and add it to the samples as amounts: [{ wire: FIGURE, means: ${unshown} AMOUNT }]`;
  return [...runs, { name: 'the scale of payouts', steps: [], faults: [fault] }];
}

export function checkAmountSamples(settings: Settings): void {
  if (!settings.compiled.definition.payout) return;
  const [fault] = runAmountSamples(settings, loadSamples(settings)?.amounts).flatMap(({ faults }) => faults);
  if (fault) throw new Error(`is live and pays out, but ${fault}.`);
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
  return {
    messages: samples.messages,
    amounts: samples.amounts,
    values: madeUp ?? values,
    madeUp: madeUp !== undefined,
  };
}

function summarise(answer: Answer): Result {
  if (Array.isArray(answer)) return { outcome: 'balance', amount: answer.map(describe).join(', ') };
  if (typeof answer === 'string') return { outcome: answer };
  if ('refused' in answer) return { outcome: answer.passing ? 'retry_later' : 'refused', failure: answer.refused.code };
  const [first] = answer.observations;
  if (!first) return { outcome: answer.next ? 'prepared' : 'ignored' };
  const amount = 'amount' in first ? first.amount : undefined;
  return {
    outcome: answer.observations.map(outcomeOf).join(', '),
    amount: typeof amount === 'object' ? describe(amount) : amount,
    fee: first.kind === 'succeeded' && first.fee ? describe(first.fee) : undefined,
    our_ref: first.about.find(({ kind }) => kind === 'key')?.value,
    their_ref: first.providerReference,
    failure: 'failure' in first ? first.failure.code : undefined,
    page: first.kind === 'pending' && first.nextAction?.type === 'redirect' ? first.nextAction.url : undefined,
  };
}

/** Names an observation as a definition's `statuses` table would. */
function outcomeOf(observation: Observation): string {
  if (observation.kind === 'pending' && observation.lastDecline) return 'declined';
  if (observation.parent) return 'refunded';
  return observation.kind === 'undone' ? 'reversed' : observation.kind;
}
