/** Converts a row that an adapter fetched into the entry that the same row in a file would give. */
import type { StatementRow } from '../../adapter/lists.js';
import type { Money } from '../../domain/money.js';
import { SECOND } from '../../domain/time.js';
import { LONGEST_ID } from '../cells.js';
import { ASIDES, type Entry, INWARD } from '../entries.js';

const unsigned = ({ amount }: Money) => amount.replace('-', '');

export function entryOf(row: StatementRow): Entry {
  const { id, at, type, state = 'paid', amount } = row;
  if (!Number.isFinite(at) || id.length > LONGEST_ID) throw new Error('A row has no readable time or id');
  const references = (row.references ?? []).flatMap((name) => (name && name.length <= LONGEST_ID ? name : []));
  const settled = row.settled ?? amount;
  const inWallet = (figure: Money | undefined) => (figure?.currency === settled.currency ? figure.amount : undefined);
  const figures = { wallet_currency: settled.currency, fee: inWallet(row.fee), balance: inWallet(row.balance) };
  const place = { n: 0, at, span: SECOND };
  const aside = ASIDES[type];
  if (aside) {
    if (state !== 'paid') return { ...place, aside: 'unpaid' };
    return {
      ...place,
      aside,
      money: { ...figures, kind: type, id, refs: references, amount: settled.amount, label: '' },
    };
  }
  return {
    ...place,
    ...figures,
    kind: type === 'refund' || type === 'reversal' ? type : 'payment',
    inward: INWARD[type] ?? !amount.amount.startsWith('-'),
    state,
    id,
    references,
    amount: unsigned(amount),
    currency: amount.currency,
    settled: settled.currency === amount.currency ? undefined : unsigned(settled),
    refunded: undefined,
    phone: undefined,
  };
}
