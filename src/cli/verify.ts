import { type Command, InvalidArgumentError } from 'commander';
import { type AuditCheck, checkAuditLog } from '../cases/audit-check.js';
import { connect } from '../db/database.js';
import { requireOwnFormat } from '../db/format.js';
import { Keyring } from '../db/keyring.js';
import { openDatabase } from '../runtime/gateway.js';
import { checkInvariants } from '../store/invariants.js';
import { CommandError } from './command-error.js';
import { readConfig } from './gateway.js';
import type { ConfigOptions } from './options.js';

type Options = Partial<ConfigOptions> & { databaseUrl?: string; anchor?: string[]; json?: boolean };

const MOST_EXAMPLES = 5;

async function inspect({ config: folder, databaseUrl, anchor }: Options) {
  const config = folder ? readConfig({ config: folder }) : undefined;
  const url = databaseUrl ?? (config ? undefined : process.env.DATABASE_URL);
  const database = url ? connect({ url, poolSize: 1, prepare: false }) : config && (await openDatabase(config));
  if (!database)
    throw new CommandError('Name the database: pass --config DIR or --database-url URL, or set DATABASE_URL.');
  try {
    await requireOwnFormat(database);
    const findings = await checkInvariants(database);
    return { findings, log: await checkAuditLog(database, new Keyring(config?.data_keys), anchor) };
  } finally {
    await database.close();
  }
}

function printAuditLog({ entries, seal_checked, sealed_since, anchor }: Omit<AuditCheck, 'faults'>): void {
  const seal = seal_checked
    ? `sealed since ${sealed_since?.toISOString() ?? 'an unknown time'}`
    : 'and its seal was NOT checked: that needs --config, with data_keys';
  console.log(`\nThe audit log has ${entries} entries, ${seal}.`);
  if (anchor) console.log(`Keep this outside the database, and pass it next time: --anchor ${anchor}`);
}

async function verify(options: Options): Promise<void> {
  const { findings, log } = await inspect(options);
  const { faults, ...audit_log } = log;
  const rule = audit_log.seal_checked ? 'the audit log is unaltered' : "the audit log's entries fit their hashes";
  const rules = [...findings, { rule, broken: faults.length, examples: faults.slice(0, MOST_EXAMPLES) }];
  const ok = rules.every(({ broken }) => broken === 0);
  process.exitCode = ok ? 0 : 1;
  if (options.json) return console.log(JSON.stringify({ ok, rules, audit_log }));
  for (const { rule: name, broken, examples } of rules) {
    console.log(broken === 0 ? `ok      ${name}` : `BROKEN  ${name}: ${broken}, such as ${examples.join(', ')}`);
  }
  printAuditLog(audit_log);
}

function anchorArgument(text: string, earlier: string[] = []): string[] {
  if (/^[0-9a-f]{64}$/i.test(text)) return [...earlier, text.toLowerCase()];
  throw new InvalidArgumentError("Give the 64 hex digits that `momogate verify` or the gateway's log showed.");
}

export function addCommands(program: Command): void {
  program
    .command('verify')
    .description("check a database's stored invariants and its audit log, changing nothing; exits 1 if one is broken")
    .option(
      '--config <dir>',
      "the folder with gateway.yaml, whose data_keys check the log's seal",
      process.env.MOMOGATE_CONFIG,
    )
    .option('--database-url <url>', 'any momogate database, such as a restored copy (default: $DATABASE_URL)')
    .option(
      '--anchor <hash>',
      'a hash that an earlier run printed, which the audit log must still contain; may be repeated',
      anchorArgument,
    )
    .option('--json', 'print one JSON object')
    .action(verify);
}
