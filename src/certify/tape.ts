import type { Adapter, Attempt, RawCall } from '../adapter/contract.js';
import type { Json } from '../adapter/json.js';
import type { HttpReply, HttpRequest, Kit } from '../adapter/kit.js';
import type { OperationName } from '../domain/observation.js';

/** One thing that an adapter was asked to do. */
export type Use =
  | { kind: 'step'; operation: OperationName; step: string; attempt: Attempt; input?: string | undefined }
  | { kind: 'query'; operation: OperationName; attempt: Attempt }
  | { kind: 'callback'; call: RawCall }
  | { kind: 'balance' };

/** `reply` is absent where none came. */
export type Exchange = { request: HttpRequest; reply?: HttpReply };

export type Recording = { during: string; at: Date; use: Use; exchanges: Exchange[]; cached: Record<string, Json> };

/** Keeps in memory, unredacted, what passes between an adapter and its kit. The transcript is made from it. */
export class Tape {
  readonly recordings: Recording[] = [];
  private current: Recording | undefined;

  /** Wraps the adapter, so that its kit is recorded whenever it is opened inside `record`. */
  tap(adapter: Adapter): Adapter {
    return { ...adapter, open: (settings, kit) => adapter.open(settings, recorded(kit, this.current)) };
  }

  record<Opened>(during: string, use: Use, open: () => Opened): Opened {
    this.current = { during, at: new Date(), use, exchanges: [], cached: {} };
    this.recordings.push(this.current);
    try {
      return open();
    } finally {
      this.current = undefined;
    }
  }
}

function recorded(kit: Kit, recording: Recording | undefined): Kit {
  if (!recording) return kit;
  return {
    ...kit,
    async http(request) {
      const exchange: Exchange = { request };
      recording.exchanges.push(exchange);
      return (exchange.reply = await kit.http(request));
    },
    cached: async (source, reload) => (recording.cached[source.name] = await kit.cached(source, reload)),
  };
}
