import { join, resolve } from 'node:path';
import Koa from 'koa';
import { destination } from 'pino';
import { type Config, ConfigError } from '../config/load.js';
import { saveOperator } from '../console/operators.js';
import { createLogger } from '../runtime/log.js';
import { listen } from '../service/listener.js';
import { type Service, startService } from '../service/service.js';
import type { Protocol } from '../simulator/protocol.js';
import { SimulatedAccounts } from './accounts.js';
import { claimDatabase, fencedTransport } from './fences.js';
import { demoGreeting, ownGreeting } from './greeting.js';
import { narrate, say } from './narrator.js';
import { ownAddress, ownPlan, type Providers } from './own-plan.js';
import { type Address, demoPlan, loadPlan, type Surroundings, writePlan } from './plan.js';
import { SandboxPlayground } from './playground.js';
import { receivingApp } from './receiving-app.js';
import { identityIn, recordsIn, saveIdentity, saveRecords } from './state.js';

export type SandboxOptions = {
  port?: number | undefined;
  data: string;
  forwardTo?: string | undefined;
  /** The folder of the user's own configuration. */
  config?: string | undefined;
  embedded?: boolean | undefined;
};

type Sandbox = {
  /** Reads the user's configuration again. It throws, and the old one stays in force, if the new one is refused. */
  reload(): Promise<void>;
  stop(): Promise<void>;
};

const SAVE_EVERY_MS = 1000;
const LOOPBACK = '127.0.0.1';

/** Gives each simulator its callback URL, as an operator would in the provider's dashboard. */
async function connect({ gateway }: Service, accounts: SimulatedAccounts): Promise<void> {
  for (const { id, simulator } of accounts.all) {
    const account = gateway.setup.accounts.get(id);
    if (!account || simulator.callbackUrl) continue;
    simulator.callbackUrl = account.callbackUrl;
    // Registering fails if the account is not set up for unsolicited payments. The account can still start transfers.
    await account
      .open()
      .provider.register?.()
      .catch((error) => gateway.log.warn({ account: id, why: account.explain(error) }, 'URLs not registered'));
  }
}

/** Returns `port` if it is free, and otherwise any free port. */
async function freePort(host: string, port: number): Promise<number> {
  const probe = await listen(new Koa(), { host, port }).catch(() => listen(new Koa(), { host, port: 0 }));
  await probe.close(0);
  return Number(new URL(probe.url).port);
}

/** The console takes the port after the API's, unless the user's configuration places both. */
async function addressFor(options: SandboxOptions): Promise<Address> {
  const own = options.config ? ownAddress(options.config) : { host: LOOPBACK, port: 8080, admin: undefined };
  const port = options.port ?? (own.port || (await freePort(own.host, 0)));
  if (own.admin && !options.port) return { host: own.host, port, admin: own.admin };
  const host = own.admin?.host ?? LOOPBACK;
  return { host: own.host, port, admin: { host, port: await freePort(host, port + 1) } };
}

/** The user's own configuration gets a separate folder, because its account ids may clash with the demo's. */
function workFolder({ data, config }: SandboxOptions): string {
  const folder = resolve(data, config ? 'staging' : '');
  if (config && resolve(config) === join(folder, 'config')) {
    throw new ConfigError([{ file: config, message: 'The sandbox writes this folder itself. Give it your own.' }]);
  }
  return folder;
}

/** The real service, with simulated providers and a receiving app around it. */
export async function startSandbox(
  providers: Providers & { simulators: Record<string, () => Protocol> },
  options: SandboxOptions,
): Promise<Sandbox> {
  const { config: own, forwardTo } = options;
  const address = await addressFor(options);
  const folder = workFolder(options);
  const identity = identityIn(resolve(options.data));
  const records = recordsIn(folder);
  const accounts = new SimulatedAccounts(identity, records);
  const playground = new SandboxPlayground(accounts, () => service.gateway);
  const app = await listen(receivingApp(identity, records, playground, say), { host: LOOPBACK, port: 0 });
  const surroundings: Surroundings = { identity, ownWebhookUrl: `${app.url}/hooks`, forwardTo };
  const stopOthers = () => Promise.all([app.close(0), accounts.stop()]);

  async function configure(): Promise<Config> {
    const plan = own
      ? ownPlan(own, options.embedded ?? false, providers, surroundings)
      : demoPlan(providers.simulators, surroundings);
    await accounts.add(plan.accounts);
    writePlan(join(folder, 'config'), plan, address, (id) => accounts.named(id).simulator.url);
    return loadPlan(join(folder, 'config'), plan, providers.adapters);
  }

  const transport = fencedTransport(() => ({
    origins: accounts.all.map(({ simulator }) => simulator.url),
    urls: service.gateway.setup.config.apps.flatMap(({ webhook }) => webhook?.url ?? []),
  }));
  let config: Config;
  let service: Service;
  try {
    config = await configure();
    if (own && config.database_url) await claimDatabase(config, join(own, 'gateway.yaml'));
    const log = createLogger(config.log_level, destination(join(folder, 'gateway.log')));
    service = await startService(() => config, { log, transport }, { playground });
  } catch (error) {
    await stopOthers();
    throw error;
  }

  // Only now, with the database's lock or the port held, is it certain that no other sandbox is using this folder.
  const save = () => saveIdentity(resolve(options.data), { ...identity, appUrl: app.url });
  save();
  const saving = setInterval(() => {
    saveRecords(folder, records);
    accounts.forgetTraffic();
  }, SAVE_EVERY_MS);
  await connect(service, accounts);
  // The names get a prefix, so that they do not replace operators who are already in the user's database.
  const operators = Object.entries(identity.operators).map(([name, password]) => ({
    name: own ? `sandbox-${name}` : name,
    password,
  }));
  for (const operator of operators) await saveOperator(service.gateway.database, { ...operator, role: 'operator' });
  const scene = { service, folder, operators, ...surroundings };
  console.log(own ? ownGreeting(scene, accounts.states()) : demoGreeting(scene));
  narrate(service.gateway, surroundings.ownWebhookUrl);

  return {
    async reload() {
      try {
        config = await configure();
        if (!(await service.reload())) throw new Error(`The reason is in ${join(folder, 'gateway.log')}.`);
      } finally {
        await accounts.keepOnly(service.gateway.setup.accounts);
      }
      save();
      await connect(service, accounts);
    },
    async stop() {
      await service.stop();
      await stopOthers();
      clearInterval(saving);
      saveRecords(folder, records);
    },
  };
}
