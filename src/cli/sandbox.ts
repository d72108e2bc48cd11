import { setTimeout as sleep } from 'node:timers/promises';
import { Argument, type Command, InvalidArgumentError } from 'commander';
import type { SimulatedState } from '../console/playground.js';
import type { SandboxPlayground } from '../sandbox/playground.js';
import type { SandboxOptions } from '../sandbox/sandbox.js';
import { readIdentity } from '../sandbox/state.js';
import { SCENARIOS } from '../simulator/behaviour.js';
import { CommandError } from './command-error.js';
import { printTable } from './output.js';
import { stopOnSignal } from './signals.js';

type TriggerOptions = { data: string; provider?: string; flow?: string; json?: boolean };
type SimulateOptions = {
  data: string;
  provider?: string;
  off?: boolean;
  currency?: string;
  amount?: string;
  json?: boolean;
};
type Play = NonNullable<Awaited<ReturnType<SandboxPlayground['standing']>>>;

const DATA = ['--data <dir>', 'where the sandbox keeps its data', '.momogate'] as const;
const MOST_POLLS = 240;

function port(text: string): number {
  if (!/^[1-9]\d*$/.test(text) || Number(text) > 65_534) throw new InvalidArgumentError('Give a port from 1 to 65534.');
  return Number(text);
}

function url(text: string): string {
  const whole = /^https?:\/\//.test(text) ? text : `http://${text}`;
  if (!URL.canParse(whole)) throw new InvalidArgumentError('Give a URL such as http://localhost:3000/hooks.');
  return whole;
}

async function callSandbox<Answer>({ data }: { data: string }, method: string, path: string): Promise<Answer> {
  const { appUrl, apiKey } = readIdentity(data) ?? {};
  const response =
    appUrl &&
    (await fetch(appUrl + path, { method, headers: { authorization: `Bearer ${apiKey}` } }).catch(() => undefined));
  if (!response || ![200, 422].includes(response.status)) {
    throw new CommandError(
      `No sandbox is running on the data in ${data}. Start \`momogate sandbox\`, or pass its --data.`,
    );
  }
  const answer = (await response.json()) as Answer & { detail: string };
  if (!response.ok) throw new CommandError(answer.detail);
  return answer;
}

const queryOf = (fields: Record<string, string | boolean | undefined>) =>
  new URLSearchParams(
    Object.entries(fields).flatMap(([name, value]) => (value ? [[name, `${value}`] as [string, string]] : [])),
  );

const underscored = (name: string) => name.toLowerCase().replaceAll('-', '_');

function print({ transfer, timeline, provider_record }: Omit<Play, 'done'>): void {
  for (const { at, summary } of timeline) console.log(`${new Date(at).toISOString().slice(11, 23)}  ${summary}`);
  const review = transfer.needs_review ? ', and waits for an operator' : '';
  console.log(
    `\nStored:   ${transfer.id} is ${transfer.status}, with ${transfer.currency} ${transfer.amount_settled} settled${review}.`,
  );
  console.log(`Provider: ${provider_record ?? 'has no record of it'}.`);
}

async function trigger(scenario: string, options: TriggerOptions): Promise<void> {
  const { provider, flow } = options;
  const query = queryOf({ provider, flow, scenario: scenario !== 'success' && scenario });
  const { id } = await callSandbox<{ id: string }>(options, 'POST', `/plays?${query}`);
  for (let polls = 1; ; polls++) {
    await sleep(500);
    const { done, ...play } = await callSandbox<Play>(options, 'GET', `/plays/${id}`);
    if (!done && polls < MOST_POLLS) continue;
    return options.json ? console.log(JSON.stringify(play)) : print(play);
  }
}

async function simulate(what: string | undefined, { data, json, ...change }: SimulateOptions): Promise<void> {
  if (what && !change.provider)
    throw new CommandError('Name the account with --provider. `momogate simulate` lists them.');
  const states = await callSandbox<SimulatedState[]>({ data }, 'POST', `/accounts?${queryOf({ what, ...change })}`);
  if (json) return console.log(JSON.stringify(states));
  printTable(
    states.map(({ account, simulator, conditions, balances }) => ({
      account,
      simulator,
      condition: conditions.join(', ') || 'normal',
      balances: balances.join('; '),
    })),
  );
}

async function runSandbox(options: SandboxOptions): Promise<void> {
  // Loaded only here, so that `trigger` and `simulate` start quickly.
  const [{ startSandbox }, { adapters }, { simulators }, { simulationOf }] = await Promise.all([
    import('../sandbox/sandbox.js'),
    import('../../providers/index.js'),
    import('../../providers/simulators.js'),
    import('../../providers/staging.js'),
  ]);
  const sandbox = await startSandbox({ adapters, simulators, simulationOf }, options);
  stopOnSignal(() => sandbox.stop());
  if (!options.config) return;
  let reloading = Promise.resolve();
  process.on('SIGHUP', () => {
    reloading = reloading
      .then(() => sandbox.reload())
      .then(
        () => console.log('Reloaded your configuration.'),
        (error: Error) => console.error(`Not reloaded, so the old configuration stays in force.\n${error.message}`),
      );
  });
}

const SIMULATE_HELP = `
What:
  outage      the provider refuses connections
  throttling  it answers every request with "too many requests"
  low-float   it has no money for payouts, in one --currency or in all
  normal      ends all three
  balance     sets its balance in one --currency to an --amount

With nothing to simulate, it lists the accounts with their conditions and balances.`;

export function addCommands(program: Command): void {
  program
    .command('sandbox')
    .description('run the gateway with simulated providers; needs no configuration')
    .option('--config <dir>', 'run your own apps, routes, caps and accounts, from the folder with gateway.yaml')
    .option('--embedded', 'with --config: use the embedded database, whatever database_url says')
    .option('--port <n>', "the API's port; the console takes the next (default: as configured, or 8080)", port)
    .option(...DATA)
    .option('--forward-to <url>', 'send all events to your own app at this URL', url)
    .action(runSandbox);

  program
    .command('simulate')
    .description('put an account of the running sandbox into an outage, throttling or low float, or set its balance')
    .addArgument(new Argument('[what]').argParser(underscored))
    .option('--provider <id>', "one of the sandbox's accounts")
    .option('--off', 'take it out of the condition')
    .option('--currency <code>', 'for low-float and balance')
    .option('--amount <decimal>', 'for balance')
    .option(...DATA)
    .option('--json', 'print JSON')
    .addHelpText('after', SIMULATE_HELP)
    .action(simulate);

  const scenarios = Object.entries(SCENARIOS).map(
    ([name, { summary }]) => `  ${name.padEnd(14)} the transfer ${summary}`,
  );
  program
    .command('trigger')
    .description('play a misbehaviour in the running sandbox, then print the stored outcome')
    .addArgument(new Argument('<scenario>').argParser(underscored))
    .option('--provider <id>', "one of the sandbox's accounts (default: mtn-cm, or else the first)")
    .option('--flow <name>', 'one of its ways of moving money (default: its payout)')
    .option(...DATA)
    .option('--json', 'print one JSON object')
    .addHelpText('after', `\nScenarios:\n  ${'success'.padEnd(14)} the transfer is paid\n${scenarios.join('\n')}`)
    .action(trigger);
}
