/** The simulated Daraja's pay bill: registration, the Pull API, and a stand-in for the customer's phone. */
import { randomUUID } from 'node:crypto';
import type { Router } from '@koa/router';
import axios from 'axios';
import {
  answer,
  type ExchangeState,
  fromMajor,
  type Payment,
  type Wire,
  type World,
} from '../../src/simulator/index.js';
import { endpoints, isOurs, isPhone, isUrl, like, obeys, oneOf, refuse, shillingsFrom } from './simulator-checks.js';
import { c2bNotice, isShortcode, pullRow, stamp, wasPaid } from './simulator-messages.js';

/** What the merchant has told Safaricom. It lasts as long as the process. */
export type Registration = {
  version: 'v1' | 'v2';
  urls?: { confirmation: string; validation: string; unanswered: string };
  pull?: boolean;
};

const PAGE_ROWS = 100;
const VALIDATION_MS = 8000;
const isPayer = (number: string) => isPhone(number) || isShortcode(number);
const isTime = like(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$/);

export function serveC2b(router: Router<ExchangeState>, world: World, registration: Registration): void {
  const endpoint = endpoints(router, world);

  const urls = { ResponseType: oneOf('Completed', 'Cancelled'), ConfirmationURL: isUrl, ValidationURL: isUrl };
  endpoint(`/mpesa/c2b/${registration.version}/registerurl`, { ShortCode: isOurs, ...urls }, (ctx, body) => {
    if (registration.urls) return refuse(ctx, '500.003.1001', 'URLs are already registered');
    const { ConfirmationURL: confirmation, ValidationURL: validation, ResponseType: unanswered } = body;
    registration.urls = { confirmation, validation, unanswered };
    ctx.body = { OriginatorCoversationID: randomUUID(), ResponseCode: '0', ResponseDescription: 'Success' };
  });

  endpoint(`/mpesa/c2b/${registration.version === 'v1' ? 'v2' : 'v1'}/registerurl`, {}, (ctx) =>
    refuse(ctx, '401.003.01', 'Error Occurred - Invalid Access Token - no apiproduct match found'),
  );

  const pull = { RequestType: oneOf('Pull'), NominatedNumber: like(/^\d{10,12}$/), CallBackURL: isUrl };
  endpoint('/pulltransactions/v1/register', { ShortCode: isOurs, ...pull }, (ctx, { ShortCode }) => {
    ctx.body = { ResponseRefID: randomUUID(), ResponseStatus: registration.pull ? '1001' : '1000', ShortCode };
    registration.pull = true;
  });

  const period = { StartDate: isTime, EndDate: isTime, OffSetValue: like(/^\d+$/) };
  endpoint('/pulltransactions/v1/query', { ShortCode: isOurs, ...period }, (ctx, body) => {
    if (!registration.pull) return refuse(ctx, '400.001', 'Invalid ShortCode');
    const offset = Number(body.OffSetValue);
    const rows = receivedIn(world, body).slice(offset, offset + PAGE_ROWS);
    const ResponseCode = rows.length > 0 ? '1000' : '1001';
    ctx.body = { ResponseRefID: randomUUID(), ResponseCode, Response: [rows.map(pullRow)] };
  });

  // Not part of Daraja: a customer pays the bill from the phone's own menu, or a business from its short code.
  router.post('/simulator/paybill', async (ctx) => {
    if (!obeys(ctx, { amount: shillingsFrom(1n), phone: isPayer, account: like(/^.{0,20}$/) })) return;
    const { amount, phone, account = '' } = ctx.state.json;
    const payment = world.accept(undefined, {
      kind: 'collection',
      id: randomUUID(),
      key: '',
      amount: fromMajor(amount) ?? 0n,
      currency: 'KES',
      phone: String(phone),
      waitsFor: 'code',
      data: { account: String(account) },
    });
    if (await passesValidation(payment, registration)) world.resolve(payment);
    else world.move(payment, 'cancelled');
    answer(ctx, 201, { receipt: payment.receipt, state: payment.state });
  });
}

function receivedIn({ payments }: World, { StartDate, EndDate }: Wire): Payment[] {
  const [start, end] = [StartDate.replace(/\D/g, ''), EndDate.replace(/\D/g, '')];
  const keptSince = stamp(new Date(Date.now() - 48 * 3_600_000));
  const first = payments.findLastIndex(({ createdAt }) => stamp(createdAt) < (start > keptSince ? start : keptSince));
  return payments
    .slice(first + 1)
    .filter((payment) => payment.kind === 'collection' && wasPaid(payment) && stamp(payment.createdAt) <= end);
}

async function passesValidation(payment: Payment, { urls, version }: Registration): Promise<boolean> {
  if (!urls) return true;
  try {
    const { data } = await axios.post<Wire>(urls.validation, c2bNotice(payment, version), {
      headers: { 'content-type': 'application/json' },
      proxy: false,
      maxRedirects: 0,
      timeout: VALIDATION_MS,
    });
    return String(data.ResultCode) === '0';
  } catch {
    return urls.unanswered === 'Completed';
  }
}
