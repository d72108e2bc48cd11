/** Turns the user's own configuration into one whose providers are all simulated. */
import { basename, join, parse } from 'node:path';
import { z } from 'zod';
import type { Adapter, Provider } from '../adapter/contract.js';
import { openOffline } from '../adapter/reach.js';
import { accountPathsIn, ConfigError, SAME_ACCOUNT_ID } from '../config/load.js';
import { accountFile, gatewayFile } from '../config/schema.js';
import { isLoopback, word } from '../config/values.js';
import type { Simulation } from '../simulator/protocol.js';
import { OwnFile } from './own-file.js';
import { type Plan, type PlannedAccount, SANDBOX_APP, type Surroundings, sandboxApp, sandboxWebhook } from './plan.js';
import { standInFor } from './stand-in.js';

export type Providers = {
  adapters: Adapter[];
  simulationOf: (adapter: string, settings: Record<string, unknown>) => Simulation | undefined;
};

/** Fills in for a missing credential. It is valid as text, as hex and as base64. */
const ANY_SECRET = '00000000';

const appsOf = z.looseObject({
  apps: z.array(z.looseObject({ webhook: z.looseObject({ url: z.string() }).optional() })).min(1),
});
type WrittenApp = z.output<typeof appsOf>['apps'][number];

export const ownAddress = (directory: string) =>
  new OwnFile(join(directory, 'gateway.yaml')).parse(gatewayFile.pick({ host: true, port: true, admin: true }).strip());

/** Opens the user's account to learn its operations and currencies, even if its credentials are not set. */
function offerOf(adapter: Adapter, file: OwnFile, given: Record<string, unknown>): Provider {
  const filled = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(filled);
    return value === '' || value === null ? ANY_SECRET : value;
  };
  const entries = Object.entries(given).map(([name, value]) => [name, filled(value)]);
  const settings = file.parse(adapter.settings, ['settings'], Object.fromEntries(entries));
  return openOffline(adapter, settings, 'test', '');
}

function planAccount(file: OwnFile, { adapters, simulationOf }: Providers): PlannedAccount {
  const names = adapters.map(({ name }) => name) as [string, ...string[]];
  const own = file.parse(z.object({ adapter: word(names), settings: accountFile.shape.settings }));
  const simulation = simulationOf(own.adapter, own.settings);
  // `allowed_sources` is dropped, because simulated callbacks come from this machine and not from the provider.
  const kept = { ...file.asWritten(), allowed_sources: undefined };
  const account = { id: parse(file.file).name, adapter: own.adapter };
  if (simulation?.protocol) {
    const { protocol, settings } = simulation;
    return { ...account, standsIn: false, protocol, file: { ...kept, settings } };
  }
  const adapter = adapters.find(({ name }) => name === own.adapter) as Adapter;
  const protocol = standInFor(offerOf(adapter, file, simulation?.settings ?? own.settings));
  const { settings } = protocol;
  return { ...account, standsIn: true, protocol, file: { ...kept, adapter: 'declarative', settings } };
}

/** A webhook on another machine is replaced, since it may be the live app, which would book simulated money as real. */
function webhookFor({ webhook }: WrittenApp, url: string | undefined, surroundings: Surroundings): object | undefined {
  if (surroundings.forwardTo) return { ...(webhook ?? sandboxWebhook(surroundings)), url: surroundings.forwardTo };
  if (url === undefined) return undefined;
  return URL.canParse(url) && isLoopback(url) ? webhook : sandboxWebhook(surroundings);
}

function accountFilesIn(directory: string): OwnFile[] {
  const paths = accountPathsIn(directory);
  const ids = paths.map((path) => parse(path).name);
  const twice = paths.find((path, index) => ids.indexOf(parse(path).name) < index);
  if (twice) throw new ConfigError([{ file: twice, message: SAME_ACCOUNT_ID }]);
  return paths.map((path) => new OwnFile(path));
}

/** With `embedded`, the user's `database_url` is ignored. */
export function ownPlan(directory: string, embedded: boolean, providers: Providers, surroundings: Surroundings): Plan {
  const main = new OwnFile(join(directory, 'gateway.yaml'));
  const files = accountFilesIn(directory);
  const accounts = files.map((file) => planAccount(file, providers));
  const urls = main.parse(appsOf).apps.map(({ webhook }) => webhook?.url);
  const written = main.asWritten();
  const apps: Record<string, unknown>[] = (written.apps as WrittenApp[]).map((app, index) => ({
    ...app,
    webhook: webhookFor(app, urls[index], surroundings),
  }));
  if (apps.every(({ id }) => id !== SANDBOX_APP)) apps.push(sandboxApp(accounts, surroundings));
  // The user's `data_keys` belong to the user's database, so the embedded one gets the sandbox's own key.
  const ownDatabase = { database_url: undefined, data_keys: [surroundings.identity.dataKey] };
  return {
    gateway: {
      ...written,
      apps,
      // Alerts are dropped, so that nobody is paged about simulated money.
      alerts: undefined,
      callback_secrets: undefined,
      sso: undefined,
      ...((embedded || !written.database_url) && ownDatabase),
    },
    accounts,
    trace(mistake) {
      const isAccount = basename(parse(mistake.file).dir) === 'providers';
      const source = isAccount ? files.find(({ file }) => parse(file).name === parse(mistake.file).name) : main;
      return source?.trace(mistake) ?? [mistake];
    },
  };
}
