/** Collections by STK push, which puts a PIN prompt on the payer's phone. */
import {
  type Attempt,
  base64,
  given,
  type Operation,
  plainText,
  type Refusal,
  type Reply,
  refOf,
  refs,
  required,
  text,
  unfitAmount,
  unfitPhone,
} from '../../src/adapter/index.js';
import { NO_ID_TO_QUERY, refused } from './commands.js';
import { type Daraja, errorCode, isQueued, nairobiTime } from './daraja.js';
import { keyOf, PUSH_LIMITS, REACH } from './requests.js';
import { pushResult } from './results.js';
import { walletOf } from './settings.js';
import { CATCH_ALL, tryLater, withoutVerdict } from './statuses.js';

export function collection(daraja: Daraja): Operation {
  const { shortcode, till } = daraja.settings;

  async function push({ key, request, callbackUrl }: Attempt): Promise<Reply | Refusal> {
    const phone = given(request.phone, 'phone').digits;
    const reply = await daraja.post('/mpesa/stkpush/v1/processrequest', {
      ...pushCredentials(daraja),
      TransactionType: till ? 'CustomerBuyGoodsOnline' : 'CustomerPayBillOnline',
      Amount: request.amount.amount,
      PartyA: phone,
      PartyB: till ?? shortcode,
      PhoneNumber: phone,
      CallBackURL: callbackUrl,
      AccountReference: key,
      TransactionDesc: plainText(request.description, 13, 'Payment'),
    });
    if (!isQueued(reply)) return tryLater(reply) ?? refused(reply);
    const checkout = required(reply.json, 'CheckoutRequestID');
    return {
      observations: [{ about: refs({ checkout }), providerReference: checkout, kind: 'pending' }],
      save: { checkout },
    };
  }

  return {
    needs: ['phone'],
    optional: ['description'],
    networks: REACH,
    currencies: ['KES'],
    plan: (request, { seed }) =>
      unfitPhone(request, '254') ??
      unfitAmount(request.amount, PUSH_LIMITS) ?? {
        key: keyOf(seed, 12),
        first: 'push',
        wallet: walletOf(daraja.settings, 'collection'),
      },
    steps: { push: { resend: 'never', run: push } },
    async query(attempt) {
      // If the reply was lost, only a callback can have given the id. With no id, the push is left to the Pull API's
      // sweep, which lists a paid one under our key.
      const checkout = attempt.saved.checkout ?? refOf(attempt, 'checkout');
      if (!checkout) return NO_ID_TO_QUERY;
      const asked = { CheckoutRequestID: checkout };
      const reply = await daraja.query('/mpesa/stkpushquery/v1/query', { ...pushCredentials(daraja), ...asked });
      const named = text(reply.json, 'CheckoutRequestID') ?? checkout;
      const ResultCode = text(reply.json, 'ResultCode');
      if (reply.status < 300 && named === checkout && ResultCode) {
        return { observations: pushResult({ ...asked, ResultCode, ResultDesc: text(reply.json, 'ResultDesc') ?? '' }) };
      }
      // M-Pesa gives this code while the prompt is on the phone, but also for an id that does not exist.
      if (errorCode(reply) !== CATCH_ALL) return withoutVerdict(reply);
      return { observations: [{ about: [], kind: 'unknown', providerStatus: text(reply.json, 'errorMessage') }] };
    },
  };
}

function pushCredentials({ settings: { shortcode, passkey }, kit }: Daraja) {
  const Timestamp = nairobiTime(kit.now()).replace(/\D/g, '');
  return { BusinessShortCode: shortcode, Password: base64(shortcode + passkey + Timestamp), Timestamp };
}
