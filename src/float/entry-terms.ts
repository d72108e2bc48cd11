/** Checks and describes a float entry as a person wrote it. It does no I/O. */
import type { Account } from '../accounts/account.js';
import { storableText } from '../db/database.js';
import { isCurrency, isoDecimals } from '../domain/money.js';
import { invalidField } from '../domain/problem.js';
import { DAY, SECOND } from '../domain/time.js';
import { figureOf, sumInWords, unitsOf } from './figures.js';
import { chooseWallet, currenciesOf, takesCurrency } from './wallets.js';

export const ENTRY_KINDS = ['opening', 'top_up', 'withdrawal', 'adjustment'] as const;
export type EntryKind = (typeof ENTRY_KINDS)[number];

export type WrittenEntry = {
  kind: EntryKind;
  amount: string;
  currency: string;
  wallet?: string | undefined;
  reference: string;
  at?: Date | undefined;
};

/** `amount` is negative if the entry lowers the wallet's balance. */
export type Terms = { account: string; wallet: string; kind: EntryKind; amount: string; reference: string; at: Date };

const LONGEST_REFERENCE = 200;

const IN_WORDS = {
  opening: 'an opening balance',
  top_up: 'a top-up',
  withdrawal: 'a withdrawal',
  adjustment: 'an adjustment',
};

export function describeEntry({ account, wallet, kind, amount, reference }: Terms, show = sumInWords): string {
  const figure = show(kind === 'withdrawal' ? amount.replace('-', '') : amount, wallet);
  return `${IN_WORDS[kind]} of ${figure} in the ${wallet} wallet of ${account} (${reference})`;
}

function signedAmount({ kind, amount }: WrittenEntry, currency: string): string {
  const [figure, minus, fraction = ''] = /^(-?)\d{1,15}(?:\.(\d{1,12}))?$/.exec(amount.trim()) ?? [];
  if (!figure) throw invalidField('amount', 'must be in major units with no thousands separator, such as 900000.00.');
  // An adjustment may have to undo a fee that is finer than the currency.
  if (kind !== 'adjustment' && fraction.replace(/0+$/, '').length > isoDecimals(currency)) {
    throw invalidField('amount', `has more decimals than ${currency}.`);
  }
  if (kind !== 'opening' && unitsOf(figure) === 0n) throw invalidField('amount', 'must not be zero.');
  if (minus && (kind === 'top_up' || kind === 'withdrawal')) {
    throw invalidField('amount', `must have no sign: ${IN_WORDS[kind]} says which way the money went.`);
  }
  return figureOf(kind === 'withdrawal' ? `-${figure}` : figure, currency);
}

function checkCurrency(account: Account, currency: string): void {
  if (!isCurrency(currency)) throw invalidField('currency', 'must be an ISO 4217 code, such as KES.');
  if (takesCurrency(account, currency)) return;
  throw invalidField('currency', `must be one that ${account.id} takes: ${currenciesOf(account)?.join(', ')}.`);
}

export function readEntry(account: Account, written: WrittenEntry, now: number): Terms {
  const currency = written.currency.trim().toUpperCase();
  checkCurrency(account, currency);
  const reference = storableText(written.reference.trim());
  if (!reference || reference.length > LONGEST_REFERENCE) {
    throw invalidField('reference', `must have 1 to ${LONGEST_REFERENCE} characters, such as the bank's reference.`);
  }
  // Statements give whole seconds. Rounding down makes a statement's row in this same second count as later.
  const { at = new Date(now - (now % SECOND)), kind } = written;
  // A day's allowance is needed, because the operator's date may be ahead of UTC.
  if (+at > now + DAY) throw invalidField('at', 'is in the future. Record money once it has moved.');
  const wallet = chooseWallet(account, currency, written.wallet?.trim());
  return { account: account.id, wallet, kind, amount: signedAmount(written, currency), reference, at };
}
