/** What an approver must know before applying a ruling. */
import { type Ruling, reportedFor } from '../cases/rulings.js';
import { fromMinor, type Money, minorIn } from '../domain/money.js';
import { askedOf } from '../domain/outcomes/amount-mismatch.js';
import { movedOf, type Transfer } from '../domain/transfer/transfer.js';
import { minorInWords, moneyInWords } from './words.js';

function difference({ currency }: Transfer, amount: bigint, other: Money | undefined, whose: string): string[] {
  if (!other) return [];
  const minor = minorIn(currency, other);
  if (minor === amount) return [];
  const what = `the ${moneyInWords(other)} that ${whose}`;
  if (minor === undefined) return [`This is not ${what}.`];
  const [gap, way] = amount > minor ? [amount - minor, 'more'] : [minor - amount, 'less'];
  return [`This is ${minorInWords(gap, currency)} ${way} than ${what}.`];
}

export function warningsAbout(transfer: Transfer, ruling: Ruling): string[] {
  const { currency, reversed, disagreement } = transfer;
  switch (ruling.action) {
    case 'paid':
    case 'corrected': {
      const booked = ruling.action === 'corrected' ? fromMinor(movedOf(transfer), currency) : undefined;
      return [
        ...difference(transfer, ruling.amount, booked, 'is booked'),
        ...difference(transfer, ruling.amount, fromMinor(askedOf(transfer), currency), 'was asked'),
        ...difference(transfer, ruling.amount, reportedFor(transfer), 'the provider reports'),
        ...(ruling.amount < askedOf(transfer) ? (transfer.funded ?? []) : []).map(
          (id) => `It pays for ${id}, and may not cover it.`,
        ),
      ];
    }
    case 'reversed':
      return reversed > 0n ? [`This is on top of the ${minorInWords(reversed, currency)} already reversed.`] : [];
    case 'failed':
      return disagreement ? [disagreement.summary] : [];
    case 'release':
      return ['This sends the money, although that could pay twice.'];
  }
}
