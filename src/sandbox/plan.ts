/** What a sandbox is to run, and the configuration files that say so. */
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import type { Adapter } from '../adapter/contract.js';
import { type Config, ConfigError, loadConfig } from '../config/load.js';
import type { Mistake } from '../config/yaml-file.js';
import type { Protocol } from '../simulator/protocol.js';
import type { Identity } from './state.js';

export const SANDBOX_APP = 'sandbox';

export type PlannedAccount = {
  id: string;
  /** The adapter that the user named. With a stand-in, the written file names `declarative` instead. */
  adapter: string;
  standsIn: boolean;
  protocol: Protocol;
  /** The content of the account's file, without `mode` and `base_url`. */
  file: object;
};

export type Plan = {
  /** The content of gateway.yaml, without its addresses and `data_dir`. */
  gateway: object;
  accounts: PlannedAccount[];
  /** Given a mistake in a file that the sandbox wrote, finds its cause in the user's own files. */
  trace?(mistake: Mistake): Mistake[];
};

export type Address = { host: string; port: number; admin: { host: string; port: number } };

/** `ownWebhookUrl` is the webhook URL of the sandbox's own app. */
export type Surroundings = { identity: Identity; ownWebhookUrl: string; forwardTo: string | undefined };

export const sandboxWebhook = ({ identity, ownWebhookUrl, forwardTo }: Surroundings) => ({
  url: forwardTo ?? ownWebhookUrl,
  secrets: [identity.webhookSecret],
  first_retry_after: '1s',
});

/** The app that starts the playground's transfers. */
export const sandboxApp = (accounts: PlannedAccount[], surroundings: Surroundings) => ({
  id: SANDBOX_APP,
  api_keys: [surroundings.identity.apiKey],
  providers: accounts.map(({ id }) => id),
  webhook: sandboxWebhook(surroundings),
});

/** An account is named after its adapter, unless its simulator plays one country. */
const IDS: Record<string, string> = { mpesa: 'mpesa-ke', 'mtn-momo': 'mtn-cm' };

/** One account for each simulator. */
export function demoPlan(protocols: Record<string, () => Protocol>, surroundings: Surroundings): Plan {
  const accounts = Object.entries(protocols).map(([adapter, make]) => {
    const protocol = make();
    const file = { adapter, incoming_app: SANDBOX_APP, settings: protocol.settings };
    return { id: IDS[adapter] ?? adapter, adapter, standsIn: false, protocol, file };
  });
  const gateway = {
    data_keys: [surroundings.identity.dataKey],
    provider_timeout: '5s',
    reconcile: { first_after: '3s', max_interval: '15s', review_after: '30s', refund_after: '5s' },
    apps: [sandboxApp(accounts, surroundings)],
    routes: [
      { currency: 'KES', provider: 'mpesa-ke' },
      { currency: 'XAF', provider: 'mtn-cm' },
      { type: 'payout', currency: 'NGN', provider: 'paystack', fallbacks: ['flutterwave'] },
      { type: 'collection', currency: ['GBP', 'EUR', 'USD'], provider: 'stripe', fallbacks: ['checkout-com'] },
    ],
  };
  return { gateway, accounts };
}

function publicUrl({ host, port }: Address): string {
  const reachable = ['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host;
  return `http://${reachable.includes(':') ? `[${reachable}]` : reachable}:${port}`;
}

/** Writes the plan as ordinary configuration files, so that the other commands can use them and users can read them. */
export function writePlan(directory: string, plan: Plan, address: Address, urlOf: (id: string) => string): void {
  const write = (file: string, content: object) =>
    writeFileSync(join(directory, file), `# Written afresh at each start of the sandbox.\n${stringify(content)}`, {
      mode: 0o600,
    });
  rmSync(join(directory, 'providers'), { recursive: true, force: true });
  mkdirSync(join(directory, 'providers'), { recursive: true });
  write('gateway.yaml', { ...plan.gateway, ...address, public_url: publicUrl(address), data_dir: '../database' });
  for (const { id, file } of plan.accounts) {
    write(`providers/${id}.yaml`, { ...file, mode: 'test', base_url: urlOf(id) });
  }
}

export function loadPlan(directory: string, plan: Plan, adapters: Adapter[]): Config {
  try {
    return loadConfig(directory, adapters);
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    const traced = error.mistakes.flatMap((mistake) => plan.trace?.(mistake) ?? mistake);
    throw new ConfigError([...new Set(traced)]);
  }
}
