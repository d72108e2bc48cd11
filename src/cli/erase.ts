import { type Command, InvalidArgumentError, Option } from 'commander';
import { audit } from '../cases/audit.js';
import type { Gateway } from '../runtime/gateway.js';
import { type Erasure, erase } from '../upkeep/erasure.js';
import type { Person } from '../upkeep/person.js';
import { CommandError } from './command-error.js';
import { auditCommand, COMMAND_LINE, withGateway } from './gateway.js';
import { type ConfigOptions, withJson } from './options.js';
import { printJson } from './output.js';

type Options = ConfigOptions & {
  phone?: string;
  country?: string;
  email?: string;
  bankAccount?: string;
  transfer?: string;
  overrideRetention?: string;
  dryRun?: true;
  json?: true;
};

function personIn({ phone, country, email, bankAccount, transfer }: Options): Person {
  if (phone) return { phone, country };
  if (email) return { email };
  if (bankAccount) {
    const [, code, account_number] = /^([\w-]+):(.+)$/.exec(bankAccount.trim()) ?? [];
    if (code && account_number) return { bank: { code, account_number } };
    throw new CommandError("--bank-account takes the bank's code and the account number, such as 058:0123456789.");
  }
  if (transfer) return { transferId: transfer };
  throw new CommandError('Say whose data to erase, with --phone, --email, --bank-account or --transfer.');
}

function report({ dry_run, transfers, callbacks, exchanges, references_kept }: Erasure): void {
  const what = `${transfers.length} transfer(s), ${callbacks} callback(s) and ${exchanges} provider exchange(s)`;
  console.log(
    dry_run ? `Would erase personal data from ${what}. Nothing was changed.` : `Erased personal data from ${what}.`,
  );
  for (const id of transfers) {
    console.log(references_kept.includes(id) ? `${id} (its reference names the person, and stays)` : id);
  }
}

function reasonArgument(text: string): string {
  // Without this, a forgotten reason would swallow --dry-run, and erase for good.
  if (text.trim() === '' || text.startsWith('-')) throw new InvalidArgumentError('Give the reason, for the audit log.');
  return text.trim();
}

const auditOverride = (gateway: Gateway, reason: string) => (transferId: string) =>
  audit(gateway, {
    actor: COMMAND_LINE,
    action: 'retention_overridden',
    transferId,
    summary: 'Erasure before the end of retain_records',
    reason,
  });

export function addCommands(program: Command): void {
  withJson(program.command('erase'))
    .description("remove a person's data for good, keeping amounts, ids and the protection against paying twice")
    .addOption(new Option('--phone <number>', 'a payer, recipient or sender').conflicts(['email', 'transfer']))
    .option('--country <code>', 'the country of a --phone that has no country code')
    .addOption(new Option('--email <address>', 'a payer or recipient').conflicts('transfer'))
    .addOption(
      new Option('--bank-account <code:number>', 'a recipient, such as 058:0123456789').conflicts([
        'phone',
        'email',
        'transfer',
      ]),
    )
    .option('--transfer <id>', 'one transfer, with its collection and refunds')
    .option('--override-retention <reason>', 'also erase what retain_records still protects; audited', reasonArgument)
    .option('--dry-run', 'only show what would be erased')
    .action(async (options: Options) => {
      const person = personIn(options);
      const erasure = await withGateway(options, async (gateway) => {
        const { dryRun, overrideRetention: reason } = options;
        const overrideRetention = reason === undefined ? undefined : auditOverride(gateway, reason);
        const done = await erase(gateway, person, { dryRun, overrideRetention });
        // The audit log cannot be erased, so the entry must not name the person.
        if (!done.dry_run)
          await auditCommand(gateway, 'erased', `Personal data of ${done.transfers.length} transfer(s).`);
        return done;
      });
      if (options.json) printJson(erasure);
      else report(erasure);
    });
}
