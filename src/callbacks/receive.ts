import { createHmac } from 'node:crypto';
import type { Account } from '../accounts/account.js';
import type { OwnUrl } from '../accounts/callback-urls.js';
import { Redactor } from '../accounts/redactor.js';
import type { Proof, RawCall, Reading } from '../adapter/contract.js';
import { type Json, parseJson } from '../adapter/json.js';
import { countCodes, countUnreadable, noteWaiting } from '../codes/record.js';
import { digest } from '../domain/ids.js';
import { decide } from '../domain/news/decide.js';
import { mentions, type Report } from '../domain/news/report.js';
import { Problem } from '../domain/problem.js';
import { shortestGap } from '../domain/queries/query-schedule.js';
import { iso } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import type { CallbackRecord } from '../store/group.js';
import { storeBalances } from '../transfers/lookups.js';
import { ownerOf, readCall, type StoredCall, toStored, waiterFor } from './reading.js';

/** What a callback's URL names. It is settled before the body is read. */
export type Addressee = { account: Account; secretUrl: boolean } | { url: OwnUrl };

/** The account that is stored for a callback whose transfer is not in the database. */
export const NO_ACCOUNT = '';

function turnAway(gateway: Gateway, account: string | undefined, problem: Problem): Problem {
  gateway.signals.emit('callback', { account, outcome: problem.code });
  const sample = gateway.sampler.sample(`${problem.message} ${account}`);
  if (sample)
    gateway.log.warn({ account, reason: problem.code, detail: problem.message, ...sample }, 'callback turned away');
  return problem;
}

export function addresseeOf(
  gateway: Gateway,
  { accountId, token }: { accountId?: string | undefined; token?: string | undefined },
): Addressee {
  const { setup } = gateway;
  const signed = setup.accounts.get(accountId ?? '');
  if (signed?.provider.callbacks === 'signed') return { account: signed, secretUrl: false };
  const url = token && setup.urls.attemptNamedBy(token);
  if (url) return { url };
  const account = token && setup.accountNamedBy(token);
  if (account) return { account, secretUrl: true };
  throw turnAway(gateway, undefined, new Problem('not_found', 'There is no such callback URL.'));
}

const FORGED =
  "The signature is missing or wrong. Check that the account's file has the secret from the provider's dashboard.";
const MISTIMED =
  "The signature is right, but its time is too far from this server's clock. Check the clock. If it is right, the call was delayed or replayed.";

async function authenticate(
  gateway: Gateway,
  account: Account,
  call: RawCall,
  secretUrl: boolean,
  address: string,
): Promise<Proof> {
  if (account.config.allowed_sources?.has(address) === false) {
    throw turnAway(
      gateway,
      account.id,
      new Problem('source_not_allowed', "The address is not in the account's allowed_sources."),
    );
  }
  let proof: Proof;
  try {
    proof = await account.provider.verify(call);
  } catch (error) {
    gateway.report('Verifying a callback', new Error(account.explain(error)), { account: account.id });
    throw new Problem('unavailable', 'The proof cannot be checked now. Send the callback again.');
  }
  if (proof === 'content' || proof === 'sender' || (proof === 'unsigned' && secretUrl)) return proof;
  throw turnAway(gateway, account.id, new Problem('invalid_signature', proof === 'mistimed' ? MISTIMED : FORGED));
}

/**
 * The hash is keyed. Otherwise someone with the database, who knows the rest of a body, could guess its phone number.
 */
const contentHash = ({ setup }: Gateway, { suffix, url, body }: RawCall) =>
  createHmac('sha256', setup.lastingKey.subkey('callbacks'))
    .update(`${suffix}${url.search}\n`)
    .update(body)
    .digest('hex');

/** Whether the adapter failed to read the body. Some do not throw on a body that is neither JSON nor a form. */
function isUnread({ body, headers }: RawCall, reading: Reading | undefined): boolean {
  if (body.length === 0 || reading?.observations.length || reading?.parsed) return false;
  return !reading || (parseJson(body) === undefined && !headers['content-type']?.includes('form'));
}

type Incoming = Pick<CallbackRecord, 'id' | 'account_id' | 'proof'> & {
  call: StoredCall;
  unreadable?: boolean;
  report?: Report;
};

type Stored = { isRepeat: boolean; transferId: string | undefined };

/** The callback, the changes that it causes and the events for them are one commit. */
async function store(gateway: Gateway, { report, unreadable, ...record }: Incoming): Promise<Stored> {
  const { outcome, transferId } = await gateway.writer.submit({
    ...(report && mentions(report)),
    callbackId: record.id,
    decide(draft, desk) {
      // A repeat changes nothing, but a repeated cue still brings a query: the first may have been early, or forged.
      const isCue = report?.source === 'cue';
      const observations = report?.observations.filter(({ kind }) => !desk.isRepeat || isCue || kind === 'ask') ?? [];
      const decision = report
        ? decide(draft, { ...report, observations })
        : ({ outcome: 'unmatched', transferId: undefined } as const);
      if (desk.isRepeat) return { ...decision, outcome: 'duplicate' };
      const outcome = unreadable ? 'unreadable' : decision.outcome;
      // An unreadable callback may be the only news of a payment, so an operator must see it, unless its URL named a
      // transfer and so has already led to a query.
      const needsPerson = unreadable && decision.transferId === undefined && record.call.body !== '';
      const wait = needsPerson ? draft.policy.reviewAfterMs : shortestGap(draft.policy) / 4;
      const due_at = outcome === 'unmatched' || needsPerson ? iso(draft.now + wait) : undefined;
      desk.keep({ ...record, outcome, transfer_id: decision.transferId, due_at });
      return { ...decision, outcome };
    },
  });
  gateway.signals.emit('callback', { account: record.account_id, outcome, transferId });
  gateway.log.debug({ account: record.account_id, transfer_id: transferId, outcome }, 'callback stored');
  return { isRepeat: outcome === 'duplicate', transferId };
}

/** Stores a callback to one of our URLs whose transfer was lost in a restore. The app's retry may bring it back. */
async function storeOrphan(gateway: Gateway, call: RawCall, url: OwnUrl): Promise<undefined> {
  const accounts = [...gateway.setup.accounts.values()];
  const redactor = new Redactor(
    accounts.flatMap((account) => account.secrets),
    accounts.flatMap(({ provider }) => provider.redact),
  );
  const id = digest('orphan', url.transferId, contentHash(gateway, call));
  await store(gateway, { id, account_id: NO_ACCOUNT, proof: 'unsigned', call: toStored({ redactor }, call, url) });
}

/** Resolves, once the callback is committed, with the body that its provider expects in a 200. */
export async function receive(
  gateway: Gateway,
  addressee: Addressee,
  raw: RawCall,
  address: string,
): Promise<Json | undefined> {
  const url = 'url' in addressee ? addressee.url : undefined;
  const owner = url && (await ownerOf(gateway, url));
  const account = 'account' in addressee ? addressee.account : gateway.setup.accounts.get(owner?.account ?? '');
  if (!account) return url && storeOrphan(gateway, raw, url);

  const call = { ...raw, own: owner?.own };
  const proof = await authenticate(gateway, account, call, !('account' in addressee) || addressee.secretUrl, address);
  const { reading, report, met } = readCall(account, call, proof, url, owner?.resent);
  // The id includes the source and the URL, so that a forged cue cannot make a later, proven callback look like a
  // repeat, and calls to different URLs are never repeats of each other.
  const scope = [account.id, report.source, url?.transferId ?? '', url?.askedAt ?? 0];
  const id = digest(...scope, reading?.dedupeKey ?? contentHash(gateway, call));
  const kept = toStored(account, call, url);
  const { isRepeat, transferId } = await store(gateway, {
    id,
    account_id: account.id,
    proof,
    call: kept,
    unreadable: !reading,
    report,
  });
  if (!isRepeat) {
    const body = { received: kept.body };
    if (isUnread(call, reading)) countUnreadable(gateway, account, 'unreadable_callback', body, transferId);
    countCodes(gateway, account, met, [body], transferId);
    if (transferId) await noteWaiting(gateway, account, met, waiterFor(report, transferId, id));
    // A repeat may come after a newer balance, and must not replace it.
    if (reading?.balances) await storeBalances(gateway.database, account.id, reading.balances, gateway.clock());
  }
  return account.provider.acknowledge?.(call, account.config.enabled);
}
