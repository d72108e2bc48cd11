import { type Command, InvalidArgumentError, Option } from 'commander';
import { type Case, CODE_OF_CASE, readCases } from '../cases/queue.js';
import { whole } from '../config/values.js';
import { CASE_KINDS } from '../domain/transfer/case-kinds.js';
import type { Gateway } from '../runtime/gateway.js';
import { checkAccount, withGateway } from './gateway.js';
import { type JsonOptions, withJson } from './options.js';
import { printJson, printTable } from './output.js';

type ListOptions = JsonOptions & { provider?: string; kind?: string; all?: boolean; after?: number; limit: number };

const wholeArgument = (least: number, most: number) => (text: string) => {
  const { data, error } = whole(least, most).safeParse(text);
  if (data === undefined) throw new InvalidArgumentError(`It ${error?.issues[0]?.message}`);
  return data;
};

export const shownCase = ({ account_id, ...rest }: Case) => ({ ...rest, key: undefined, provider: account_id });

export const printCases = (cases: (Case & { code?: string | null })[]) =>
  printTable(
    cases.map(({ id, opened_at, closed_at, account_id, kind, transfer_id, code, summary }) => ({
      case: id,
      opened: opened_at.toISOString(),
      state: closed_at ? 'closed' : 'open',
      provider: account_id,
      kind,
      transfer: transfer_id ?? '-',
      summary: code ? `Unlisted code ${code}. ${summary}` : summary,
    })),
  );

async function listCases(gateway: Gateway, options: ListOptions): Promise<void> {
  const { provider, kind, all = false, after = 0, limit, json } = options;
  await checkAccount(gateway, provider);
  const found = await readCases(
    gateway.database,
    `select *, nullif(${CODE_OF_CASE}, '') as code from cases
     where ($1 or closed_at is null) and ($2::text is null or account_id = $2) and ($3::text is null or kind = $3) and id > $4
     order by id limit $5`,
    [all, provider, kind, after, limit + 1],
  );
  const cases = found.slice(0, limit);
  const next = found.length > limit ? (cases.at(-1)?.id ?? null) : null;
  if (json) return printJson({ data: cases.map(shownCase), next });
  if (cases.length === 0) return console.log('No cases.');
  printCases(cases);
  if (next) console.log(`There are more: add --after ${next}.`);
}

export function addCommands(program: Command): void {
  withJson(program.command('cases').description('list the cases that need an operator').command('list'))
    .description('list the open cases, oldest first')
    .option('--provider <id>', 'only this account')
    .addOption(new Option('--kind <kind>', 'only this kind').choices(Object.keys(CASE_KINDS)))
    .option('--all', 'include closed cases')
    .option('--after <case>', 'continue after this case id', wholeArgument(0, Number.MAX_SAFE_INTEGER))
    .option('--limit <count>', 'at most this many', wholeArgument(1, 100_000), 1000)
    .action((options: ListOptions) => withGateway(options, (gateway) => listCases(gateway, options)));
}
