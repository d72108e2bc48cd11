/** Payments that customers start themselves, to a pay bill or a till. */
import {
  HOUR,
  type Json,
  list,
  money,
  type Observation,
  refs,
  required,
  type SweepPage,
  text,
} from '../../src/adapter/index.js';
import { type Daraja, errorMessage, isQueued, lacksProduct, nairobiTime, readTime, unanswered } from './daraja.js';
import { isBetweenOrganisations, isCustomerPayment, isOwnShortcode, mayBeSettlement } from './payers.js';
import { realReceipt } from './results.js';
import { type Settings, walletOf } from './settings.js';

const PULLED = '1000';
/** This code means "no rows" in reply to a query, and "already registered" in reply to a registration. */
const NOTHING_NEW = '1001';
const KEPT_FOR_MS = 48 * HOUR;

/** Reads a confirmation or a row of the Pull API. */
export function incoming(payment: Json | undefined, settings: Settings): Observation[] {
  const receipt = realReceipt(text(payment, 'TransID', 'transactionId'));
  if (!receipt) return [];
  const reference = text(payment, 'BillRefNumber', 'billreference');
  return [
    {
      kind: 'incoming',
      operation: 'incoming',
      about: refs({ receipt }),
      // An STK push shows up here too, with our key as its account reference.
      mayBe: refs({ key: reference?.trim().toUpperCase() }),
      amount: money(required(payment, 'TransAmount', 'amount'), 'KES'),
      providerReference: receipt,
      receipt,
      reference,
      payer: text(payment, 'MSISDN', 'msisdn'),
      wallet: walletOf(settings, 'collection'),
      paidAt: readTime(text(payment, 'TransTime', 'trxDate')),
    },
  ];
}

export async function registerUrls({ settings, kit, post }: Daraja): Promise<string> {
  const urls = {
    ShortCode: settings.shortcode,
    ResponseType: settings.unanswered_validation,
    ConfirmationURL: `${kit.callbackUrl}/confirmation`,
    ValidationURL: `${kit.callbackUrl}/validation`,
  };
  // A live app is given one version of C2B, and only trying shows which.
  let reply = await post('/mpesa/c2b/v2/registerurl', urls);
  if (lacksProduct(reply)) reply = await post('/mpesa/c2b/v1/registerurl', urls);
  if (isQueued(reply)) return `Registered the C2B URLs of ${settings.shortcode}.`;
  if (!/already registered/i.test(errorMessage(reply))) throw unanswered(reply);
  return `${settings.shortcode} keeps the C2B URLs that it had. To replace them, delete them in the Daraja portal first.`;
}

export async function registerPull({ settings, kit, post }: Daraja): Promise<string> {
  const reply = await post('/pulltransactions/v1/register', {
    ShortCode: settings.shortcode,
    RequestType: 'Pull',
    NominatedNumber: settings.pull_number,
    CallBackURL: `${kit.callbackUrl}/pull`,
  });
  const status = text(reply.json, 'ResponseStatus', 'Response Status');
  if (status !== PULLED && status !== NOTHING_NEW) throw unanswered(reply);
  return 'The Pull API is on.';
}

/**
 * Reads one page. Past the end, M-Pesa returns an empty page or repeats the last one. So the cursor holds the last
 * receipt that was seen, as well as the offset.
 */
export async function pull(daraja: Daraja, from: Date, to: Date, cursor = '0'): Promise<SweepPage> {
  const [offset, lastSeen] = cursor.split(' ');
  const rows = await pullPage(daraja, from, to, Number(offset));
  const last = text(rows.at(-1), 'transactionId');
  return {
    observations: rows
      .filter((row) => isPayment(row, daraja.settings))
      .flatMap((row) => incoming(row, daraja.settings)),
    next: last === undefined || last === lastSeen ? undefined : `${Number(offset) + rows.length} ${last}`,
  };
}

/**
 * A row is credited with no further check, so the merchant's own money must be left out here. A transfer from an
 * organisation counts only if it names an account number, which a till's settlement never does.
 */
function isPayment(row: Json, settings: Settings): boolean {
  const type = text(row, 'transactiontype') ?? 'c2b';
  const payer = { number: text(row, 'msisdn'), name: text(row, 'sender') };
  if (isOwnShortcode(payer.number, settings)) return false;
  if (!isBetweenOrganisations(type)) return isCustomerPayment(type);
  return !!text(row, 'billreference')?.trim() && !mayBeSettlement(payer, text(row, 'organizationname'));
}

async function pullPage({ settings, query }: Daraja, from: Date, to: Date, offset: number): Promise<Json[]> {
  const reply = await query('/pulltransactions/v1/query', {
    ShortCode: settings.shortcode,
    StartDate: nairobiTime(new Date(Math.max(from.getTime(), to.getTime() - KEPT_FOR_MS))),
    EndDate: nairobiTime(to),
    OffSetValue: String(offset),
  });
  const code = text(reply.json, 'ResponseCode');
  if (code === PULLED) return list(reply.json, 'Response').flatMap((rows) => list(rows));
  // An empty period can also be answered with HTTP 500.
  const message = text(reply.json, 'errorMessage', 'ResponseMessage') ?? '';
  if (code === NOTHING_NEW || /not have any available transactions/i.test(message)) return [];
  throw unanswered(reply);
}
