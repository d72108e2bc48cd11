/** Collections: the hosted page, the mobile money charge, and a payment's later refunds and disputes. */
import {
  type Attempt,
  awaitingPayer,
  DAY,
  emailOf,
  type Finding,
  failure,
  field,
  given,
  HOUR,
  type Json,
  type Observation,
  type Operation,
  only,
  path,
  type Refusal,
  type Reply,
  required,
  type TransferRequest,
  text,
  toUnits,
  unfitAmount,
  uuidFrom,
} from '../../src/adapter/index.js';
import { type Client, dataOf, isAccepted } from './client.js';
import { isNotFound, refusalIn, repeatIn } from './errors.js';
import {
  aboutTransaction,
  chargeReply,
  declineOf,
  disputeNews,
  listedRefundNews,
  SCALE,
  stageOf,
  stands,
  transactionNews,
} from './statuses.js';
import { findWallet, hasWallets, REACH } from './wallets.js';

const MINIMUMS: Record<string, string> = { NGN: '50', GHS: '0.10', KES: '3', ZAR: '1', USD: '2', XOF: '1' };

export const decimalsOf = (currency: string): number => (currency === 'XOF' ? 0 : SCALE);

const usesPage = ({ phone, amount }: TransferRequest) => !phone || !hasWallets(amount.currency);

export const collection = (client: Client): Operation => ({
  optional: ['phone', 'network', 'email', 'return_url'],
  networks: REACH.charge,
  currencies: Object.keys(MINIMUMS),
  watchAfterSuccessMs: 120 * DAY,
  swept: true,
  // A hosted page stays payable after our deadline.
  watchAfterFailureMs: 7 * DAY,
  plan(request, { seed }) {
    const { currency } = request.amount;
    const key = uuidFrom(seed);
    const unfit = unfitAmount(request.amount, { decimals: decimalsOf(currency), min: MINIMUMS[currency] });
    if (unfit) return unfit;
    if (usesPage(request)) return { key, first: 'page' };
    const wallet = findWallet('charge', request, currency);
    return 'unfit' in wallet ? wallet : { key, first: 'charge' };
  },
  steps: {
    page: { resend: 'new_attempt', run: (attempt) => openPage(client, attempt) },
    charge: { resend: { sameKeyForMs: HOUR, queryFirst: true }, run: (attempt) => charge(client, attempt) },
    code: { resend: 'never', run: (attempt, code) => submitCode(client, attempt, given(code, 'code')) },
  },
  query: (attempt) => verify(client, attempt),
});

const payment = (attempt: Attempt) => ({
  reference: attempt.key,
  amount: toUnits(attempt.request.amount, SCALE),
  currency: attempt.request.amount.currency,
  email: emailOf(attempt),
});

async function openPage(client: Client, attempt: Attempt): Promise<Reply | Refusal> {
  const reply = await client.post('/transaction/initialize', {
    ...payment(attempt),
    callback_url: attempt.request.return_url,
  });
  if (!isAccepted(reply)) return repeatIn(reply) ?? refusalIn(reply, 'collection');
  const url = required(reply.json, 'data.authorization_url');
  return {
    observations: [{ about: [], kind: 'pending', nextAction: { type: 'redirect', url } }],
    save: { shown: 'yes' },
  };
}

async function charge(client: Client, attempt: Attempt): Promise<Reply | Refusal> {
  const wallet = findWallet('charge', attempt.request);
  if ('unfit' in wallet) return { refused: failure('invalid_request', { message: wallet.unfit }) };
  const reply = await client.post('/charge', {
    ...payment(attempt),
    mobile_money: { phone: wallet.number, provider: wallet.code },
  });
  // A charge that was tried and declined can come inside an error.
  const wasTried = reply.status === 400 && text(reply.json, 'data.status') !== undefined;
  return (
    repeatIn(reply) ??
    (isAccepted(reply) || wasTried ? chargeReply(field(reply.json, 'data')) : refusalIn(reply, 'collection'))
  );
}

async function submitCode(client: Client, { key }: Attempt, otp: string): Promise<Reply> {
  const reply = await client.post('/charge/submit_otp', { otp, reference: key });
  if (reply.status !== 400) return chargeReply(dataOf(reply));
  // Only the code was refused. A query will say whether the charge itself has ended.
  return {
    observations: [{ about: [], kind: 'ask' }],
    next: { step: 'code', needsInput: 'That code was not accepted. Enter it again.' },
  };
}

async function verify(client: Client, attempt: Attempt): Promise<Reply> {
  const reply = await client.get(path`/transaction/verify/${attempt.key}`);
  if (isNotFound(reply)) return only({ kind: 'not_found' });
  const data = dataOf(reply);
  const stage = stageOf(data);
  if (stage === 'paid') return { observations: [transactionNews(data), ...(await aftermath(client, data))] };
  const onPage = usesPage(attempt.request);
  if (stage !== 'unpaid' && !(stage === 'failed' && onPage)) return { observations: [transactionNews(data)] };

  const finding = unpaid(attempt, data, client.now());
  const observations = [{ ...aboutTransaction(data), ...finding }];
  if (onPage || finding.kind !== 'pending') return { observations };
  // Only the charge itself shows that a code is wanted, and the reply that said so may have been lost.
  const check = await client.get(path`/charge/${attempt.key}`).catch(() => undefined);
  const prompt = check && isAccepted(check) ? dataOf(check) : undefined;
  return stageOf(prompt) === 'unpaid' ? chargeReply(prompt) : { observations };
}

function unpaid(attempt: Attempt, data: Json | undefined, now: Date): Finding {
  const finding = awaitingPayer(attempt, now, stageOf(data) === 'failed' ? declineOf(data) : undefined);
  // "Pending" would stop the gateway from replacing a page whose address was lost.
  const neverShown = usesPage(attempt.request) && !attempt.saved.shown;
  return neverShown && finding.kind === 'pending' ? { kind: 'unknown' } : finding;
}

/** A paid transaction's refunds and disputes. */
async function aftermath(client: Client, data: Json | undefined): Promise<Observation[]> {
  const { about, mode, providerReference: id, providerStatus } = aboutTransaction(data);
  const [refunds, disputes] = id
    ? await Promise.all([client.rowsOf('/refund', id), client.rowsOf('/dispute', id)])
    : [[], []];
  const news = [
    ...listedRefundNews(refunds ?? [], about),
    ...(disputes ?? []).flatMap((row) => disputeNews(row, about)),
  ];
  // A lost dispute's money comes back if its refund fails, so no reversal is reported unless both lists were read.
  if (!refunds || !disputes) return [...news.filter(({ kind }) => kind !== 'reversed'), { about, kind: 'unknown' }];
  // Paystack says "reversed" after any refund or chargeback, even a partial one. The whole payment went back only if
  // neither list explains that status.
  const isExplained =
    refunds.some(stands) || news.some((each) => each.kind === 'reversed' || (each.kind === 'dispute' && each.open));
  return providerStatus === 'reversed' && !isExplained
    ? [...news, { about, mode, providerStatus, kind: 'undone' }]
    : news;
}
