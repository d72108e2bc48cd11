import { incomingId } from '../ids.js';
import type { Mode, Observation, OperationName, Ref } from '../observation.js';
import type { Watch } from '../queries/query-schedule.js';
import type { StoredAttempt } from '../transfer/attempt.js';
import type { OutcomeSource, Transfer } from '../transfer/transfer.js';

/** `cue` is a callback whose proof does not cover its content. Every other source is believed. */
export type Source = 'reply' | 'query' | 'callback' | 'cue' | 'sweep' | 'operator';

export type AttemptAddress = { transferId: string; attempt: number };

/** What the rules need to know of an account. */
export type AccountFacts = { id: string; mode: Mode; watch: Partial<Record<OperationName, Watch>> };

/** News, from wherever it came. */
export type Report = {
  source: Source;
  account: AccountFacts;
  observations: Observation[];
  /** The attempt whose request, or whose own URL, it answers. */
  own?: AttemptAddress | undefined;
  /** When the query that it answers began. */
  askedAt?: number | undefined;
  /** The refs that the query borrowed from a cue, and that nothing has confirmed yet. */
  lent?: Ref[] | undefined;
};

export type ObservationOf<Kind> = Observation & { kind: Kind };

export type Unpaid = ObservationOf<'failed' | 'expired' | 'cancelled'>;

export const UNPAID_KINDS: Observation['kind'][] = ['failed', 'expired', 'cancelled'];

export type Target = { transfer: Transfer; attempt: StoredAttempt };

/** From least to most notable. A report's outcome is the most notable among those of its observations. */
export const OUTCOMES = ['ignored', 'wrong_mode', 'stale', 'cue', 'applied', 'conflict', 'unmatched'] as const;
export type Outcome = (typeof OUTCOMES)[number];

const SOURCE_IN_WORDS: Record<Source, string> = {
  reply: "the provider's reply",
  query: 'a status query',
  callback: 'a callback',
  cue: 'an unproven callback',
  sweep: "the provider's list of payments",
  operator: "an operator's decision",
};

export const reasonFor = ({ source }: Report, { providerStatus }: Observation): string =>
  `${SOURCE_IN_WORDS[source]}${providerStatus ? ` (${providerStatus.slice(0, 60)})` : ''}`;

export function outcomeSourceOf({ source }: Report, attempt: StoredAttempt): OutcomeSource {
  if (source === 'query') return attempt.cues ? 'callback' : 'reconciler';
  if (source === 'sweep') return 'reconciler';
  return source === 'cue' ? 'callback' : source;
}

/** What must be loaded before the report can be decided. */
export function mentions({ account, observations, own, lent = [] }: Report) {
  const ids = own ? [own.transferId] : [];
  const refs = [...lent];
  for (const observation of observations) {
    refs.push(...observation.about, ...(observation.parent ?? []));
    if (observation.kind !== 'incoming') continue;
    refs.push(...observation.mayBe);
    ids.push(incomingId(account.id, observation.receipt));
  }
  return { ids, refs: refs.map((ref) => ({ account: account.id, ...ref })) };
}
