import { accessSync, appendFileSync, constants, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { type Command, Option } from 'commander';
import { destination } from 'pino';
import { declarative } from '../../providers/declarative/adapter.js';
import { type Settings, stampsEarned } from '../../providers/declarative/settings.js';
import type { Account } from '../accounts/account.js';
import { certify, type Findings } from '../certify/certify.js';
import { type Fact, judgeFacts } from '../certify/facts.js';
import { CannotCertify, PARTS, type Person } from '../certify/terms.js';
import { createLogger } from '../runtime/log.js';
import { Setup } from '../runtime/setup.js';
import { errorsExitWith } from './explain.js';
import { readConfig } from './gateway.js';
import { usageErrorsExitWith, withConfig } from './options.js';
import { printable, printTable } from './output.js';
import { packageFile } from './package-file.js';
import { furtherFields, type Options, parts, termsOf, timeLimit } from './providers-certify-options.js';
import { accountIn } from './providers-test.js';

const EXIT_CODES = { passed: 0, failed: 1, incomplete: 2 };

/** Progress and questions go to stderr, which leaves stdout to the result. */
function personAtTerminal({ json, wait }: Options, stop: AbortController): Person {
  return {
    say: (line) => console.error(printable(line)),
    async ask(question) {
      if (json || !process.stdin.isTTY || stop.signal.aborted) return undefined;
      const terminal = createInterface({ input: process.stdin, output: process.stderr });
      const unanswered = new AbortController();
      const timer = setTimeout(() => terminal.close(), wait);
      terminal.on('close', () => unanswered.abort());
      terminal.on('SIGINT', () => (stop.abort(), terminal.close()));
      const answer = await terminal.question(`${printable(question)} `, unanswered).catch(() => undefined);
      clearTimeout(timer);
      terminal.close();
      return answer;
    },
  };
}

function factsOf({ config }: Account, currency: string, { checks }: Findings): Fact[] {
  const readme = readFileSync(packageFile(`providers/${config.adapter.name}/README.md`), 'utf8');
  const { definition } = config.rawSettings;
  return judgeFacts(readme, typeof definition === 'string' ? definition : '', currency, checks);
}

function stampsOf({ config }: Account, { result, repeat_guard }: Findings): string[] {
  if (config.adapter.name !== declarative.name || result !== 'passed') return [];
  const shown = Object.keys(repeat_guard).filter((operation) => repeat_guard[operation] === 'shown');
  return stampsEarned(config.settings as Settings, config.base_url, shown);
}

function print(id: string, findings: Findings, facts: Fact[]): void {
  const { checks, payments, repeat_guard } = findings;
  const words = (result: string) => result.replace('_', ' ');
  const table = (rows: Record<string, string>[]) => rows.length > 0 && (console.log(), printTable(rows));
  table(payments.map(({ name, state, key }) => ({ payment: name, state, key })));
  table(
    Object.entries(repeat_guard).map(([operation, guard]) => ({ operation, 'guard against repeats': words(guard) })),
  );
  table(facts.map(({ result, fact }) => ({ result: words(result), 'unconfirmed fact': fact })));
  table(checks.filter(({ result }) => result === 'failed').map((check) => ({ failed: check.id, why: check.detail })));
  const count = (result: string) => `${checks.filter((check) => check.result === result).length} ${words(result)}`;
  if (payments.some(({ state }) => state === 'open'))
    console.log("\nAn open payment may yet be paid. Look for its key in the provider's dashboard.");
  const verdict = findings.result === 'incomplete' ? 'is not fully checked' : findings.result;
  console.log(`\n${id} ${verdict}. Checks: ${['passed', 'failed', 'not_tried'].map(count).join(', ')}.`);
}

/** Checked at the start, so that a bad path does not lose the transcript after money has moved. */
function ensureWritable(file: string): void {
  try {
    if (existsSync(file)) appendFileSync(file, '');
    else accessSync(dirname(file), constants.W_OK);
  } catch (error) {
    throw new CannotCertify(`--transcript cannot be written: ${(error as Error).message}`);
  }
}

async function run(id: string, options: Options): Promise<void> {
  const config = readConfig(options);
  const account = Setup.offline(config).accounts.get(accountIn(config, id).id) as Account;
  const terms = termsOf(account, options);
  if (options.transcript) ensureWritable(options.transcript);
  const stop = new AbortController();
  const onSignal = () => stop.abort();
  process.on('SIGINT', onSignal).on('SIGTERM', onSignal);

  const person = personAtTerminal(options, stop);
  const log = createLogger('warn', destination(2));
  const { findings, transcript } = await certify({ config, id, terms, person, log, stopping: stop.signal }).finally(
    () => process.off('SIGINT', onSignal).off('SIGTERM', onSignal),
  );
  const facts = factsOf(account, terms.amount.currency, findings);
  const { adapter, mode } = account.config;
  const guard_shown = stampsOf(account, findings);
  if (options.json)
    console.log(JSON.stringify({ provider: id, adapter: adapter.name, mode, ...findings, facts, guard_shown }));
  else print(id, findings, facts);
  if (guard_shown.length > 0) {
    const line = `guard_shown: [${guard_shown.join(', ')}]`;
    person.say(`To let a request be resent after a lost reply, add this to the live account's settings:\n  ${line}`);
  }
  process.exitCode = EXIT_CODES[findings.result];
  if (!options.transcript) return;
  writeFileSync(options.transcript, `${JSON.stringify(await transcript(), null, 2)}\n`);
  person.say(`The transcript is in ${options.transcript}.`);
}

export function providersCertifyCommand(providers: Command): void {
  const limit = (flags: string, description: string, usual: string) =>
    new Option(flags, description).argParser(timeLimit).default(timeLimit(usual), usual);
  withConfig(providers.command('certify <id>'))
    .description('try each operation at the provider, before going live; see docs/going-live.md')
    .requiredOption('--amount <decimal>', 'the amount of each trial payment, in major units')
    .option('--currency <code>', 'needed where the account has several')
    .option('--phone <number>', 'the wallet that pays and is paid')
    .option('--network <name>', "the wallet's network, where the provider needs it")
    .option('--name <text>', "the holder's name, where the provider needs it")
    .option('--email <address>', "the payer's address, where the provider needs it")
    .option('--fields <json>', 'sender, recipient and provider_fields, as in a request', furtherFields)
    .option('--payment-token <token>', 'a card token, in place of the hosted page')
    .option('--code <digits>', "the payer's one-time code, where the test environment has a fixed one")
    .option('--decline-phone <number>', 'a number that the test environment declines')
    .option('--decline-token <token>', 'a card token that the test environment declines')
    .option('--confirm <amount>', 'allow real payments of this amount, such as "KES 10", without being asked')
    .option('--skip <parts>', `leave out any of ${PARTS.join(', ')}`, parts)
    .option('--despite-incoming', 'collect even though incoming_app could be credited with it')
    .addOption(limit('--wait <time>', 'the longest wait for an outcome or an answer', '3m'))
    .addOption(limit('--callback-wait <time>', 'the longest wait for a callback after an outcome', '20s'))
    .option('--transcript <file>', 'write what the provider said, with no secret or personal data')
    .option('--json', 'print one JSON object, and ask nothing')
    .addHelpText('after', '\nExit code: 0 passed, 1 a check failed, 2 it could not run or was stopped.')
    .exitOverride(usageErrorsExitWith(EXIT_CODES.incomplete))
    .action((id: string, options: Options) => run(id, options).catch(errorsExitWith(EXIT_CODES.incomplete)));
}
