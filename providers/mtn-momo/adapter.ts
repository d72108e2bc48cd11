import {
  type Adapter,
  type Attempt,
  alreadyHad,
  balanceOf,
  DAY,
  type Failure,
  field,
  given,
  isoDecimals,
  lookUp,
  type Money,
  type Operation,
  type Operations,
  only,
  type Party,
  type Phone,
  parseJson,
  path,
  plainText,
  type RawCall,
  type Reading,
  type Recipient,
  type Refusal,
  type Reply,
  required,
  type TransferRequest,
  text,
  unfitAmount,
  uuidFrom,
} from '../../src/adapter/index.js';
import { type Account, answerOf, call, type Product, PRODUCTS, type Settings, settings, tokenFor } from './account.js';
import { blameByBalance, ifUnlisted, mayBeFloat, observe, refusalOf, withoutVerdict } from './statuses.js';

type Route = { product: Product; resource: string };

const ROUTES = {
  requestToPay: { product: 'collection', resource: '/v1_0/requesttopay' },
  disbursement: { product: 'disbursement', resource: '/v1_0/transfer' },
  refund: { product: 'disbursement', resource: '/v1_0/refund' },
  remittance: { product: 'remittance', resource: '/v1_0/transfer' },
  cashTransfer: { product: 'remittance', resource: '/v2_0/cashtransfer' },
} as const;

const COUNTRIES: Record<string, string> = {
  mtnbenin: 'BJ',
  mtncameroon: 'CM',
  mtncongo: 'CG',
  mtnghana: 'GH',
  mtnguineaconakry: 'GN',
  mtnivorycoast: 'CI',
  mtnliberia: 'LR',
  mtnnigeria: 'NG',
  mtnrwanda: 'RW',
  mtnsouthafrica: 'ZA',
  mtnsouthsudan: 'SS',
  mtnswaziland: 'SZ',
  mtnuganda: 'UG',
  mtnzambia: 'ZM',
};

const MTN_ID_TYPES = ['PASS', 'CPFA', 'SRSSA', 'NRIN', 'OTHR', 'DRLC', 'SOCS', 'AREG', 'IDCD', 'EMID'];
const PLAIN_ID_TYPES: Record<string, string> = { PASSPORT: 'PASS', NATIONAL_ID: 'NRIN', DRIVING_LICENCE: 'DRLC' };

export const mtnMomo: Adapter<Settings> = {
  name: 'mtn-momo',
  title: 'MTN MoMo',
  settings,
  baseUrl(mode, { target_environment }) {
    // Rwanda runs an installation of its own.
    const domain = target_environment === 'mtnrwanda' ? 'mtn.co.rw' : 'mtn.com';
    return `https://${mode === 'live' ? 'proxy.momoapi' : 'sandbox.momodeveloper'}.${domain}`;
  },
  open(settings, kit) {
    const account = { settings, kit };
    const products = PRODUCTS.filter((product) => settings[product]);
    const float = given(products[0], 'product');
    return {
      country: lookUp(COUNTRIES, settings.target_environment),
      redact: [
        'payerIdentificationNumber',
        'payerIdentity',
        'birthdate',
        'payerFirstName',
        'payerSurName',
        'payerMsisdn',
      ],
      callbacks: 'per_request',
      operations: operations(account),
      verify: () => 'unsigned',
      read: (call) => read(call, settings),
      balance: async () => [await balance(account, float)],
      wallets: {
        names: () => products.map((product) => walletOf(settings, product)),
        balances: () =>
          Promise.all(
            products.map(async (product) => ({
              ...(await balance(account, product)),
              wallet: walletOf(settings, product),
            })),
          ),
      },
      checkRecipient: ({ phone }) => checkRecipient(account, float, phone),
      async checkCredentials() {
        for (const product of products) await tokenFor(settings, product).load(kit.http);
      },
    };
  },
};

function operations(account: Account): Operations {
  const { collection, disbursement, remittance } = account.settings;
  const wallet: Partial<Operation> = { needs: ['phone'], optional: ['description'], networks: [{ network: 'mtn' }] };
  const offered: Operations = {};
  if (collection) offered.collection = { ...wallet, ...operation(account, () => 'requestToPay') };
  if (collection && disbursement) offered.refund = operation(account, () => 'refund');
  if (disbursement || remittance) {
    const plain = disbursement ? 'disbursement' : 'remittance';
    const payout = operation(account, ({ sender }) => (sender && remittance ? 'cashTransfer' : plain));
    offered.payout = { ...wallet, ...payout, optional: remittance ? ['description', 'sender'] : ['description'] };
  }
  return offered;
}

/** The route is saved with the attempt, because only the product that received a request can be queried about it. */
function operation(account: Account, chooseRoute: (request: TransferRequest) => keyof typeof ROUTES): Operation {
  const { currency } = account.settings;
  return {
    currencies: [currency],
    plan(request, { seed }) {
      const route = chooseRoute(request);
      const wallet = walletOf(account.settings, ROUTES[route].product);
      const forwards = route === 'cashTransfer' ? ['sender' as const] : [];
      const unfit = unfitAmount(request.amount, { decimals: Math.min(isoDecimals(currency), 2) });
      return unfit ?? { key: uuidFrom(seed), first: 'create', saved: { route }, wallet, forwards };
    },
    // MTN does not say how long it remembers an id.
    steps: { create: { resend: { sameKeyForMs: DAY }, run: (attempt) => create(account, attempt) } },
    query: (attempt) => query(account, attempt),
  };
}

/** Each product has a balance of its own. The one that pays ordinary payouts is named `payout`. */
function walletOf({ disbursement }: Settings, product: Product): string {
  return product === 'disbursement' || (product === 'remittance' && !disbursement) ? 'payout' : product;
}

async function create(account: Account, attempt: Attempt): Promise<Reply | Refusal> {
  const { product, resource } = routeOf(attempt);
  const reply = await call(account, product, {
    method: 'POST',
    path: resource,
    headers: {
      'x-reference-id': attempt.key,
      'x-callback-url': account.settings.callbacks ? attempt.callbackUrl : undefined,
    },
    json: paymentOf(attempt),
  });
  if (reply.status === 202) return only({ kind: 'pending' });
  const code = text(reply.json, 'code');
  if (code ? code === 'RESOURCE_ALREADY_EXIST' : reply.status === 409) return alreadyHad();
  const refusal = refusalOf(reply, attempt.request.type);
  return refusal ? { ...refusal, refused: await withCause(account, attempt, refusal.refused) } : withoutVerdict(reply);
}

async function query(account: Account, attempt: Attempt): Promise<Reply> {
  const { product, resource } = routeOf(attempt);
  const reply = await call(account, product, { method: 'GET', path: resource + path`/${attempt.key}` });
  if (reply.status === 404 && !ifUnlisted(text(reply.json, 'code'))) return only({ kind: 'not_found' });
  if (reply.status >= 300 || !reply.json) return withoutVerdict(reply);
  const news = observe(reply.json, attempt.request.type, account.settings.currency);
  if (news.kind === 'failed') news.failure = await withCause(account, attempt, news.failure);
  return { observations: [news] };
}

/**
 * Some reasons can mean either our float or the payee's wallet. Low float would hold all other payouts, so the balance
 * is read to tell which it is.
 */
async function withCause(account: Account, attempt: Attempt, why: Failure): Promise<Failure> {
  const { type, amount } = attempt.request;
  if (type === 'collection' || !mayBeFloat(why)) return why;
  const float = await balance(account, routeOf(attempt).product).catch(() => undefined);
  return float?.currency === amount.currency ? blameByBalance(why, amount, float) : why;
}

async function balance(account: Account, product: Product): Promise<Money> {
  const json = answerOf(await call(account, product, { method: 'GET', path: '/v1_0/account/balance' }));
  return balanceOf(required(json, 'availableBalance'), text(json, 'currency') ?? account.settings.currency);
}

async function checkRecipient(account: Account, product: Product, { digits }: Phone): Promise<Recipient> {
  const getHolder = (what: string) =>
    call(account, product, { method: 'GET', path: path`/v1_0/accountholder/msisdn/${digits}/${what}` });
  const reply = await getHolder('active');
  const said = reply.status === 404 ? false : (field(answerOf(reply), 'result') ?? reply.json);
  const active = typeof said === 'boolean' ? said : null;
  if (active === false) return { active, name: null };
  const holder = await getHolder('basicuserinfo');
  // MTN grants the name look-up separately. If it is refused, the wallet is still known to be active. An outage throws.
  const isRefused = [400, 401, 403, 404].includes(holder.status) || text(holder.json, 'code') === 'NOT_ALLOWED';
  const json = isRefused ? undefined : answerOf(holder);
  const names = ['given_name', 'family_name'].flatMap((name) => text(json, name) ?? []);
  return { active, name: names.join(' ') || null };
}

function read({ body, own }: RawCall, { currency }: Settings): Reading {
  return { observations: own ? [observe(parseJson(body), own.attempt.request.type, currency)] : [] };
}

const routeOf = ({ saved }: Attempt) => given(lookUp<Route>(ROUTES, saved.route), 'route');

function paymentOf({ key, request, saved, parent }: Attempt): object {
  const note = plainText(request.description, 160, 'Payment');
  const payment = { ...request.amount, externalId: key, payerMessage: note, payeeNote: note };
  if (request.type === 'refund') return { ...payment, referenceIdToRefund: given(parent, 'collection').key };
  const party = { partyIdType: 'MSISDN', partyId: given(request.phone, 'phone').digits };
  if (request.type === 'collection') return { ...payment, payer: party };
  return { ...payment, payee: party, ...(saved.route === 'cashTransfer' && senderOf(given(request.sender, 'sender'))) };
}

function senderOf(sender: Party): object {
  const idType = sender.id_type?.toUpperCase();
  return {
    // MTN's spelling.
    orginatingCountry: sender.country,
    originalAmount: sender.amount,
    originalCurrency: sender.currency,
    payerFirstName: sender.first_name,
    payerSurName: sender.last_name,
    payerMsisdn: sender.phone?.replace(/\D/g, ''),
    payerIdentificationType:
      idType && (MTN_ID_TYPES.includes(idType) ? idType : (lookUp(PLAIN_ID_TYPES, idType) ?? 'OTHR')),
    payerIdentificationNumber: sender.id_number,
  };
}
