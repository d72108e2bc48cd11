import { randomBytes, randomUUID } from 'node:crypto';
import {
  type Callback,
  type Exchange,
  fromMajor,
  hasBasic,
  type Mills,
  type Payment,
  type Protocol,
  toMajor,
  type Wire,
  type World,
} from '../../src/simulator/index.js';
import { type Registration, serveC2b } from './simulator-c2b.js';
import {
  type Endpoint,
  endpoints,
  isOurs,
  isPhone,
  isUrl,
  like,
  oneOf,
  type Rules,
  refuse,
  shillingsFrom,
} from './simulator-checks.js';
import {
  c2bNotice,
  DONE,
  type Ids,
  newIds,
  type Outcome,
  outcomeOf,
  pushCallback,
  result,
  SHORTCODE,
  stamp,
  statusOf,
  transferResult,
  wasPaid,
} from './simulator-messages.js';

const SETTINGS = {
  consumer_key: 'simulated-consumer-key',
  consumer_secret: 'simulated-consumer-secret',
  shortcode: SHORTCODE,
  passkey: 'simulated-stk-passkey',
  initiator_name: 'gatewayapi',
  security_credential: 'simulated-security-credential',
  pays_merchants: true,
};
const QUEUED = { ResponseCode: '0', ResponseDescription: 'Queued.' };

/** Current, available, reserved and uncleared. Something is always reserved, so that the first two differ. */
const balances = (available: Mills) =>
  'Working Account|KES|0.00|0.00|0.00|0.00&' +
  `Utility Account|KES|${toMajor(available + 1_500_000n, 2)}|${toMajor(available, 2)}|1500.00|0.00`;

type Options = {
  /** The version of the C2B product that the Daraja app was given. */
  c2b?: Registration['version'];
  /** Plays an account that has already registered for the Pull API. */
  pull?: boolean;
};

export function mpesaProtocol({ c2b = 'v2', pull = false }: Options = {}): Protocol {
  const registration: Registration = { version: c2b, pull };
  const request = { amount: '1500', currency: 'KES', phone: '+254712000345' };
  return {
    settings: { ...SETTINGS, ...(pull && { pull_number: '0722000111' }) },
    flows: [
      {
        name: 'STK push',
        request: { type: 'collection', ...request },
        can: ['late_success', 'refund'],
        amountNotReported: true,
        afterLostReply: 'callback',
        listedOncePaid: pull,
        unguarded: true,
      },
      { name: 'B2C payout', request: { type: 'payout', ...request }, can: ['late_success', 'reverse'] },
      {
        name: 'pay bill payout',
        request: {
          type: 'payout',
          amount: '1500',
          currency: 'KES',
          country: 'KE',
          merchant: { kind: 'pay_bill', number: '600100', account: 'PUPIL-204' },
        },
        can: ['late_success', 'reverse'],
        afterLostReply: 'callback',
        unguarded: true,
      },
    ],
    refunds: { afterLostReply: 'callback', unguarded: true },
    retriesCallbacks: false,
    serve(router, world) {
      router.get('/oauth/v1/generate', (ctx) => logIn(ctx, world));
      servePushes(endpoints(router, world), world);
      serveInitiator(endpoints(router, world), world);
      serveC2b(router, world, registration);
    },
    callbacks: (payment, change, { forged }) => (change === 'reversed' ? [] : callbacks(payment, forged, registration)),
    throttle: (ctx) => refuse(ctx, '500.003.02', 'Spike arrest violation'),
  };
}

function logIn(ctx: Exchange, world: World): void {
  if (ctx.query.grant_type !== 'client_credentials') return refuse(ctx, '400.008.02', 'Invalid grant type');
  if (!hasBasic(ctx, SETTINGS.consumer_key, SETTINGS.consumer_secret)) {
    return refuse(ctx, '400.008.01', 'Invalid authentication');
  }
  ctx.body = { access_token: world.issueToken('daraja', { sole: true }), expires_in: '3599' };
}

function servePushes(endpoint: Endpoint, world: World): void {
  const withPasskey: Endpoint = (path, rules, handle) =>
    endpoint(path, { Timestamp: like(/^\d{14}$/), ...rules }, (ctx, body) => {
      if (!isOurs(String(body.BusinessShortCode))) return refuse(ctx, '500.001.1001', 'Merchant does not exist');
      if (body.Password === btoa(`${SHORTCODE}${SETTINGS.passkey}${body.Timestamp}`)) handle(ctx, body);
      else refuse(ctx, '500.001.1001', 'Wrong credentials');
    });

  const push: Rules = {
    TransactionType: oneOf('CustomerPayBillOnline', 'CustomerBuyGoodsOnline'),
    Amount: shillingsFrom(1n),
    PartyA: isPhone,
    PartyB: like(/^\d{5,8}$/),
    PhoneNumber: isPhone,
    CallBackURL: isUrl,
    AccountReference: like(/^[A-Za-z0-9]{1,12}$/),
    TransactionDesc: like(/^.{0,13}$/),
  };
  // There is no guard against repeats: each push is a new prompt.
  withPasskey('/mpesa/stkpush/v1/processrequest', push, (ctx, body) => {
    const isWrongType = isOurs(String(body.PartyB)) !== (body.TransactionType === 'CustomerPayBillOnline');
    const payment = world.accept(ctx, {
      kind: 'collection',
      id: `ws_CO_${stamp(new Date())}${randomBytes(6).readUIntBE(0, 6)}`,
      key: body.AccountReference,
      ...shillings(body),
      phone: String(body.PhoneNumber),
      callbackUrl: body.CallBackURL,
      data: { merchantRequest: randomUUID(), ...(isWrongType && { mistake: 'wrong type' }) },
      ...(isWrongType && { waitsFor: 'code' }),
    });
    if (isWrongType) world.move(payment, 'failed');
    ctx.body = { MerchantRequestID: payment.data.merchantRequest, CheckoutRequestID: payment.id, ...QUEUED };
  });

  withPasskey('/mpesa/stkpushquery/v1/query', { CheckoutRequestID: like(/./) }, (ctx, { CheckoutRequestID }) => {
    const payment = world.byId(CheckoutRequestID);
    if (payment?.kind !== 'collection') return refuse(ctx, '500.001.1001', 'The transaction does not Exist');
    const [code, ResultDesc] = outcomeOf(payment) ?? [];
    if (code === undefined) return refuse(ctx, '500.001.1001', 'The transaction is being processed');
    const ids = { MerchantRequestID: payment.data.merchantRequest, CheckoutRequestID };
    ctx.body = { ...QUEUED, ...ids, ResultCode: String(code), ResultDesc };
  });
}

type Command = { ctx: Exchange; body: Wire; ids: Ids; respond: (outcome: Outcome, values?: object) => void };

/** Queues a command. The initiator is checked only afterwards, so a wrong one shows in the result. */
function commands(endpoint: Endpoint, world: World) {
  const common = {
    SecurityCredential: like(/./),
    Remarks: like(/^.{2,100}$/),
    ResultURL: isUrl,
    QueueTimeOutURL: isUrl,
  };
  return (path: string, rules: Rules, carryOut: (command: Command) => void) =>
    endpoint(path, { ...common, ...rules }, (ctx, body) => {
      const ids = newIds(body.OriginatorConversationID);
      if (world.byKey(ids.OriginatorConversationID)) {
        return refuse(ctx, '500.002.1001', 'Duplicate OriginatorConversationID');
      }
      ctx.body = { ...ids, ...QUEUED };
      const respond: Command['respond'] = (outcome, values) =>
        world.post({ url: body.ResultURL, body: result(ids, outcome, values) });
      const initiator = body.InitiatorName ?? body.Initiator;
      if (initiator === SETTINGS.initiator_name && body.SecurityCredential === SETTINGS.security_credential) {
        carryOut({ ctx, body, ids, respond });
      } else respond([2001, 'The initiator or its credential is wrong.']);
    });
}

const PAYOUT: Rules = {
  OriginatorConversationID: like(/^.{1,19}$/),
  InitiatorName: like(/./),
  CommandID: oneOf('BusinessPayment', 'SalaryPayment', 'PromotionPayment'),
  Amount: shillingsFrom(10n),
  PartyA: isOurs,
  PartyB: isPhone,
};
const B2B: Rules = {
  Initiator: like(/./),
  CommandID: oneOf('BusinessPayBill', 'BusinessBuyGoods'),
  SenderIdentifierType: oneOf('4'),
  RecieverIdentifierType: oneOf('4'),
  Amount: like(/^[1-9]\d*$/),
  PartyA: isOurs,
  PartyB: like(/^\d{5,8}$/),
  AccountReference: like(/^.{1,13}$/),
};
const REVERSAL: Rules = {
  Initiator: like(/./),
  CommandID: oneOf('TransactionReversal'),
  TransactionID: like(/./),
  Amount: shillingsFrom(1n),
  ReceiverParty: isOurs,
  RecieverIdentifierType: oneOf('11'),
};
const ENQUIRY: Rules = { Initiator: like(/./), PartyA: isOurs, IdentifierType: oneOf('4') };

function serveInitiator(endpoint: Endpoint, world: World): void {
  const command = commands(endpoint, world);
  const byReceipt = receiptIndex(world);
  const transfer = ({ body, ids }: Command) => ({
    id: ids.ConversationID,
    key: ids.OriginatorConversationID,
    ...shillings(body),
    callbackUrl: body.ResultURL,
  });

  command('/mpesa/b2c/v3/paymentrequest', PAYOUT, (payout) => {
    world.accept(payout.ctx, { kind: 'payout', ...transfer(payout), phone: String(payout.body.PartyB) });
  });

  // The request has no id of the merchant's, so a repeat pays again.
  command('/mpesa/b2b/v1/paymentrequest', B2B, (payout) => {
    const { PartyB, CommandID: command, AccountReference: account } = payout.body;
    world.accept(payout.ctx, {
      kind: 'payout',
      ...transfer(payout),
      account: String(PartyB),
      data: { command, account },
    });
  });

  command('/mpesa/reversal/v1/request', REVERSAL, (reversal) => {
    const { ctx, body, respond } = reversal;
    const parent = byReceipt(body.TransactionID);
    if (parent?.kind !== 'collection') return respond(['R000002', 'No payment has that receipt.']);
    if (world.refundable(parent) < parent.amount) return respond(['R000001', 'It has been reversed before.']);
    if (shillings(body).amount !== parent.amount) return refuse(ctx, '400.002.02', 'Bad Request - Invalid Amount');
    world.accept(ctx, { kind: 'refund', ...transfer(reversal), parent, phone: parent.phone });
  });

  const status = { ...ENQUIRY, CommandID: oneOf('TransactionStatusQuery') };
  command('/mpesa/transactionstatus/v1/query', status, ({ body, respond }) => {
    const payment = body.TransactionID ? byReceipt(body.TransactionID) : world.byKey(body.OriginalConversationID);
    if (payment) respond(DONE, statusOf(payment));
    else respond([body.TransactionID ? 2032 : 2033, 'No such transaction.']);
  });

  command('/mpesa/accountbalance/v1/query', { ...ENQUIRY, CommandID: oneOf('AccountBalance') }, ({ respond }) =>
    respond(DONE, { AccountBalance: balances(world.balanceOf('KES')) }),
  );
}

const shillings = (body: Wire) => ({ amount: fromMajor(body.Amount) ?? 0n, currency: 'KES' });

/** Finds a paid payment by its receipt. The index catches up on use, so it also covers payments that were read back. */
function receiptIndex({ payments }: World): (receipt: string) => Payment | undefined {
  const index = new Map<string, Payment>();
  let indexed = 0;
  return (receipt) => {
    for (const payment of payments.slice(indexed)) index.set(payment.receipt, payment);
    indexed = payments.length;
    const payment = index.get(receipt);
    return payment && wasPaid(payment) ? payment : undefined;
  };
}

function callbacks(payment: Payment, forged: boolean, { urls, version }: Registration): Callback[] {
  const outcome = outcomeOf(payment);
  if (!outcome) return [];
  if (payment.kind !== 'collection') {
    // The URL is the only proof of a result, so a stranger has to guess it.
    const url = forged ? payment.callbackUrl?.replace(/.{12}$/, '0'.repeat(12)) : payment.callbackUrl;
    return url ? [{ url, body: transferResult(payment, outcome) }] : [];
  }
  const confirmation = urls && wasPaid(payment) ? [{ url: urls.confirmation, body: c2bNotice(payment, version) }] : [];
  if (payment.outside) return confirmation;
  // Once C2B URLs are registered, a paid push is reported twice.
  return [{ body: pushCallback(payment, outcome) }, ...(forged ? [] : confirmation)];
}
