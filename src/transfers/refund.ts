import type { Account } from '../accounts/account.js';
import { checkRefundable } from '../domain/funding/commitment.js';
import { startedId } from '../domain/ids.js';
import { formatMinor, money } from '../domain/money.js';
import { orProblem, Problem } from '../domain/problem.js';
import { refundable } from '../domain/settlement/sums.js';
import { DAY } from '../domain/time.js';
import { hasRef } from '../domain/transfer/attempt.js';
import type { Draft } from '../domain/transfer/draft.js';
import { inWords, mainAttempt, movedOf, newTransfer, type Transfer, walletId } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import { addTransfer, fingerprintOf, replayOf, type Started } from './admission.js';
import { plan } from './attempts.js';
import { dispatch, outcomeOf } from './dispatch.js';
import type { Outlet } from './outlets.js';
import { type RefundRequest, requestedMinor } from './requests.js';
import type { StartOptions } from './start.js';

function checkFits(collection: Transfer, amount: bigint, left: bigint): void {
  if (amount > 0n && amount <= left) return;
  const message = `${inWords(collection, left)} of this collection is settled and not yet refunded or being refunded.`;
  throw new Problem('refund_exceeds_balance', message, { refundable: formatMinor(left, collection.currency) });
}

/** The gate needs the wallet before the refund is stored, so it is taken from the plan for a whole refund. */
function refundWallet({ setup }: Gateway, account: Account, collection: Transfer): string {
  const transfer = { ...collection, type: 'refund' as const, amount: movedOf(collection), attempts: [] };
  const placement = collection.facts.moved
    ? orProblem(() => plan(setup, account, 'refund', { transfer, collection }))
    : undefined;
  return walletId(collection.currency, placement instanceof Problem ? undefined : placement?.wallet);
}

type Wanted = Pick<Transfer, 'id' | 'fingerprint' | 'reference' | 'details'> & {
  /** By default, all that is left. */
  amount?: string | undefined;
  despitePayout?: boolean | undefined;
};

/**
 * Adds a refund to the draft. The commit checks the collection's version, so a racing refund or payout cannot spend the
 * same money.
 */
export function addRefund({ setup }: Gateway, draft: Draft, collection: Transfer, wanted: Wanted) {
  const { amount: requested, despitePayout = false, ...given } = wanted;
  const { id: parentId, appId, currency, mode, phone } = collection;
  if (collection.type !== 'collection' || !collection.facts.moved) {
    throw new Problem(
      'invalid_state',
      `Only a paid collection can be refunded, and this ${collection.type} is ${collection.status}.`,
    );
  }
  const account = setup.accounts.get(collection.account);
  if (account?.config.mode !== mode)
    throw new Problem('unknown_provider', `Account ${collection.account} is no longer configured.`);
  const left = refundable(draft, collection);
  const amount = requested ? requestedMinor(requested, currency) : left;
  const inherited = { parentId, appId, currency, mode, phone, account: account.id };
  const own = {
    type: 'refund' as const,
    amount: amount || collection.settled,
    expiresAt: draft.now + DAY,
    attempts: [],
  };
  const refund = newTransfer(draft.now, { ...given, ...inherited, ...own });
  const place = () => plan(setup, account, 'refund', { transfer: refund, collection });

  // After a database restore, this same refund may already have been rebuilt from the provider's records.
  const rebuilt = draft
    .refundsOf(collection)
    .filter((other) => other.origin !== 'app' && (!requested || other.amount === amount));
  const key = rebuilt.length > 0 && refund.amount > 0n ? place().key : '';
  const same = rebuilt.find((other) => hasRef(mainAttempt(other), { kind: 'key', value: key }));
  if (same) return { transfer: same };

  refund.releasedFrom = checkRefundable(draft, collection, despitePayout);
  checkFits(collection, amount, left);
  return { transfer: addTransfer(draft, refund, place()), attempt: 0, isNew: true };
}

/** Where a refund of this collection goes out. */
export function refundOutlets(gateway: Gateway, collection: Transfer): Outlet[] {
  const account = gateway.setup.accounts.get(collection.account);
  return account ? [{ account, wallet: refundWallet(gateway, account, collection) }] : [];
}

/** Starts a refund, once per idempotency key. */
export async function startRefund(
  gateway: Gateway,
  parent: Transfer,
  request: RefundRequest,
  options: StartOptions,
): Promise<Started> {
  const { app, idempotencyKey, later } = options;
  const { despite_payout: despitePayout, ...content } = request;
  const { amount, reference = null, ...details } = content;
  const id = startedId(app.id, idempotencyKey);
  const fingerprint = fingerprintOf({
    metadata: {},
    ...content,
    parent: parent.id,
    amount: amount && money(amount, parent.currency).amount,
  });
  const dispatched = await dispatch(gateway, {
    outlets: refundOutlets(gateway, parent),
    purpose: 'outgoing',
    needs: { ids: [id, parent.id], namesakesOf: { appId: app.id, type: 'refund', reference } },
    later,
    prepare(draft) {
      const existing = replayOf(draft, id, fingerprint);
      if (existing) return { transfer: existing };
      const collection = draft.peek(parent.id) ?? parent;
      return addRefund(gateway, draft, collection, { id, fingerprint, reference, details, amount, despitePayout });
    },
  });
  return { transfer: await outcomeOf(gateway, dispatched), replayed: !dispatched.isNew };
}
