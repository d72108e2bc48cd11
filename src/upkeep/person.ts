/** Finds a person's transfers, and the patterns that find the person in free text. */
import type { Sql } from '../db/database.js';
import { hashedNumber, type Phone, readPhone } from '../domain/phone.js';
import { invalidField } from '../domain/problem.js';
import type { BankAccount } from '../domain/request.js';
import { SEARCH_TERMS, typedNumbersOf } from '../domain/transfer/personal-data.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import { termsIn } from '../store/mentions.js';
import { idsWithHash } from '../store/personal-data.js';
import { transfersWhere } from '../store/read.js';
import { searchHashes } from '../store/sealed.js';
import { asWord, emailTrace, phoneTrace } from './traces.js';

export type Person =
  { phone: string; country?: string | undefined } | { email: string } | { bank: BankAccount } | { transferId: string };

/** `ids` are the person's transfers. `terms` find other payloads that may name them, and `traces` match them in text. */
type Search = { ids: string[]; terms: string[]; traces: string[] };

const withAnyOf = (sql: Sql, terms: string[]): Promise<Transfer[]> =>
  transfersWhere(sql, `id = any(array(${idsWithHash('$1')}))`, [searchHashes(sql.keyring, terms)]);

/** Typed numbers are indexed only by their last digits, so each transfer that the index finds is checked in full. */
async function byPhone(sql: Sql, phone: Phone): Promise<string[]> {
  const hashed = hashedNumber(phone.digits);
  const terms = [SEARCH_TERMS.phone(phone.e164), SEARCH_TERMS.payer(hashed), SEARCH_TERMS.typedNumber(phone.digits)];
  // The same digits are someone else's in another country.
  const hasTypedIt = (transfer: Transfer) =>
    typedNumbersOf(transfer).some(({ number, country = phone.country }) =>
      [country, undefined].some((spelling) => readPhone(number, spelling)?.e164 === phone.e164),
    );
  const isTheirs = (transfer: Transfer) =>
    transfer.phone === phone.e164 || transfer.incoming?.payer?.toLowerCase() === hashed || hasTypedIt(transfer);
  return (await withAnyOf(sql, terms)).filter(isTheirs).map(({ id }) => id);
}

export async function findPerson(sql: Sql, person: Person): Promise<Search> {
  if ('transferId' in person) return { ids: [person.transferId], terms: [], traces: [] };
  if ('bank' in person) {
    const { code, account_number } = person.bank;
    // The same number is someone else's at another bank.
    const rows = await withAnyOf(sql, [SEARCH_TERMS.bankAccount(account_number)]);
    const ids = rows.filter(({ details }) => details.bank?.code === code).map(({ id }) => id);
    return {
      ids,
      terms: [SEARCH_TERMS.bankAccount(account_number), ...termsIn(account_number)],
      traces: [asWord(account_number)],
    };
  }
  if ('email' in person) {
    const email = person.email.trim();
    if (!/^[^\s@]+@[^\s@]+$/.test(email)) throw invalidField('email', 'must be an e-mail address.');
    const rows = await withAnyOf(sql, [SEARCH_TERMS.email(email)]);
    return { ids: rows.map(({ id }) => id), terms: [SEARCH_TERMS.email(email)], traces: [emailTrace(email)] };
  }
  const phone = readPhone(person.phone, person.country?.toUpperCase());
  if (!phone) throw invalidField('phone', 'must be a whole number with its country code, such as +254700000001.');
  const hashed = hashedNumber(phone.digits);
  return {
    ids: await byPhone(sql, phone),
    terms: [SEARCH_TERMS.phone(phone.e164), ...termsIn(`${phone.digits}, ${hashed}`)],
    traces: [phoneTrace(phone), hashed],
  };
}
