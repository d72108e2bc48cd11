import { text } from 'node:stream/consumers';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { audit } from '../cases/audit.js';
import {
  addEmail,
  canonicalName,
  isEmail,
  type ListedOperator,
  listOperators,
  type Operator,
  removeOperator,
  saveOperator,
  setRole,
} from '../console/operators.js';
import { randomPassword } from '../console/passwords.js';
import { ROLES, type Role } from '../console/roles.js';
import { ENROLMENT_DAYS, invite } from '../console/second-factor.js';
import { isLive } from '../console/sessions.js';
import type { Sql } from '../db/database.js';
import type { Gateway } from '../runtime/gateway.js';
import { CommandError } from './command-error.js';
import { COMMAND_LINE, withGateway } from './gateway.js';
import { type ConfigOptions, withConfig } from './options.js';

type PasswordOptions = ConfigOptions & { passwordStdin?: boolean };

/**
 * `found` is the operator of that name, if there is one. `secrets` are lines to print, which must not reach the audit
 * log.
 */
type Change = { gateway: Gateway; sql: Sql; found: ListedOperator | undefined; secrets: string[] };

/** Runs `change`, then prints and audits the summary that it returns. */
async function changeOperator(options: ConfigOptions, name: string, change: (change: Change) => Promise<string>) {
  const secrets: string[] = [];
  const summary = await withGateway(options, (gateway) =>
    gateway.database.transaction(async (sql) => {
      const found = (await listOperators(sql)).find((operator) => operator.name === name);
      const done = await change({ gateway, sql, found, secrets });
      await audit(gateway, { actor: COMMAND_LINE, action: 'operator_changed', summary: done }, sql);
      return done;
    }),
  );
  console.log([summary, ...secrets].join('\n'));
}

/** A password is never an argument, because the shell's history and other users of the machine could read it there. */
async function withPassword({ passwordStdin }: PasswordOptions, use: (password: string) => Promise<void>) {
  const password = passwordStdin ? (await text(process.stdin)).replace(/\r?\n$/, '') : randomPassword();
  await use(password);
  if (!passwordStdin) console.log(`Password, shown only this once: ${password}`);
}

function existing(name: string, { found }: Change): ListedOperator {
  if (found) return found;
  throw new CommandError(`There is no operator "${name}". "momogate operators list" shows who there is.`);
}

function local(name: string, change: Change): Operator {
  const { issuer, role } = existing(name, change);
  if (issuer === null && role) return { name, role };
  throw new CommandError(`${name} comes from the identity provider ${issuer}. Make the change there.`);
}

async function inviteToEnrol(name: string, { gateway, sql, secrets }: Change): Promise<void> {
  if (!gateway.setup.config.data_keys)
    throw new CommandError('A second factor is sealed under data_keys. Set that in gateway.yaml first.');
  const code = await invite(sql, gateway.clock(), name);
  secrets.push(`Enrolment code, to type under "Code" when signing in within ${ENROLMENT_DAYS} days: ${code}`);
}

const add = (name: string, options: PasswordOptions & { role: Role; email?: string }) =>
  withPassword(options, (password) =>
    changeOperator(options, name, async (change) => {
      const { role, email } = options;
      if (change.found)
        throw new CommandError(`${name} exists already. Use reset-password, or set to change their role.`);
      await saveOperator(change.sql, { name, role, password });
      if (email) await addEmail(change.sql, name, email);
      if (isLive(change.gateway)) await inviteToEnrol(name, change);
      return `Added ${name}, with the role ${role}${email ? ` and the address ${email}` : ''}.`;
    }),
  );

const resetPassword = (name: string, options: PasswordOptions) =>
  withPassword(options, (password) =>
    changeOperator(options, name, async (change) => {
      await saveOperator(change.sql, { ...local(name, change), password });
      return `Gave ${name} a new password, and ended their sessions.`;
    }),
  );

const enrol = (name: string, options: ConfigOptions) =>
  changeOperator(options, name, async (change) => {
    await inviteToEnrol(local(name, change).name, change);
    return `Gave ${name} an enrolment code, removed any second factor that they had, and ended their sessions.`;
  });

const set = (name: string, { role, email, ...options }: ConfigOptions & { role?: Role; email?: string }) =>
  changeOperator(options, name, async (change) => {
    if (!role && !email) throw new CommandError('Pass --role, --email or both.');
    local(name, change);
    if (role) await setRole(change.sql, name, role);
    if (email) await addEmail(change.sql, name, email);
    return `Gave ${name} ${[role && `the role ${role}`, email && `the address ${email}`].filter(Boolean).join(' and ')}.`;
  });

const remove = (name: string, options: ConfigOptions) =>
  changeOperator(options, name, async (change) => {
    await removeOperator(change.sql, existing(name, change).name);
    return `Removed ${name}, and ended their sessions.`;
  });

async function list(options: ConfigOptions & { json?: boolean }): Promise<void> {
  const operators = await withGateway(options, ({ database }) => listOperators(database));
  if (options.json) return console.log(JSON.stringify(operators));
  if (operators.length === 0) console.log('There are no operators. Add one with "momogate operators add NAME".');
  for (const { name, role, issuer, second_factor, emails } of operators) {
    const signsIn = issuer ? 'single sign-on' : `second factor: ${second_factor ?? 'none'}`;
    console.log(`${(role ?? 'no role').padEnd(9)} ${name}  (${[signsIn, ...emails].join(', ')})`);
  }
}

function emailArgument(address: string): string {
  if (isEmail(canonicalName(address))) return canonicalName(address);
  throw new InvalidArgumentError('Give an address such as ama@example.com.');
}

export function addCommands(program: Command): void {
  const operators = program.command('operators').description('manage who can sign in to the console');
  const named = (command: string) =>
    withConfig(operators.command(command)).argument('<name>', 'the name to sign in with', canonicalName);
  const fromStdin = ['--password-stdin', 'read the password from standard input, instead of making one up'] as const;
  const email = [
    '--email <address>',
    "their address; operators who share one cannot approve each other's proposals",
    emailArgument,
  ] as const;
  const role = () =>
    new Option(
      '--role <role>',
      'support reads, finance keeps the books, a viewer sees all, an operator decides',
    ).choices(ROLES);

  named('add')
    .description('add an operator; print their password and, once an account is live, an enrolment code')
    .addOption(role().default('operator'))
    .option(...email)
    .option(...fromStdin)
    .action(add);
  withConfig(operators.command('list')).description('list the operators').option('--json', 'print JSON').action(list);
  named('set')
    .description("change an operator's role, or add an address")
    .addOption(role())
    .option(...email)
    .action(set);
  named('enrol')
    .description('print a code with which an operator enrols an authenticator, in place of any that they have')
    .action(enrol);
  named('reset-password')
    .description("replace an operator's password, end their sessions and let them sign in again")
    .option(...fromStdin)
    .action(resetPassword);
  named('remove').description('remove an operator, and end their sessions').action(remove);
}
