/** The calls to the gateway and the mail service. Any of them can run twice, so each has a fixed idempotency key. */
import { Momogate, ProblemError, type StartRequest, type TransferEvent } from 'momogate/client';
import { noteRefusal, progressOf } from './books.js';
import type { Remittance } from './order.js';
import { settings } from './settings.js';

const momogate = new Momogate({ url: settings.MOMOGATE_URL, apiKey: settings.MOMOGATE_API_KEY, retries: 1 });

const labelsFor = (id: string) => ({ reference: id, metadata: { remittance: id } });
const optionsFor = (id: string, call: string) => ({ idempotencyKey: `${id}:${call}`, respondAsync: true });

function payoutOf({ id, quote, request: { name, bank, phone } }: Remittance): StartRequest {
  return { type: 'payout', ...quote, name, bank, phone, ...labelsFor(id) };
}

/** Returns the error if the gateway refused the request for good. Any other error is thrown, so the call is repeated. */
function refusal(error: unknown): ProblemError {
  if (error instanceof ProblemError && (error.status === 409 || error.status === 422)) return error;
  throw error;
}

/** These two refusals say that a transfer exists, and may be paid. */
const isConflict = ({ code }: ProblemError) => code === 'idempotency_conflict' || code === 'duplicate_reference';

/** Why the card should not be charged, if the dry run finds a reason. */
export async function objectionTo(remittance: Remittance): Promise<string | undefined> {
  const run = await momogate.checkTransfer(payoutOf(remittance)).catch(refusal);
  if (run instanceof ProblemError) return run.message;
  if (run.name_match === 'no_match') return 'That account is held in another name.';
  if (run.name_match !== 'unavailable') return undefined;
  return run.waiting_reason ? 'The name cannot be checked now. Try again later.' : 'The bank knows no such account.';
}

const payOut = (remittance: Remittance, funded_by: string) =>
  momogate
    .startTransfer({ ...payoutOf(remittance), funded_by, refund_on_failure: true }, optionsFor(remittance.id, 'payout'))
    .catch(refusal);

/** Starts the collection and the payout. The gateway sends the payout once the card is paid, and refunds a failure. */
export async function remit(remittance: Remittance): Promise<void> {
  const { id, gbp, email, card_token } = remittance.request;
  const card = { amount: gbp, currency: 'GBP', email, payment_token: card_token, ...labelsFor(id) };
  const charge = await momogate.startTransfer({ type: 'collection', ...card }, optionsFor(id, 'charge')).catch(refusal);
  if (charge instanceof ProblemError)
    await noteRefusal(id, isConflict(charge) ? 'trouble' : 'declined', charge.message);
  else await payOut(remittance, charge.id);
}

/** A paid card must end in a payout or a refund. The first payout request may have been lost in a crash, or refused. */
async function payOutOrRefund(remittance: Remittance, collectionId: string): Promise<void> {
  const { id } = remittance;
  let result = await payOut(remittance, collectionId);
  if (result instanceof ProblemError && !isConflict(result)) {
    console.log(`${id}: the payout was refused, so the card is refunded. ${result.message}`);
    result = await momogate.startRefund(collectionId, labelsFor(id), optionsFor(id, 'refund')).catch(refusal);
  }
  if (result instanceof ProblemError) await noteRefusal(id, 'trouble', result.message);
}

async function sendReceipt(to: string, text: string, key: string): Promise<void> {
  if (!settings.RECEIPTS_URL) return console.log(`Receipt for ${to}: ${text}`);
  const { ok, status } = await fetch(settings.RECEIPTS_URL, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'idempotency-key': key },
    body: JSON.stringify({ to, text }),
    signal: AbortSignal.timeout(3000),
  });
  if (!ok) throw new Error(`The mail service answered ${status}`);
}

/** Does the work that follows from an event. If this throws, the gateway sends the event again. */
export async function actOn({ id, type, data: transfer }: TransferEvent): Promise<void> {
  // Operators can accept a payment of less than was asked for. That needs a person, so it is left alone here.
  if (type !== 'transfer.succeeded' || transfer.amount_settled !== transfer.amount) return;
  const orderId = transfer.metadata.remittance;
  const remittance = typeof orderId === 'string' && (await progressOf(orderId));
  if (!remittance) return;
  if (transfer.type === 'collection') return payOutOrRefund(remittance, transfer.id);
  const { email, name } = remittance.request;
  const fate = transfer.type === 'payout' ? `was paid to ${name}` : 'is back on your card';
  await sendReceipt(email, `${transfer.currency} ${transfer.amount} ${fate}.`, id);
}
