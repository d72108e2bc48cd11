import { createHash } from 'node:crypto';
import { Account } from '../accounts/account.js';
import { CallbackUrls } from '../accounts/callback-urls.js';
import type { Plumbing } from '../accounts/provider-call.js';
import type { Config } from '../config/load.js';
import { type AppConfig, STORED_SECRET } from '../config/schema.js';
import { DataKey, Keyring } from '../db/keyring.js';
import type { Policy } from '../domain/transfer/transfer.js';
import type { Installation } from './installation.js';

type Caller = { app: AppConfig; readOnly: boolean };

/** Secrets are looked up by their hash, so that the time taken tells nothing of them. */
const hashOf = (secret: string) => createHash('sha256').update(secret).digest('base64');

/** All that follows from one version of the configuration. A reload replaces it whole. */
export class Setup {
  readonly policy: Policy;
  readonly urls: CallbackUrls;
  readonly keyNamespace: string;
  readonly keyring: Keyring;
  /**
   * The key for hashes that must not change when `data_keys` are rotated. It comes from a secret that is stored sealed.
   */
  readonly lastingKey: DataKey;
  readonly accounts: Map<string, Account>;
  readonly apps: Map<string, AppConfig>;
  private readonly callers = new Map<string, Caller>();
  private readonly accountsByToken = new Map<string, Account>();

  /** For looking at a configuration with no database and no network. Its secret URLs are not the real ones. */
  static offline(config: Config): Setup {
    const refuse = () => Promise.reject(new Error('This command makes no calls'));
    const plumbing = { transport: Object.assign(refuse, { close() {} }), vault: { get: refuse }, clock: Date.now };
    return new Setup(config, plumbing, { callbackSecret: 'offline', keyNamespace: 'offline' });
  }

  constructor(
    readonly config: Config,
    plumbing: Plumbing,
    { callbackSecret, keyNamespace }: Installation,
  ) {
    this.keyNamespace = keyNamespace;
    this.keyring = new Keyring(config.data_keys);
    this.lastingKey = new DataKey(callbackSecret);
    const { reconcile, provider_timeout } = config;
    this.policy = {
      firstAfterMs: reconcile.first_after,
      maxIntervalMs: reconcile.max_interval,
      reviewAfterMs: reconcile.review_after,
      refundAfterMs: reconcile.refund_after ?? reconcile.max_interval,
      providerTimeoutMs: provider_timeout,
    };
    const secrets = config.callback_secrets.map((secret) => (secret === STORED_SECRET ? callbackSecret : secret));
    this.urls = new CallbackUrls(config.public_url, secrets);
    this.accounts = new Map(
      config.accounts.map((file) => [file.id, new Account(file, this.urls, plumbing, provider_timeout)]),
    );
    this.apps = new Map(config.apps.map((app) => [app.id, app]));
    for (const app of config.apps) {
      for (const { key, read_only } of app.api_keys) this.callers.set(hashOf(key), { app, readOnly: read_only });
    }
    for (const account of this.accounts.values()) {
      for (const token of this.urls.accountTokens(account.id)) this.accountsByToken.set(hashOf(token), account);
    }
  }

  callerWith(apiKey: string): Caller | undefined {
    return this.callers.get(hashOf(apiKey));
  }

  accountNamedBy(token: string): Account | undefined {
    return this.accountsByToken.get(hashOf(token));
  }
}
