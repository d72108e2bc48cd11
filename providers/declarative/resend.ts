/**
 * Decides whether a request that may have arrived can be sent again. For a payout or refund, the definition's claim
 * that the provider has a duplicate guard is not enough, since a wrong claim would pay someone twice.
 */
import { createHash } from 'node:crypto';
import { MINUTE, type Mode, type Resend, type TransferType } from '../../src/adapter/index.js';
import type { Place } from './mistakes.js';
import { type Definition, type OperationSpec, oneOrMore, scalar } from './schema.js';
import type { Step } from './steps.js';
import type { Leaf } from './templates.js';

type Create = OperationSpec['create'];

/**
 * `canDeny` is true if the provider can be queried by our reference. `guardShown` is true if `providers certify` saw
 * the provider recognise a repeated request.
 */
type Evidence = { canDeny: boolean; guardShown: boolean };

/** How long a new live payment may take to appear in a query, unless the definition sets `not_before`. */
const USUAL_LAG = MINUTE;

export function resendOf(
  operation: TransferType,
  { resend }: Create,
  { canDeny, guardShown }: Evidence,
  mode: Mode,
): Resend {
  if (typeof resend === 'string') return resend === 'never' ? resend : 'new_attempt';
  const window = { sameKeyForMs: resend.same_ref_for, notBeforeMs: resend.not_before };
  if (operation === 'collection') return { ...window, queryFirst: resend.query_first };
  const notBeforeMs = resend.not_before ?? (mode === 'live' ? USUAL_LAG : undefined);
  if (canDeny) return { ...window, notBeforeMs, queryFirst: true };
  return guardShown ? window : 'never';
}

const FRESH = ['now', 'nonce'];
/**
 * `started_at` and `expires_at` are the same in a resend, but change if a restored database has lost the first send.
 */
const CHANGING = [...FRESH, 'started_at', 'expires_at'];

/**
 * Whether a value is an idempotency key. A signature may also use our reference, but unlike a key it uses a setting
 * too, for its secret.
 */
const isKey = ({ place, uses }: Leaf, isResent: boolean): boolean =>
  /idempoten/i.test(`${place.path.at(-1)}`) || (isResent && uses.includes('our_ref') && !uses.includes('settings'));

/** Refuses a claim about resending that the rest of the definition cannot back. */
export function checkResend({ resend }: Create, place: Place, { call, reader }: Step): void {
  const changes = ({ uses }: Leaf) => uses.find((name) => CHANGING.includes(name));
  const keys = call.leaves.filter((leaf) => isKey(leaf, typeof resend === 'object') && changes(leaf));
  for (const key of keys) {
    key.place.report(
      `This key has ${changes(key)} in it, so a repeat could pass for a new payment. Use {{ our_ref }} alone.`,
    );
  }
  if (resend === 'new_page' && (!reader.has('page') || reader.has('instruction'))) {
    place.report(
      'new_page is only for a collection that is paid on a page and no other way. Add read.page, or write never.',
    );
  }
  if (typeof resend === 'string' || keys.length > 0) return;
  if (!call.uses.includes('our_ref')) {
    place.report(
      'The provider cannot spot a repeat unless the request has {{ our_ref }} in it. Add it, or write never.',
    );
  }
  if (call.contentUses.some((name) => FRESH.includes(name)))
    place.report('A resend must be identical. Use started_at in place of now, and our_ref in place of nonce.');
}

/** The record of a trial in which the provider at `host` took a repeat for the same payment. */
export type Stamp = { operation: string; host: string };

/**
 * A stamp is a digest of the request that was certified, so it cannot be guessed, and it stops matching when the
 * request changes.
 */
export function stampFor(definition: Definition, { operation, host }: Stamp): string | undefined {
  const spec = operation === 'payout' || operation === 'refund' ? definition[operation] : undefined;
  if (!spec) return undefined;
  const { resend: _, ...create } = spec.create;
  const tried = [operation, host, definition.base_url, definition.auth, spec.our_ref, spec.prepare, create];
  return `${operation}/${host}/${createHash('sha256').update(JSON.stringify(tried)).digest('hex').slice(0, 24)}`;
}

export const isFromThisMachine = ({ host }: Stamp): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(host);

export function readStamps(given: unknown, definition: Definition, place: Place): Stamp[] {
  const written = given === undefined ? [] : place.parse(oneOrMore(scalar, 'Write what certify printed.'), given);
  return (written ?? []).flatMap((text) => {
    const [operation = '', host = ''] = text.split('/');
    if (stampFor(definition, { operation, host }) === text) return { operation, host };
    place.report(
      'No trial of this request gave this value. Remove it, run `momogate providers certify` on a test account with the same definition, and copy the line that it prints.',
    );
    return [];
  });
}
