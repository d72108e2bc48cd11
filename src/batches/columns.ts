/** Finds the header of a file of payouts, and the field that each column holds. */
import { isCurrency } from '../domain/money.js';
import { invalidField } from '../domain/problem.js';
import { quoted } from '../statements/errors.js';
import { plainName } from '../statements/header.js';
import { type Cell, textOf } from '../statements/tables/cell.js';
import { type Table, TOP_ROWS } from '../statements/tables/table.js';
import { bank, merchant, party, startRequest } from '../transfers/requests.js';

export type Header = {
  table: Table;
  line: number;
  names: string[];
  /** The field of each column, where it has one. */
  fields: (string | undefined)[];
  /** As in "Amount (KES)". */
  currency: string | undefined;
};

const MOST_COLUMNS = 250;
const PARTS = { bank, merchant, sender: party, recipient: party };
const OPEN_ENDED = /^(metadata|provider_fields)\.(.+)$/i;

const API_FIELDS = [
  ...Object.keys(startRequest.shape).filter((field) => !(field in PARTS) && !OPEN_ENDED.test(`${field}.x`)),
  ...Object.entries(PARTS).flatMap(([part, { shape }]) => Object.keys(shape).map((field) => `${part}.${field}`)),
];

/** `first_name` and `last_name` are joined into `name`. */
const USUAL_NAMES = {
  phone: `phone number, phone no, mobile, mobile number, mobile no, mobile phone, mobile money number, momo number,
    msisdn, telephone, telephone number, tel, cell, cellphone, wallet, wallet number, recipient phone, beneficiary phone,
    recipient phone number, payee phone, numéro de téléphone, portable`,
  amount: 'net pay, net salary, net amount, amount to pay, payout amount, payment amount, montant, net à payer',
  currency: 'ccy, curr, currency code, devise',
  reference: 'ref, ref no, reference no, reference number, payment reference, payment ref, payment id, external id',
  name: `full name, names, employee, employee name, staff name, payee, payee name, beneficiary, beneficiary name,
    recipient, recipient name, account name, account holder, nom, nom complet, bénéficiaire`,
  first_name: 'first name, given name, given names, prénom',
  last_name: 'last name, surname, family name',
  description: 'narration, narrative, note, notes, memo, remark, remarks, comment, comments, reason, motif, libellé',
  network: 'mobile network, carrier, operator, telco, mno, réseau, opérateur',
  country: 'country code, pays',
  email: 'email address',
  'bank.code': 'sort code, code banque',
  'bank.account_number': 'account number, account no, acct no, bank account, nuban, numéro de compte',
};

const BY_API_NAME = new Map(API_FIELDS.map((field) => [plainName(field), field]));
const BY_USUAL_NAME = new Map(
  Object.entries(USUAL_NAMES).flatMap(([field, names]) => names.split(',').map((name) => [plainName(name), field])),
);

export const PAYEE_FIELDS = ['phone', 'bank.account_number', 'merchant.number'];

/** Fields that may have two columns. The first is taken, since the choice cannot change who is paid or how much. */
const HARMLESS = ['description', 'email'];

const currencyIn = (name: string) =>
  name.match(/\b[a-z]{3}\b(?=\W*$)/gi)?.find((code) => isCurrency(code.toUpperCase()));

function fieldOf(name: string): string | undefined {
  const [, part, key] = OPEN_ENDED.exec(name) ?? [];
  if (part) return `${part.toLowerCase()}.${key}`;
  if (API_FIELDS.includes(name.toLowerCase())) return name.toLowerCase();
  const known = (text: string) => BY_USUAL_NAME.get(plainName(text)) ?? BY_API_NAME.get(plainName(text));
  const withoutUnit = name.replace(/\([^()]*\)\W*$/, '');
  return known(name) ?? known(withoutUnit) ?? (currencyIn(name) && known(name.replace(/( in)?\W+\w{3}\W*$/i, '')));
}

function headerAt(table: Table, cells: Cell[], line: number): Header {
  const names = cells.slice(0, MOST_COLUMNS).map((cell) => textOf(cell).slice(0, 100));
  const fields = names.map(fieldOf);
  return { table, line, names, fields, currency: currencyIn(names[fields.indexOf('amount')] ?? '')?.toUpperCase() };
}

const knownIn = ({ fields }: Header) => fields.filter(Boolean).length;
const hasPayee = ({ fields }: Header) => PAYEE_FIELDS.some((field) => fields.includes(field));
const isComplete = (header: Header) => header.fields.includes('amount') && hasPayee(header);

export const badFile = (message: string) => invalidField('file', message);

function withoutDoubles(header: Header): Header {
  const fields = header.fields.map((field, place) => {
    const first = header.fields.indexOf(field);
    if (field === undefined || first === place) return field;
    if (HARMLESS.includes(field)) return undefined;
    const both = [first, place].map((one) => quoted(header.names[one] ?? '')).join(' and ');
    throw badFile(`The columns ${both} could each be the ${field}. Rename or remove one of them.`);
  });
  return { ...header, fields };
}

function noHeader(closest: Header | undefined) {
  const columns = '"amount", and "phone" or "bank.code" and "bank.account_number"';
  if (!closest || knownIn(closest) === 0)
    return badFile(`None of the first ${TOP_ROWS} rows is a header. Add one that names the columns: ${columns}.`);
  const missing = hasPayee(closest) ? '"amount"' : '"phone" or "bank.account_number"';
  return badFile(`The header in row ${closest.line} has no column ${missing}. Give the column that name.`);
}

export function findHeader(tables: Table[]): Header {
  const candidates = tables
    .flatMap((table) => table.top.map((cells, index) => headerAt(table, cells, index + 1)))
    .toSorted((a, b) => knownIn(b) - knownIn(a));
  const complete = candidates.filter(isComplete);
  const [best] = complete;
  if (!best) throw noHeader(candidates[0]);
  const sheets = [...new Set(complete.flatMap(({ table }) => table.sheet ?? []))];
  if (sheets.length > 1)
    throw badFile(`The sheets ${sheets.map(quoted).join(', ')} each hold payouts. Save each as a file of its own.`);
  // Reading from a later header would drop the payouts above it.
  return withoutDoubles(
    complete.filter(({ table }) => table === best.table).reduce((a, b) => (b.line < a.line ? b : a)),
  );
}

/** Whether a later row is a header too. Throws if the rows below it would be misread under the first. */
export function isHeaderAgain(first: Header, cells: Cell[], line: number): boolean {
  const later = headerAt(first.table, cells, line);
  if (!isComplete(later)) return false;
  const terms = (header: Header) => {
    const { names, fields } = withoutDoubles(header);
    const places = fields.flatMap((field, place) => (field ? [field, place] : []));
    return JSON.stringify([places, names[fields.indexOf('amount')]?.toLowerCase()]);
  };
  if (terms(later) === terms(first)) return true;
  throw badFile(
    `Row ${line} is a header with other columns than row ${first.line}. Save each table as a file of its own.`,
  );
}

/** A, B, … Z, AA. */
export const columnLetters = (place: number): string =>
  (place >= 26 ? columnLetters(Math.floor(place / 26) - 1) : '') + String.fromCharCode(65 + (place % 26));
