/** The tables in the manual that follow from the code. */
import { declarative } from '../providers/declarative/adapter.js';
import { type Settings, shippedDefinitions, shippedSettings } from '../providers/declarative/settings.js';
import { adapters } from '../providers/index.js';
import { simulators } from '../providers/simulators.js';
import type { Adapter, Provider } from '../src/adapter/contract.js';
import * as words from '../src/api/contract/vocabulary.js';
import { accountFile, gatewayFile } from '../src/config/schema.js';
import { FAILURE_CODES } from '../src/domain/failure.js';
import { PROBLEMS, type ProblemCode } from '../src/domain/problem.js';
import { Setup } from '../src/runtime/setup.js';

const LOOPBACK = 'http://127.0.0.1';

const code = (text: string) => `\`${text}\``;

const table = (heads: string[], rows: string[][]) =>
  [heads, heads.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

const glossary = (head: string, meanings: Record<string, string>) =>
  table(
    [head, 'Meaning'],
    Object.entries(meanings).map(([word, meaning]) => [code(word), meaning]),
  );

export const integratingTables = () => ({
  certainties: glossary('`failure.certainty`', words.CERTAINTY_MEANINGS),
});

export const referenceTables = () => ({
  statuses: glossary('`status`', words.STATUS_MEANINGS),
  'waiting reasons': glossary('`waiting_reason`', words.WAITING_MEANINGS),
  'next actions': glossary('`next_action.type`', words.NEXT_ACTION_MEANINGS),
  'event types': glossary('`type`', words.EVENT_MEANINGS),
  'failure codes': glossary('`failure.code`', FAILURE_CODES),
  'problem codes': table(
    ['HTTP', '`code`', 'Meaning', 'What to do'],
    Object.entries(PROBLEMS).map(([name, [status, title]]) => [
      `${status}`,
      code(name),
      `${title}.`,
      words.PROBLEM_FIXES[name as ProblemCode],
    ]),
  ),
});

/** Opens an account with no database and no network, to see what it offers. */
function open(adapter: Adapter, rawSettings: Record<string, unknown>): { provider: Provider; settings: unknown } {
  const gateway = gatewayFile.parse({ public_url: LOOPBACK, apps: [{ id: 'app', api_keys: 'key', providers: [] }] });
  const settings = adapter.settings.parse(rawSettings);
  const file = accountFile.parse({ adapter: adapter.name, mode: 'test' });
  const account = { ...file, id: 'account', file: '', adapter, base_url: LOOPBACK, settings, rawSettings };
  const opened = Setup.offline({ ...gateway, directory: '', accounts: [account] }).accounts.get(account.id);
  if (!opened) throw new Error(`Could not open an account of ${adapter.name}`);
  return { provider: opened.provider, settings };
}

const ABILITIES: Record<string, (provider: Provider) => boolean> = {
  Collect: ({ operations }) => operations.collection !== undefined,
  'Pay out': ({ operations }) => operations.payout !== undefined,
  Refund: ({ operations }) => operations.refund !== undefined,
  Capture: ({ operations }) => operations.capture !== undefined,
  Cancel: ({ operations }) => operations.cancel !== undefined,
  Balance: (provider) => provider.balance !== undefined,
  'Recipient check': (provider) => provider.checkRecipient !== undefined || provider.checkBankAccount !== undefined,
};

function row(title: string, folder: string, name: string, provider: Provider): string[] {
  const abilities = Object.values(ABILITIES).map((has) => (has(provider) ? 'yes' : ''));
  return [`[${title}](../providers/${folder}/README.md)`, name, ...abilities, 'a simulator only'];
}

function adapterRow(adapter: Adapter): string[] {
  const { provider } = open(adapter, simulators[adapter.name]?.().settings ?? {});
  return row(adapter.title, adapter.name, code(adapter.name), provider);
}

function definitionRow(definition: string): string[] {
  const madeUp = Object.keys(shippedSettings(definition)).map((name) => [name, '1234']);
  const { provider, settings } = open(declarative, { definition, ...Object.fromEntries(madeUp) });
  const title = (settings as Settings).compiled.definition.title ?? definition;
  return row(title, declarative.name, `${code(definition)} (YAML)`, provider);
}

export const providerTables = () => ({
  providers: table(
    ['Provider', '`--adapter`', ...Object.keys(ABILITIES), 'Tested against'],
    [
      ...adapters.filter(({ name }) => name !== declarative.name).map(adapterRow),
      ...shippedDefinitions().toSorted().map(definitionRow),
    ],
  ),
});
