import { existsSync, readdirSync } from 'node:fs';
import { join, parse, resolve } from 'node:path';
import type { Adapter } from '../adapter/contract.js';
import { checkGateway } from './gateway-checks.js';
import { type AccountFile, accountFile, type GatewayFile, gatewayFile } from './schema.js';
import { isConfidential, isLoopback, name } from './values.js';
import { describeMistake, type Mistake, YamlFile } from './yaml-file.js';

export type AccountConfig = Omit<AccountFile, 'adapter' | 'base_url' | 'settings'> & {
  id: string;
  file: string;
  adapter: Adapter;
  base_url: string;
  /** The settings as the adapter's schema parsed them. `rawSettings` has them as they were written. */
  settings: unknown;
  rawSettings: Record<string, unknown>;
  written: object;
};

/** `written` is the file before its values are parsed and its defaults filled in. */
export type Config = GatewayFile & { directory: string; accounts: AccountConfig[]; written: unknown };

export class ConfigError extends Error {
  constructor(readonly mistakes: Mistake[]) {
    super(mistakes.map(describeMistake).join('\n'));
  }
}

function baseUrlOf(
  yaml: YamlFile,
  adapter: Adapter,
  { mode, base_url, allowed_sources }: AccountFile,
  settings: unknown,
): string | undefined {
  try {
    const url = base_url ?? adapter.baseUrl(mode, settings);
    // A simulator on this machine moves no money, whatever the keys look like.
    if (!isLoopback(url)) adapter.checkMode?.(mode, settings);
    if (mode === 'live') adapter.checkLive?.(settings, { restrictsSources: allowed_sources !== undefined });
    return url;
  } catch (error) {
    yaml.complain(['mode'], (error as Error).message);
    return undefined;
  }
}

function readAccount(yaml: YamlFile, adapters: Adapter[]): AccountConfig | undefined {
  const id = parse(yaml.file).name;
  if (!name.safeParse(id).success)
    yaml.complain([], "The file's name is the account's id: use letters, digits and dashes.");
  const account = yaml.parse(accountFile, yaml.value);
  // The settings are checked even where the rest of the file has a mistake, so that one run reports them all.
  const written = accountFile.pick({ adapter: true, settings: true }).loose().safeParse(yaml.value).data;
  if (!written) return undefined;
  const adapter = adapters.find((candidate) => candidate.name === written.adapter);
  if (!adapter) {
    yaml.complain(['adapter'], `must be one of: ${adapters.map((known) => known.name).join(', ')}.`);
    return undefined;
  }
  const settings = yaml.parse(adapter.settings, written.settings, ['settings']);
  if (!account || settings === undefined) return undefined;
  const base_url = baseUrlOf(yaml, adapter, account, settings);
  if (base_url === undefined) return undefined;
  if (account.mode === 'live' && !isConfidential(base_url))
    yaml.complain(['base_url'], 'must use https for a live account.');
  return { ...account, id, file: yaml.file, adapter, base_url, settings, rawSettings: written.settings, written };
}

export const SAME_ACCOUNT_ID = 'Another file has the same account id. Remove one.';

/** The paths of `DIR/providers/*.yaml`, sorted by name. Hidden files are left out. */
export function accountPathsIn(directory: string): string[] {
  const folder = join(directory, 'providers');
  const names = existsSync(folder) ? readdirSync(folder).filter((file) => /^[^.].*\.ya?ml$/i.test(file)) : [];
  return names.toSorted().map((file) => join(folder, file));
}

/** Reads `DIR/gateway.yaml` and `DIR/providers/*.yaml`, and throws a `ConfigError` with every mistake in them. */
export function loadConfig(directory: string, adapters: Adapter[], environment = process.env): Config {
  const mistakes: Mistake[] = [];
  const open = (file: string) => new YamlFile(file, mistakes, environment);
  const main = open(join(directory, 'gateway.yaml'));
  const gateway = main.parse(gatewayFile, main.value);

  const files = accountPathsIn(directory).map(open);
  const ids = files.map(({ file }) => parse(file).name);
  const accounts = files.flatMap((yaml, index) => {
    if (ids.indexOf(parse(yaml.file).name) < index) yaml.complain([], SAME_ACCOUNT_ID);
    const account = readAccount(yaml, adapters);
    const app = gateway?.apps.find(({ id }) => id === account?.incoming_app);
    if (gateway && account?.incoming_app && !app)
      yaml.complain(['incoming_app'], 'is not the id of an app in gateway.yaml.');
    return account ?? [];
  });

  if (gateway) checkGateway(main, gateway, accounts, ids);
  if (!gateway || mistakes.length > 0) throw new ConfigError(mistakes);
  return { ...gateway, data_dir: resolve(directory, gateway.data_dir), directory, accounts, written: main.value };
}
