import { existsSync, readdirSync } from 'node:fs';
import { join, parse, resolve } from 'node:path';
import type { Adapter } from '../adapter/contract.js';
import { isCurrency, minorIn, money } from '../domain/money.js';
import { DAY } from '../domain/time.js';
import { checkRoutes } from './routes.js';
import { type AccountFile, accountFile, type GatewayFile, gatewayFile } from './schema.js';
import { isConfidential, isLoopback, name } from './values.js';
import { describeMistake, type Mistake, YamlFile } from './yaml-file.js';

export type AccountConfig = Omit<AccountFile, 'adapter' | 'base_url' | 'settings'> & {
  id: string;
  file: string;
  adapter: Adapter;
  base_url: string;
  /** As the adapter's schema parsed them, and as they were written. */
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

const SHORTEST_LIVE_KEY = 16;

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

function checkApps(yaml: YamlFile, { apps }: GatewayFile, anyLive: boolean): void {
  const keys = apps.flatMap((app) => app.api_keys.map(({ key }) => key));
  for (const [index, app] of apps.entries()) {
    const complain = (path: PropertyKey[], message: string) => yaml.complain(['apps', index, ...path], message);
    if (apps.findIndex(({ id }) => id === app.id) < index) complain(['id'], 'is used twice. Give each app its own.');
    for (const [position, { key }] of app.api_keys.entries()) {
      if (keys.indexOf(key) !== keys.lastIndexOf(key))
        complain(['api_keys', position], 'is used twice. Make another key.');
      if (anyLive && key.length < SHORTEST_LIVE_KEY) {
        complain(
          ['api_keys', position],
          `needs ${SHORTEST_LIVE_KEY} characters or more. \`openssl rand -hex 32\` makes one.`,
        );
      }
    }
    for (const [position, cap] of app.caps.entries()) {
      for (const limit of ['per_transfer', 'per_day'] as const) {
        if (
          cap[limit] &&
          isCurrency(cap.currency) &&
          minorIn(cap.currency, money(cap[limit], cap.currency)) === undefined
        ) {
          complain(['caps', position, limit], `has more decimals than ${cap.currency}.`);
        }
      }
    }
  }
}

function checkAccountNames(yaml: YamlFile, { apps, routes }: GatewayFile, ids: string[]): void {
  const check = (path: PropertyKey[], id: string) => {
    const known = ids.length > 0 ? `, or name one of: ${ids.join(', ')}` : '';
    if (!ids.includes(id)) yaml.complain(path, `there is no account "${id}". Add providers/${id}.yaml${known}.`);
  };
  for (const [index, app] of apps.entries()) {
    for (const [position, id] of app.providers.entries()) check(['apps', index, 'providers', position], id);
  }
  for (const [index, route] of routes.entries()) {
    check(['routes', index, 'provider'], route.provider);
    for (const [position, id] of route.fallbacks.entries()) check(['routes', index, 'fallbacks', position], id);
  }
}

/** Payloads belong to the history, so they cannot be kept for longer than it is. */
function checkRetention(yaml: YamlFile, { retain_history, retain_payloads }: GatewayFile): void {
  if (retain_history === undefined || retain_history >= retain_payloads) return;
  const payloads = `retain_payloads (${Math.ceil(retain_payloads / DAY)}d)`;
  yaml.complain(['retain_history'], `must be at least ${payloads}. Raise it, or lower retain_payloads.`);
}

function checkLive(yaml: YamlFile, gateway: GatewayFile, liveId: string): void {
  if (!gateway.public_url.startsWith('https://'))
    yaml.complain(['public_url'], `must use https, as account ${liveId} is live.`);
  if (!gateway.database_url) {
    yaml.complain(
      ['database_url'],
      `is required, as account ${liveId} is live and the embedded database is for test mode only.`,
    );
  }
  if (!gateway.data_keys) {
    yaml.complain(
      ['data_keys'],
      `is required, as account ${liveId} is live. \`openssl rand -hex 32\` makes one. Keep a copy apart from the database's backups.`,
    );
  }
}

/** Reads `DIR/gateway.yaml` and `DIR/providers/*.yaml`, and throws a `ConfigError` with every mistake in them. */
export function loadConfig(directory: string, adapters: Adapter[], environment = process.env): Config {
  const mistakes: Mistake[] = [];
  const open = (...path: string[]) => new YamlFile(join(directory, ...path), mistakes, environment);
  const main = open('gateway.yaml');
  const gateway = main.parse(gatewayFile, main.value);

  const folder = join(directory, 'providers');
  const names = existsSync(folder) ? readdirSync(folder).filter((file) => /^[^.].*\.ya?ml$/i.test(file)) : [];
  const files = names.toSorted().map((file) => open('providers', file));
  const ids = files.map(({ file }) => parse(file).name);
  const accounts = files.flatMap((yaml, index) => {
    if (ids.indexOf(parse(yaml.file).name) < index)
      yaml.complain([], 'Another file has the same account id. Remove one.');
    const account = readAccount(yaml, adapters);
    const app = gateway?.apps.find(({ id }) => id === account?.incoming_app);
    if (gateway && account?.incoming_app && !app)
      yaml.complain(['incoming_app'], 'is not the id of an app in gateway.yaml.');
    return account ?? [];
  });

  if (gateway) {
    const live = accounts.find(({ mode }) => mode === 'live');
    checkApps(main, gateway, live !== undefined);
    checkAccountNames(main, gateway, ids);
    checkRoutes(main, gateway.routes, accounts);
    checkRetention(main, gateway);
    if (live) checkLive(main, gateway, live.id);
  }
  if (!gateway || mistakes.length > 0) throw new ConfigError(mistakes);
  return { ...gateway, data_dir: resolve(directory, gateway.data_dir), directory, accounts, written: main.value };
}
