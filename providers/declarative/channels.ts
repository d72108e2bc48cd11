/** The `callback` section of an operation. */
import { type Condition, compileCondition } from './conditions.js';
import type { Place } from './mistakes.js';
import type { DefinedOperation } from './operation.js';
import { Reader } from './reading.js';
import { compileSelector, type Selector } from './selectors.js';
import type { Signature } from './signature.js';
import { callbackScope, type Declared } from './variables.js';

/** How the callbacks of one operation are recognised and read. */
export type Channel = {
  operation: DefinedOperation;
  when: Condition | undefined;
  reader: Reader;
  eventId: Selector | undefined;
  /** Each request carries its own callback URL. */
  perRequest: boolean;
  /** The provider has no status query, so a caller who knows the secret URL is believed. */
  trustsUrl: boolean;
};

export const trustsAccountUrl = ({ trustsUrl, perRequest }: Channel) => trustsUrl && !perRequest;

export function compileChannel(operation: DefinedOperation, root: Place, declared: Declared): Channel | undefined {
  const { callback } = operation.spec;
  if (!callback) return undefined;
  const place = root.at(operation.name, 'callback');
  const scope = callbackScope(declared);
  const reader = new Reader(callback, place, scope);
  const perRequest = operation.sends.includes('callback_url');
  operation.statuses.checkReader(reader, place);
  if (!perRequest && !reader.namesTransfer) {
    place.at('read').report('Add our_ref or their_ref, to say which transfer a callback is about.');
  }
  return {
    operation,
    reader,
    perRequest,
    trustsUrl: callback.trust_url === true,
    when: compileCondition(callback.when, place.at('when'), scope),
    eventId: callback.event_id && compileSelector(callback.event_id, place.at('event_id'), { scope }),
  };
}

/** Refuses an operation whose callbacks cannot be told from another's, or whose outcome could never be learnt. */
export function checkChannel(
  operation: DefinedOperation,
  place: Place,
  channels: Channel[],
  signature: Signature | undefined,
): void {
  const channel = channels.find((one) => one.operation === operation);
  const sharesUrl = channel && !channel.perRequest && channels.length > 1;
  if (sharesUrl && !channel.when) {
    place.at('callback').report(`Add when, to tell the callbacks of a ${operation.name} from the others.`);
  }
  const canQuery = operation.status ?? operation.search;
  const trust = place.at('callback', 'trust_url');
  if (channel?.trustsUrl && canQuery) trust.report('Remove this. The status call is the better proof.');
  if (channel && trustsAccountUrl(channel) && !channel.reader.has('our_ref'))
    trust.report('Send {{ callback_url }} in the request. If they take no URL there, add our_ref to read.');
  if (canQuery) return;

  if (!channel?.reader.has('status')) {
    if (!operation.create.reader.has('status')) place.report('Add a status call. Nothing here can learn the outcome.');
    return;
  }
  const gap = signature ? signature.gap : 'nothing is signed';
  if (gap && !channel.trustsUrl) {
    place.report(
      `Add a status call. A callback cannot settle a transfer by itself, since ${gap}. If the provider has none, see trust_url in the guide.`,
    );
  }
}
