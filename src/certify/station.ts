/** Opens the account for a run, and chooses how to receive callbacks, which depends on whether a gateway is running. */
import { randomBytes } from 'node:crypto';
import type { Account } from '../accounts/account.js';
import type { CallbackUrls } from '../accounts/callback-urls.js';
import type { Plumbing } from '../accounts/provider-call.js';
import { createTransport } from '../accounts/transport.js';
import type { Config } from '../config/load.js';
import { isLoopback } from '../config/values.js';
import { FolderInUse } from '../db/embedded.js';
import { Gateway } from '../runtime/gateway.js';
import type { Logger } from '../runtime/log.js';
import { Setup } from '../runtime/setup.js';
import { Inbox } from './inbox.js';
import { listenForCallbacks } from './listening.js';
import { storedCallbacks } from './stored-callbacks.js';
import { followTally, type Tally } from './tally.js';
import { CannotCertify } from './terms.js';

export type Station = {
  account: Account;
  urls: CallbackUrls;
  inbox: Inbox;
  /** False if callbacks to the account's URL go to a running gateway whose database this run cannot read. */
  hearsAccountUrl: boolean;
  /** What a gateway that runs on this machine has counted since the run began. */
  tally?: (() => Promise<Tally | undefined>) | undefined;
  /** A sentence that tells the user how callbacks are received. */
  summary: string;
  close(): Promise<void>;
};

const isPortTaken = (error: unknown) => (error as NodeJS.ErrnoException).syscall === 'listen';

function accountIn(setup: Setup, id: string, inbox: Inbox) {
  const account = setup.accounts.get(id);
  if (!account) throw new CannotCertify(`There is no account "${id}".`);
  inbox.open(account, setup);
  return { account, urls: setup.urls, inbox };
}

export async function openStation(config: Config, id: string, log: Logger): Promise<Station> {
  const inbox = new Inbox();
  const gateway = await Gateway.open(config, { log }).catch((error: unknown) => {
    if (error instanceof FolderInUse) return undefined;
    throw error;
  });
  if (!gateway) return besideEmbedded(config, id, inbox);
  try {
    const opened = accountIn(gateway.setup, id, inbox);
    // The database is read even where the port is free, since a gateway may be running on another machine.
    inbox.fetch = storedCallbacks(gateway, id);
    const listener = await listenForCallbacks(inbox, config).catch((error: unknown) => {
      if (isPortTaken(error)) return undefined;
      throw error;
    });
    return {
      ...opened,
      hearsAccountUrl: true,
      tally: listener ? undefined : await followTally(config, id),
      summary: listener
        ? `Listening for callbacks at ${listener.url}, which ${config.public_url} must reach.`
        : `Port ${config.port} is in use, so callbacks are read from the running gateway's database.`,
      async close() {
        await listener?.close(0);
        await inbox.sort();
        await gateway.close();
      },
    };
  } catch (error) {
    await gateway.close();
    throw error;
  }
}

/**
 * A running gateway has locked the embedded database, so this run uses no database and listens on a port of its own.
 */
async function besideEmbedded(config: Config, id: string, inbox: Inbox): Promise<Station> {
  if (!isLoopback(config.public_url)) {
    throw new CannotCertify(
      'A running gateway has the embedded database, so its callbacks cannot be seen. Stop it: this command then listens on its port.',
    );
  }
  const tally = await followTally(config, id);
  const listener = await listenForCallbacks(inbox, { host: '127.0.0.1', port: 0 });
  const transport = createTransport();
  const close = () => listener.close(0).then(() => transport.close());
  try {
    const plumbing = { transport, clock: Date.now, vault: vaultInMemory() };
    const installation = { callbackSecret: randomBytes(32).toString('hex'), keyNamespace: '' };
    const setup = new Setup({ ...config, public_url: listener.url }, plumbing, installation);
    const summary = "A running gateway has the embedded database, so callbacks to the account's URL are only counted.";
    return { ...accountIn(setup, id, inbox), hearsAccountUrl: false, tally, summary, close };
  } catch (error) {
    await close();
    throw error;
  }
}

function vaultInMemory(): Plumbing['vault'] {
  const values = new Map<string, string>();
  return {
    async get(wanted) {
      const { identity, rejected } = wanted;
      const held = values.get(identity);
      const value = held === undefined || held === rejected ? (await wanted.load()).value : held;
      values.set(identity, value);
      return value;
    },
  };
}
