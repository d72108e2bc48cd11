import type { App } from './app.js';
import type { Client } from './client.js';
import type { Cluster } from './cluster.js';
import type { Inbox } from './inbox.js';
import type { Operators } from './operators.js';
import type { OrderBook } from './orders.js';
import type { Settings } from './plays/play.js';
import type { Provider } from './provider.js';
import type { Tally } from './tally.js';
import type { Patience, Timing } from './timing.js';

/** A moment at which a request or reply that was on its way may have been lost. */
export type Blow = {
  what: string;
  at: number;
  isKill?: boolean;
  /** Without it, the blow hit every account. */
  account?: string;
};

/** All that takes part in one seed's run, and what is put on record for the auditor. */
export type Stage = {
  seed: number;
  settings: Settings;
  timing: Timing;
  patience: Patience;
  cluster: Cluster;
  providers: Map<string, Provider>;
  app: App;
  client: Client;
  inbox: Inbox;
  operators: Operators;
  book: OrderBook;
  faults: Tally;
  blows: Blow[];
  /** How often each scene was played to its end. */
  scenes: Tally;
  /** Scenes that waited in vain. */
  stalls: { detail: string; transferId: string | undefined }[];
  ending: AbortSignal;
};
