import { type Command, Option } from 'commander';
import { recordFloat } from '../cases/float-entries.js';
import { HOUR, SECOND } from '../domain/time.js';
import { describeEntry, ENTRY_KINDS, type WrittenEntry } from '../float/entry-terms.js';
import { JOURNAL_COLUMNS, journalRows } from '../float/journal.js';
import { isLow, presentPosition, readPositions } from '../float/positions.js';
import { divergenceInWords, MOVEMENTS, type Proof, proveFloat, type WalletProof } from '../float/proof.js';
import { keepStoredBalances } from '../float/readings.js';
import { rollUp } from '../float/roll-up.js';
import { csvOf } from '../statements/csv.js';
import { readBounds } from '../statements/period.js';
import { statementZoneOf } from '../statements/time-zone.js';
import { CommandError } from './command-error.js';
import { explain } from './explain.js';
import { auditCommand, COMMAND_LINE, checkAccount, withGateway } from './gateway.js';
import {
  type ConfigOptions,
  type JsonOptions,
  timeArgument,
  usageErrorsExitWith,
  withConfig,
  withJson,
  withPeriod,
} from './options.js';
import { printable, printJson, printStream, printTable } from './output.js';
import { reporting } from './reports.js';

/** Exit code 1 means that the float does not tie, so every other failure uses this one. */
const CANNOT_TELL = 2;

function show(options: JsonOptions & { provider?: string }): Promise<void> {
  return withGateway(options, async (gateway) => {
    const { database, clock, setup } = gateway;
    const accounts = options.provider ? [gateway.account(options.provider)] : [...setup.accounts.values()];
    await rollUp(database, clock());
    await keepStoredBalances(gateway);
    const positions = await readPositions(database, accounts, clock());
    const wallets = positions.map((position) => ({ ...presentPosition(position), low: isLow(position) }));
    if (options.json) return printJson({ wallets });
    if (wallets.length === 0) return console.log('No money has moved, and no balance has been read.');
    printTable(
      wallets.map((one) => ({
        provider: one.provider,
        wallet: one.wallet,
        ours: `${one.balance}${one.has_opening ? '' : ' (no opening)'}`,
        theirs: one.provider_balance ?? '-',
        read_at: one.provider_balance_at ?? '-',
        in_flight: one.in_flight,
        queued: one.queued,
        time_left: one.seconds_left === null ? '-' : `${((one.seconds_left * SECOND) / HOUR).toFixed(1)} h`,
        state: one.low ? 'LOW' : one.available === null ? 'unknown' : 'ok',
      })),
    );
  });
}

function record(options: ConfigOptions & WrittenEntry & { provider: string }): Promise<void> {
  return withGateway(options, async (gateway) => {
    const entry = await recordFloat(gateway, { ...options, account: options.provider, by: COMMAND_LINE });
    console.log(`${entry.isNew ? 'Recorded' : 'Already recorded, so nothing changed:'} ${describeEntry(entry)}.`);
  });
}

function printWallet(proof: WalletProof): void {
  const names = ['opening', ...Object.keys(MOVEMENTS), 'closing', 'provider_closing', 'unexplained'];
  const figures = names.map((name) => `${(proof[name as keyof WalletProof] as string | null) ?? 'unknown'}`);
  const width = Math.max(...figures.map(({ length }) => length));
  const labelOf = (name: string) => `${MOVEMENTS[name as keyof typeof MOVEMENTS] === -1n ? 'less ' : ''}${name}`;
  console.log();
  printTable(names.map((name, index) => ({ [proof.wallet]: labelOf(name), '': figures[index]?.padStart(width) })));
  const note = proof.parts_at ? divergenceInWords(proof.wallet, proof.parts_at) : proof.unproved;
  if (note) console.log(`\n${printable(note)}`);
}

function printProof(account: string, { ties, from, to, wallets }: Proof): void {
  console.log(`${account}: ${from} to ${to}.`);
  for (const wallet of wallets) printWallet(wallet);
  if (wallets.length === 0) console.log('No money moved, and no statement with a running balance covers the period.');
  console.log(`\n${ties === null ? 'The float cannot be proved.' : `The float ${ties ? 'ties' : 'does not tie'}.`}`);
}

async function proof(options: JsonOptions & { provider: string; from: string; to: string; timeZone?: string }) {
  const { provider, json } = options;
  await withGateway(options, async (gateway) => {
    const { database, clock, setup } = gateway;
    await checkAccount(gateway, provider);
    const { from = 0, to = clock() } = readBounds(
      options,
      options.timeZone ?? statementZoneOf(setup.accounts.get(provider)),
    );
    await rollUp(database, clock());
    const result = await proveFloat(database, provider, from, to);
    if (json) printJson(result);
    else printProof(provider, result);
    process.exitCode = result.ties === null ? CANNOT_TELL : Number(!result.ties);
  }).catch((error: unknown) => {
    if (json) printJson({ error: explain(error) });
    throw new CommandError(explain(error), CANNOT_TELL);
  });
}

const journal = reporting(async (gateway, filter) => {
  const { account, timeZone = 'UTC', from = 'the first', to = 'now' } = filter;
  const rows = journalRows(gateway.database, { account, timeZone, ...readBounds(filter, timeZone) });
  await auditCommand(gateway, 'exported', `The journal of ${account ?? 'every account'}, from ${from} to ${to}.`);
  await printStream(csvOf(JOURNAL_COLUMNS, rows));
});

export function addCommands(program: Command): void {
  const float = program.command('float').description('show, record and prove the money that you hold at providers');

  withJson(float.command('show'))
    .description(
      "show each wallet's balance by our ledger and by the provider, its open payouts, and how long it will last",
    )
    .option('--provider <id>', 'only this account')
    .action(show);

  withConfig(float.command('record'))
    .description('record an opening balance, or money that no transfer moved')
    .requiredOption('--provider <id>', 'the account')
    .addOption(new Option('--kind <kind>', 'what it is').choices(ENTRY_KINDS).makeOptionMandatory())
    .requiredOption('--amount <amount>', 'in major units; an opening or an adjustment may be negative')
    .requiredOption('--currency <code>', 'such as KES')
    .requiredOption('--reference <text>', "such as the provider's receipt; the same reference is recorded once")
    .option('--wallet <name>', 'needed if the account has several in the currency (default: the one that pays out)')
    .option('--at <time>', 'when it happened (default: now)', timeArgument)
    .action(record);

  withJson(float.command('proof'))
    .description("prove the ledger against the statements' balance; exit 0: it ties, 1: it does not, 2: cannot tell")
    .requiredOption('--provider <id>', 'the account')
    .requiredOption('--from <time>', 'the first day, or an instant')
    .requiredOption('--to <time>', 'the last day, or the instant at which to stop')
    .option('--time-zone <zone>', "the zone in which days are counted (default: as in the account's statements)")
    .exitOverride(usageErrorsExitWith(CANNOT_TELL))
    .action(proof);

  withPeriod(float.command('journal')).description('print the postings as a CSV journal').action(journal);
}
