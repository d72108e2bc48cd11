/** Turns an authenticated callback into a report, whether it has just arrived or was stored. */
import type { Account } from '../accounts/account.js';
import type { OwnUrl } from '../accounts/callback-urls.js';
import type { Proof, RawCall, Reading } from '../adapter/contract.js';
import { type Met, type Origin, readObservations } from '../codes/meanings.js';
import type { Waiter } from '../codes/waits.js';
import type { Report, Source } from '../domain/news/report.js';
import { sourceOfCallback } from '../domain/news/trust.js';
import type { Observation } from '../domain/observation.js';
import type { Gateway } from '../runtime/gateway.js';
import { operationOf, viewAttempt } from '../transfers/attempts.js';
import { withCollection } from '../transfers/dispatch.js';

/** A callback as the `callbacks` table keeps it: redacted, and without its URL. */
export type StoredCall = {
  method: string;
  suffix: string;
  query: string;
  type: string | undefined;
  body: string;
  own?: OwnUrl | undefined;
};

/** `resent` means that more than one send may have reached the provider. */
type Owner = { account: string; own: RawCall['own']; resent: boolean };

/** The attempt that a URL was made for. Undefined where the database does not have it, as after a restore. */
export async function ownerOf(gateway: Gateway, url: OwnUrl): Promise<Owner | undefined> {
  return gateway.writer.submit({
    ids: [url.transferId],
    decide(draft) {
      const transfer = draft.peek(url.transferId);
      const stored = transfer?.attempts[url.attempt];
      if (!transfer || !stored) return undefined;
      const attempt = viewAttempt(gateway.setup, withCollection(draft, transfer), url.attempt);
      return {
        account: stored.account,
        resent: stored.sends.exposed.length > 1,
        own: { attempt, operation: stored.operation, answers: url.askedAt ? 'query' : 'step' },
      };
    },
  });
}

function sourceOf(account: Account, { own }: RawCall, proof: Proof): Source {
  const isAnswer = own && operationOf(account.provider, own.operation)?.answersByCallback;
  return sourceOfCallback(proof === 'content', isAnswer ? own.answers : undefined);
}

/** Where the provider answers each send by callback, nothing shows which of several sends this one answers. */
function originOf(account: Account, { own }: RawCall, source: Source, resent: boolean): Origin {
  if (source === 'query') return 'query';
  if (source === 'cue') return 'unproven_callback';
  return resent && own && operationOf(account.provider, own.operation)?.answersByCallback ? 'resend' : 'callback';
}

/** What to do again once an unknown code has a meaning: repeat the query, or read the stored callback again. */
export const waiterFor = ({ source, own }: Report, transferId: string, callbackId: string): Waiter =>
  source === 'query' && own
    ? { channel: 'query', transferId: own.transferId, attempt: own.attempt }
    : { channel: 'callback', transferId, callbackId };

function readOrNothing(account: Account, call: RawCall): Reading | undefined {
  try {
    return account.provider.read(call);
  } catch {
    return undefined;
  }
}

/** `reading` is undefined where the call cannot be read. */
export function readCall(
  account: Account,
  call: RawCall,
  proof: Proof,
  url: OwnUrl | undefined,
  resent = false,
): { reading: Reading | undefined; report: Report; met: Met[] } {
  const reading = readOrNothing(account, call);
  const source = sourceOf(account, call, proof);
  // A payment that we are asked to accept has not been made yet.
  const claimed = reading?.asksConsent ? [] : (reading?.observations ?? []);
  const { news, met } = readObservations(account, claimed, originOf(account, call, source, resent));
  const said = account.clean(news);
  // A callback to an attempt's own URL always leads to a query, even if nothing could be read from it.
  const observations: Observation[] =
    said.length === 0 && url && call.body.length > 0 ? [{ kind: 'ask', about: [] }] : said;
  return {
    reading,
    met,
    report: {
      source,
      account: account.facts,
      observations,
      own: url,
      askedAt: url?.askedAt,
    },
  };
}

export function toStored({ redactor }: Pick<Account, 'redactor'>, call: RawCall, own: OwnUrl | undefined): StoredCall {
  return {
    method: call.method,
    suffix: redactor.text(call.suffix).slice(0, 100),
    query: redactor.payload(call.url.search),
    type: call.headers['content-type']?.slice(0, 100),
    body: redactor.payload(call.body.toString()),
    own,
  };
}

export const fromStored = (
  publicUrl: string,
  { method, suffix, query, type, body }: StoredCall,
  own: RawCall['own'],
): RawCall => ({
  method,
  suffix,
  url: new URL(`${publicUrl}/${query}`),
  headers: { 'content-type': type },
  body: Buffer.from(body),
  own,
});
