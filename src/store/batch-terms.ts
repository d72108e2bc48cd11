import { SEARCH_TERMS } from '../domain/transfer/personal-data.js';

type Payout = Partial<
  Record<'phone' | 'email', unknown> & Record<'bank' | 'sender' | 'recipient', Record<string, unknown>>
>;

const termFor = (value: unknown, term: (text: string) => string) => (typeof value === 'string' ? term(value) : []);

/** The terms by which erasure finds a person in a row of a batch, which may never have become a transfer. */
export function termsOfBatchRow(text: string): string[] {
  const { phone, email, bank, sender, recipient } = (JSON.parse(text) as { payout: Payout }).payout;
  return [
    ...[phone, sender?.phone, recipient?.phone].map((number) => termFor(number, SEARCH_TERMS.typedNumber)),
    termFor(bank?.account_number, SEARCH_TERMS.bankAccount),
    termFor(email, SEARCH_TERMS.email),
  ].flat();
}
