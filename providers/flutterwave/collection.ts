/** Money in: the hosted page, the mobile money charge, and a payment's refunds and chargebacks. */
import {
  type Attempt,
  awaitingPayer,
  cutTo,
  DAY,
  emailOf,
  exactNumber,
  field,
  given,
  type Json,
  MINUTE,
  newsOfLists,
  NOT_FOUND,
  type Observation,
  type Operation,
  refOf,
  refs,
  type Refusal,
  type Reply,
  required,
  text,
  type TransferRequest,
  unfitAmount,
  uuidFrom,
} from '../../src/adapter/index.js';
import { type Client, worked } from './client.js';
import { chargebackNews, flwRefOf, refundNews, refusalIn, transactionFinding, transactionOf } from './statuses.js';
import { findRoute, REACH, WALLET_CURRENCIES } from './wallets.js';

const LONGEST_SESSION_MINUTES = 1440;

const onPage = ({ phone, amount }: TransferRequest) => !phone || !WALLET_CURRENCIES.includes(amount.currency);

export const collection = (client: Client): Operation => ({
  optional: ['phone', 'network', 'name', 'email', 'return_url'],
  networks: REACH.charge,
  watchAfterSuccessMs: 120 * DAY,
  swept: true,
  watchAfterFailureMs: 2 * DAY,
  plan(request, { seed }) {
    if ((request.email?.length ?? 0) > 100) {
      return { field: 'email', unfit: 'Flutterwave takes an e-mail address of at most 100 characters.' };
    }
    const route = onPage(request) ? undefined : findRoute('charge', request);
    if (route && 'unfit' in route) return route;
    const plan = { key: uuidFrom(seed), first: route ? 'charge' : 'page', saved: route ?? {} };
    return unfitAmount(request.amount, { decimals: 2 }) ?? plan;
  },
  steps: {
    page: { resend: 'new_attempt', run: (attempt) => openPage(client, attempt) },
    // Nothing is known to stop a second charge under the same `tx_ref`.
    charge: { resend: 'never', run: (attempt) => charge(client, attempt) },
  },
  query: async (attempt) => ({ observations: await verify(client, attempt) }),
});

const order = ({ key, request }: Attempt) => ({
  tx_ref: key,
  amount: exactNumber(request.amount.amount),
  currency: request.amount.currency,
  redirect_url: request.return_url,
});

const sendPayerTo = (url: string): Reply => ({
  observations: [{ about: [], kind: 'pending', nextAction: { type: 'redirect', url } }],
  save: { linked: 'yes' },
});

async function openPage(client: Client, attempt: Attempt): Promise<Reply | Refusal> {
  const { request, startedAt } = attempt;
  const minutesLeft = Math.ceil((request.expiresAt.getTime() - startedAt.getTime()) / MINUTE);
  const session = { session_duration: Math.min(Math.max(minutesLeft, 1), LONGEST_SESSION_MINUTES) };
  const reply = await client.post('/payments', {
    ...order(attempt),
    customer: { email: emailOf(attempt), name: cutTo(100, request.name), phonenumber: request.phone?.digits },
    // It is unconfirmed in which of these two places the limit is read.
    ...session,
    configurations: session,
  });
  return worked(reply) ? sendPayerTo(required(reply.json, 'data.link')) : refusalIn(reply, 'collection');
}

async function charge(client: Client, attempt: Attempt): Promise<Reply | Refusal> {
  const { key, request, saved } = attempt;
  const body = {
    ...order(attempt),
    email: emailOf(attempt),
    phone_number: given(request.phone, 'phone').digits,
    fullname: cutTo(100, request.name),
    network: saved.network,
    country: saved.type === 'mobile_money_franco' || saved.type === 'mobile_money_ghana' ? saved.country : undefined,
    order_id: saved.type === 'mobile_money_rwanda' ? key : undefined,
  };
  const reply = await client.post('/charges', body, { type: saved.type });
  if (!worked(reply)) return refusalIn(reply, 'collection');
  const link = text(reply.json, 'meta.authorization.redirect', 'meta.authorization.redirect_url');
  return link ? sendPayerTo(link) : { observations: [tryNews(field(reply.json, 'data'))] };
}

/** One `tx_ref` can have several tries, each with its own id. Only the id of a paid try is kept as the payment's. */
function tryNews(data: Json | undefined, namesPayment = true): Observation {
  const finding = transactionFinding(data);
  const id = finding.kind === 'succeeded' ? required(data, 'id') : undefined;
  const about = id && namesPayment ? refs({ transaction: id, flw_ref: flwRefOf(data) }) : [];
  return { about, providerStatus: text(data, 'status'), providerReference: id, ...finding };
}

async function verify(client: Client, attempt: Attempt): Promise<Observation[]> {
  const tries = await triesOf(client, attempt);
  const paid = tries.filter((each) => transactionFinding(each).kind === 'succeeded');
  const first = paid.find((each) => text(each, 'id') === refOf(attempt, 'transaction')) ?? paid[0];
  if (!first) return [unpaidNews(attempt, tries, client.kit.now())];
  // Each further payment is reported too, so that the core opens a case for it.
  const again = paid.filter((each) => each !== first).map((each) => tryNews(each, false));
  return [tryNews(first), ...again, ...(await aftermath(client, attempt, first))];
}

/** The verify call shows one try, which may be a failure that hides a success. */
async function triesOf(client: Client, attempt: Attempt): Promise<Json[]> {
  const filter = { tx_ref: attempt.key };
  const { rows } = await client.get('/transactions/verify_by_reference', filter);
  const [shown] = rows.filter((row) => (text(row, 'tx_ref') ?? attempt.key) === attempt.key);
  if (!shown) return [];
  if (!attempt.saved.linked && transactionFinding(shown).kind !== 'failed') return [shown];
  const listed = await client.listSince(attempt, '/transactions', filter).catch(() => []);
  return [
    shown,
    ...listed.filter((row) => text(row, 'tx_ref') === attempt.key && text(row, 'id') !== text(shown, 'id')),
  ];
}

function unpaidNews(attempt: Attempt, tries: Json[], now: Date): Observation {
  const all = tries.map((each) => tryNews(each));
  const news = all.find(({ kind }) => kind !== 'failed') ?? all[0];
  // Until the payer uses the link, Flutterwave has no transaction to show.
  if (!news) return attempt.saved.linked ? { about: [], ...awaitingPayer(attempt, now) } : NOT_FOUND;
  if (news.kind !== 'failed' || !(onPage(attempt.request) || attempt.saved.linked)) return news;
  return { about: [], providerStatus: news.providerStatus, ...awaitingPayer(attempt, now, news.failure) };
}

async function aftermath(client: Client, attempt: Attempt, transaction: Json): Promise<Observation[]> {
  const id = required(transaction, 'id');
  const chargebacks = async () => {
    const flw_ref = flwRefOf(transaction);
    const rows = flw_ref ? await client.listSince(attempt, '/chargebacks', { flw_ref }) : [];
    return rows
      .filter((row) => text(row, 'transaction_id') === id || flwRefOf(row) === flw_ref)
      .flatMap((row) => chargebackNews(row, required(transaction, 'currency')));
  };
  return newsOfLists(refundsOf(client, attempt, id), chargebacks());
}

export async function refundsOf(client: Client, payment: Attempt, id: string): Promise<Observation[]> {
  const rows = await client.listSince(payment, '/refunds', { id });
  return rows
    .filter((row) => transactionOf(row) === id)
    .map((row) => refundNews(row, payment.request.amount.currency, refs({ key: payment.key })));
}
