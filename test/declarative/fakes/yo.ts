import { createHash, generateKeyPairSync, verify } from 'node:crypto';
import { XMLParser, XMLValidator } from 'fast-xml-parser';
import { answer, fromMajor, type Payment, type Protocol, toMajor } from '../../../src/simulator/index.js';
import { newId } from './common.js';

const LOG_IN = { username: '90004417263', password: 'yo-fake-<pass>&-3d9e' };
const SIGNED = ['APIUsername', 'Amount', 'Account', 'Narrative', 'ExternalReference', 'PublicKeyAuthenticationNonce'];
const STATES = {
  pending: ['OK', 1, 'PENDING'],
  succeeded: ['OK', 0, 'SUCCEEDED'],
  unlisted: ['ERROR', 9, 'INDETERMINATE'],
};
const parser = new XMLParser({ parseTagValue: false });

function reply(ctx, fields) {
  const elements = Object.entries(fields).map(([name, text]) => `<${name}>${String(text)}</${name}>`);
  ctx.type = 'text/xml';
  answer(ctx, 200, `<?xml version="1.0"?><AutoCreate><Response>${elements.join('')}</Response></AutoCreate>`);
}
const fail = (ctx, StatusCode, StatusMessage) => reply(ctx, { Status: 'ERROR', StatusCode, StatusMessage });

function show(payment: Payment) {
  const [Status, StatusCode, TransactionStatus] = STATES[payment.state] ?? ['ERROR', 2, 'FAILED'];
  const receipt = payment.state === 'succeeded' && { MNOTransactionReferenceId: payment.receipt };
  return { Status, StatusCode, TransactionStatus, TransactionReference: payment.id, ...receipt };
}

function isSigned(request, publicKey) {
  const text = SIGNED.map((name) => request[name]?.slice(0, 255)).join('');
  const digest = Buffer.from(createHash('sha1').update(text).digest('hex'));
  return verify('sha1', digest, publicKey, Buffer.from(request.PublicKeyAuthenticationSignatureBase64 ?? '', 'base64'));
}

/** It pays a repeat again, since Yo!'s guard against repeats is unconfirmed. */
export function yo(): Protocol {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const nonces = new Set();

  const methods = {
    acacctbalance: (ctx) => reply(ctx, { Status: 'OK', StatusCode: 0 }),
    acwithdrawfunds(ctx, request, world) {
      const { Account: phone, ExternalReference: key, PublicKeyAuthenticationNonce: nonce } = request;
      if (!/^256\d{9}$/.test(phone) || !request.Narrative) return fail(ctx, -1, 'Bad field');
      if (!/^[a-z0-9]+$/i.test(nonce) || nonces.has(nonce) || !isSigned(request, publicKey))
        return fail(ctx, -1, 'Bad signature');
      nonces.add(nonce);
      const sum = { amount: fromMajor(request.Amount), currency: 'UGX' };
      if (!world.covers(sum)) return fail(ctx, -4, 'Not enough funds');
      const instant = request.NonBlocking !== 'TRUE';
      reply(ctx, show(world.accept(ctx, { kind: 'payout', id: newId(), key, phone, instant, ...sum })));
    },
    actransactioncheckstatus(ctx, request, world) {
      const payment = world.byKey(request.PrivateTransactionReference);
      if (!payment) return fail(ctx, -30, 'No such transaction');
      const sum = payment.state === 'succeeded' && { Amount: toMajor(payment.amount), CurrencyCode: 'UGX-MTNMM' };
      reply(ctx, { ...show(payment), ...sum });
    },
  };

  return {
    settings: { ...LOG_IN, private_key: privateKey.export({ type: 'pkcs8', format: 'pem' }) },
    flows: [
      {
        name: 'payout',
        request: { type: 'payout', amount: '5000', currency: 'UGX', phone: '+256770000123' },
        silent: true,
        unguarded: true,
      },
    ],
    retriesCallbacks: false,
    serve(router, world) {
      router.post('/task.php', (ctx) => {
        const text = ctx.state.raw.toString();
        const isXml = ctx.is('text/xml') && ctx.get('content-transfer-encoding') === 'text';
        if (!isXml || XMLValidator.validate(text) !== true) return fail(ctx, -1, 'Not XML');
        const request = parser.parse(text).AutoCreate.Request;
        if (request.APIUsername !== LOG_IN.username || request.APIPassword !== LOG_IN.password)
          return fail(ctx, -1, 'Bad credentials');
        methods[request.Method](ctx, request, world);
      });
    },
    callbacks: () => [],
  };
}
