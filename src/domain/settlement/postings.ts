/**
 * How a transfer moves its wallet. Its postings follow from its facts, as its sums do: each change posts the
 * difference, so that a correction is a new posting and nothing is ever rewritten.
 */
import { postingId } from '../ids.js';
import { fromMinor, fromUnits, type Money, signed, toUnits } from '../money.js';
import { mainAttempt, movedOf, type Transfer, walletId } from '../transfer/transfer.js';
import { excessReversal } from './reported-reversals.js';

type PostingKind = 'principal' | 'reversal' | 'fee';

/** One double entry: `amount` goes into the wallet, or out of it if negative, and the other way in `contra`. */
type Entry = { account: string; wallet: string; currency: string; kind: PostingKind; contra: string; amount: bigint };

export type Posting = Omit<Entry, 'amount'> & { id: string; transferId: string; amount: string; occurredAt: number };

/** A fee can be finer than its currency, so entries count in units this small. */
const DECIMALS = 12;

/** All that the transfer has done to its wallet so far. */
function entriesOf(transfer: Transfer | undefined): Entry[] {
  if (!transfer?.facts.moved) return [];
  const { account, currency, fee } = transfer;
  const entry = (kind: PostingKind, contra: string, sign: bigint, value: Money): Entry => ({
    account,
    wallet: walletId(value.currency, mainAttempt(transfer).wallet),
    currency: value.currency,
    kind,
    contra,
    amount: sign * toUnits(value, DECIMALS),
  });
  const inward = transfer.type === 'collection' ? 1n : -1n;
  const app = `app:${transfer.appId}`;
  return [
    entry('principal', app, inward, fromMinor(movedOf(transfer), currency)),
    entry('reversal', app, -inward, fromMinor(transfer.reversed, currency)),
    entry('reversal', 'losses', -inward, fromMinor(excessReversal(transfer), currency)),
    ...(fee && !transfer.facts.feeOnTop ? [entry('fee', 'fees', -1n, fee)] : []),
  ];
}

/** The postings for the change from `before` to `transfer`. Each is counted in `transfer.postings`, which gives its id. */
export function post(before: Transfer | undefined, transfer: Transfer, now: number): Posting[] {
  const changes = new Map<string, Entry>();
  const add = (entry: Entry, sign: bigint) => {
    const key = `${entry.account} ${entry.wallet} ${entry.kind} ${entry.contra}`;
    entry.amount = sign * entry.amount + (changes.get(key)?.amount ?? 0n);
    changes.set(key, entry);
  };
  for (const entry of entriesOf(transfer)) add(entry, 1n);
  for (const entry of entriesOf(before)) add(entry, -1n);
  const occurredAt = (before?.facts.moved ? undefined : transfer.incoming?.paidAt) ?? now;
  return [...changes.values()]
    .filter(({ amount }) => amount !== 0n)
    .map(({ account, wallet, currency, kind, contra, amount: units }) => {
      const id = postingId(transfer.id, transfer.postings++);
      const { amount } = signed(`${units}`, (unsigned) => fromUnits(unsigned, currency, DECIMALS));
      return { id, account, wallet, currency, kind, contra, amount, transferId: transfer.id, occurredAt };
    });
}
