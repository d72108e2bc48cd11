/** Capture, cancel and a payer's code: what can be done to a transfer after it has started. */
import { setTimeout as sleep } from 'node:timers/promises';
import { invalidField, Problem } from '../domain/problem.js';
import { isDeniedAfterRestore } from '../domain/sending/after-restore.js';
import { addAttempt } from '../domain/sending/steps.js';
import { isInFlight } from '../domain/transfer/attempt.js';
import type { Draft } from '../domain/transfer/draft.js';
import { isOpen } from '../domain/transfer/status.js';
import { attemptAt, inWords, liveAction, mainAttempt, type Transfer } from '../domain/transfer/transfer.js';
import { closeUnsent } from '../domain/work/deadlines.js';
import type { Gateway } from '../runtime/gateway.js';
import { plan } from './attempts.js';
import { dispatch, type Order, outcomeOf, withCollection } from './dispatch.js';
import { requestedMinor } from './requests.js';

const MOST_ATTEMPTS = 50;
const RECHECK_MS = 25;

const wrongState = (transfer: Transfer, why: string) =>
  new Problem('invalid_state', `The ${transfer.type} is ${transfer.status}: ${why}`, { transfer_id: transfer.id });

async function act(gateway: Gateway, stored: Transfer, prepare: Order['prepare'], input?: string): Promise<Transfer> {
  const order: Order = {
    outlets: [{ account: gateway.account(stored.account) }],
    purpose: 'follow_up',
    needs: { ids: [stored.id], namesakesOf: stored },
    prepare,
    input,
  };
  return outcomeOf(gateway, await dispatch(gateway, order));
}

function addAction(
  gateway: Gateway,
  draft: Draft,
  transfer: Transfer,
  name: 'capture' | 'cancel',
  amount = transfer.amount,
): number {
  if (transfer.attempts.length >= MOST_ATTEMPTS)
    throw wrongState(transfer, `the provider has refused too many tries to ${name} it.`);
  const placement = plan(
    gateway.setup,
    gateway.account(transfer.account),
    name,
    withCollection(draft, transfer),
    amount,
  );
  const index = addAttempt(draft, transfer, name, placement);
  if (name === 'capture') attemptAt(transfer, index).amount = `${amount}`;
  return index;
}

function checkNotRefused(transfer: Transfer, name: 'capture' | 'cancel'): void {
  const { state, decline } = transfer.attempts.findLast(({ operation }) => operation === name) ?? {};
  if (state === 'refused')
    throw new Problem('provider_refused', `The provider refused to ${name} it: ${decline?.message}`, {
      transfer_id: transfer.id,
    });
}

/** Repeating a capture for the same amount is safe, and captures once. */
export async function capture(gateway: Gateway, stored: Transfer, requested: string | undefined): Promise<Transfer> {
  const amount = requested ? requestedMinor(requested, stored.currency) : stored.amount;
  if (amount > stored.amount)
    throw invalidField('amount', `is more than the ${inWords(stored, stored.amount)} that was authorised.`);
  const result = await act(gateway, stored, (draft) => {
    const transfer = draft.edit(stored.id);
    const earlier = liveAction(transfer, 'capture');
    const isRepeat = earlier?.amount === `${amount}`;
    if (isRepeat && (isOpen(transfer.status) || transfer.facts.moved)) return { transfer };
    if (transfer.status !== 'authorised' || transfer.details.capture !== 'manual') {
      throw wrongState(transfer, 'only an authorised collection with "capture": "manual" can be captured.');
    }
    if (earlier || liveAction(transfer, 'cancel'))
      throw wrongState(transfer, 'another capture or a cancel is under way.');
    draft.note(transfer, 'request', `The app asked to capture ${inWords(transfer, amount)}.`);
    return { transfer, attempt: addAction(gateway, draft, transfer, 'capture', amount) };
  });
  checkNotRefused(result, 'capture');
  return result;
}

function addCancel(gateway: Gateway, draft: Draft, transfer: Transfer): number {
  try {
    return addAction(gateway, draft, transfer, 'cancel');
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    throw wrongState(transfer, 'the provider may have it, and offers no way to call it back. Wait for its outcome.');
  }
}

export function cancelIfUnsent(draft: Draft, stored: Transfer, by: string): Transfer {
  const current = draft.peek(stored.id) ?? stored;
  if (current.status !== 'initiated' && !isDeniedAfterRestore(current)) return current;
  const transfer = draft.edit(stored.id);
  const certainty = transfer.status === 'initiated' ? 'not_sent' : 'unconfirmed';
  closeUnsent(draft, transfer, 'cancelled', `${by} cancelled it before it was sent`, certainty);
  return transfer;
}

/**
 * Whether its first send is still in flight. If that never connects, as when the provider is down, it is unsent again.
 */
function mayComeBackUnsent(transfer: Transfer, now: number): boolean {
  const attempt = mainAttempt(transfer);
  return attempt.state === 'in_doubt' && attempt.sends.exposed.length === 1 && isInFlight(attempt, now);
}

/**
 * Cancels a transfer that has not been sent. A cancel and a send both need it to be `initiated`, so only one can win.
 */
async function cancelLocally(gateway: Gateway, stored: Transfer, by: string): Promise<Transfer> {
  const giveUpAt = gateway.clock() + gateway.setup.policy.providerTimeoutMs;
  for (;;) {
    const transfer = await gateway.writer.submit({
      ids: [stored.id],
      decide: (draft) => cancelIfUnsent(draft, stored, by),
    });
    if (gateway.clock() > giveUpAt || !mayComeBackUnsent(transfer, gateway.clock())) return transfer;
    await sleep(RECHECK_MS);
  }
}

export async function cancel(gateway: Gateway, stored: Transfer, by = 'The app'): Promise<Transfer> {
  const unsent = await cancelLocally(gateway, stored, by);
  if (unsent.status === 'cancelled') return unsent;

  const result = await act(gateway, unsent, (draft) => {
    cancelIfUnsent(draft, stored, by);
    const transfer = draft.edit(stored.id);
    if (!isOpen(transfer.status) || liveAction(transfer, 'cancel')) return { transfer };
    if (liveAction(transfer, 'capture')) throw wrongState(transfer, 'its capture is under way.');
    draft.note(transfer, 'request', `${by} asked to cancel it.`);
    return { transfer, attempt: addCancel(gateway, draft, transfer) };
  });
  if (result.status === 'cancelled') return result;
  if (!isOpen(result.status)) throw wrongState(result, 'it is too late to cancel it.');
  checkNotRefused(result, 'cancel');
  return result;
}

export function giveInput(gateway: Gateway, stored: Transfer, code: string): Promise<Transfer> {
  const prepare = (draft: Draft) => {
    const transfer = draft.edit(stored.id);
    const attempt = mainAttempt(transfer);
    const { step } = attempt;
    if (!step?.needsInput || !isOpen(transfer.status)) throw wrongState(transfer, 'it is not waiting for a code.');
    if (isInFlight(attempt, draft.now) || step.unanswered.length > 0)
      throw wrongState(transfer, 'a code is already with the provider.');
    return { transfer, attempt: transfer.main };
  };
  return act(gateway, stored, prepare, code);
}
