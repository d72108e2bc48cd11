import { Account } from '../accounts/account.js';
import { startedId } from '../domain/ids.js';
import { formatMinor, money } from '../domain/money.js';
import { orProblem, Problem } from '../domain/problem.js';
import { refundable } from '../domain/settlement/sums.js';
import { DAY } from '../domain/time.js';
import { hasRef } from '../domain/transfer/attempt.js';
import { inWords, mainAttempt, movedOf, newTransfer, type Transfer, walletId } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import { addTransfer, fingerprintOf, replayOf, type Started } from './admission.js';
import { plan } from './attempts.js';
import { dispatch, outcomeOf } from './dispatch.js';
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

/** Starts a refund, once per idempotency key. The collection's version holds the cap against racing refunds. */
export async function startRefund(
  gateway: Gateway,
  parent: Transfer,
  request: RefundRequest,
  options: StartOptions,
): Promise<Started> {
  const { app, idempotencyKey, later } = options;
  const { amount: asked, reference = null, ...details } = request;
  const { currency, mode } = parent;
  const id = startedId(app.id, idempotencyKey);
  const fingerprint = fingerprintOf({
    metadata: {},
    ...request,
    parent: parent.id,
    amount: asked && money(asked, currency).amount,
  });
  const account = gateway.setup.accounts.get(parent.account);

  const dispatched = await dispatch(gateway, {
    outlets: account ? [{ account, wallet: refundWallet(gateway, account, parent) }] : [],
    purpose: 'outgoing',
    needs: { ids: [id, parent.id], namesakesOf: { appId: app.id, type: 'refund', reference } },
    later,
    prepare(draft) {
      const existing = replayOf(draft, id, fingerprint);
      if (existing) return { transfer: existing };
      const collection = draft.peek(parent.id) ?? parent;
      if (collection.type !== 'collection' || !collection.facts.moved) {
        throw new Problem(
          'invalid_state',
          `Only a paid collection can be refunded, and this ${collection.type} is ${collection.status}.`,
        );
      }
      if (!account || account.config.mode !== mode)
        throw new Problem('unknown_provider', `Account ${parent.account} is no longer configured.`);
      const left = refundable(draft, collection);
      const amount = asked ? requestedMinor(asked, currency) : left;
      const essentials = {
        id,
        appId: app.id,
        account: account.id,
        mode,
        currency,
        amount: amount || collection.settled,
        attempts: [],
      };
      const rest = {
        parentId: parent.id,
        phone: collection.phone,
        reference,
        details,
        fingerprint,
        expiresAt: draft.now + DAY,
      };
      const refund = newTransfer(draft.now, { type: 'refund', ...essentials, ...rest });
      const place = () => plan(gateway.setup, account, 'refund', { transfer: refund, collection });

      // After a database restore, the provider's record may have brought this very refund back first.
      const rebuilt = draft
        .refundsOf(collection)
        .filter((other) => other.origin !== 'app' && (!asked || other.amount === amount));
      const key = rebuilt.length > 0 && refund.amount > 0n ? place().key : '';
      const same = rebuilt.find((other) => hasRef(mainAttempt(other), { kind: 'key', value: key }));
      if (same) return { transfer: same };

      checkFits(collection, amount, left);
      return { transfer: addTransfer(draft, refund, place()), attempt: 0, isNew: true };
    },
  });
  return { transfer: await outcomeOf(gateway, dispatched), replayed: !dispatched.isNew };
}
