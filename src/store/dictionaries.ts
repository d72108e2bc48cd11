/**
 * Text that is common in each kind of stored value. Deflate needs it, because the values are too short to repeat much
 * of themselves. Stored data cannot be read without it, so never change it. Text may be added only at the START of a
 * dictionary, since deflate counts back from the end. `test/store/packing.test.ts` checks that.
 */

const dictionary = (...parts: string[]): Buffer => Buffer.from(parts.join(''));

/** A provider's JSON is stored inside a JSON string, so its quotes are escaped. */
const fields = (names: string): string => names.replace(/(\S+)\s*/g, String.raw`\",\"$1\":\"`);

export const STATE_TEXT = dictionary(
  '"placements":[{"account":"","key":"","first":"","wallet":"payout","funding":{"collectionId":"tr_","funded":["tr_',
  '"failure":{"code":"declined_by_provider","certainty":"confirmed","message":"","providerCode":null},"failed"',
  '"cues":[{"paid":true,"refs":[],"atOwnUrl":true,"at":1"state":"in_doubt","step":{"name":"","unanswered":["tries":0,',
  '"resend":{"sameKeyForMs":"firstSentAt":1"inFlight":{"mark":"","until":1"answeredAt":1"operation":"payout","refund"',
  '{"version":2,"fingerprint":null,"routing":{"network":""},"country":"","fee":{"amount":"","currency":""},',
  '"facts":{"moved":"","paidAs":"","receiptInDoubt":false},"attempts":[{"operation":"collection","account":"","key":"",',
  '"state":"acknowledged","sends":{"exposed":[""],"lastAt":1,"firstAt":1},',
  '"queries":{"count":0,"requested":0,"answered":0,"dueAt":1},"saved":{},"refs":[{"kind":"key","value":""},',
  '{"kind":"transaction","value":""}]}],"main":0,"openCases":[],"told":["action_required","success"],',
  '"reached":["succeeded"],"postings":2}',
);

export const EVENT_TEXT = dictionary(
  '"failed","failure":{"code":"declined_by_provider","certainty":"confirmed","message":"","provider_code":null},',
  '"test","refund","payout","status":"pending","amount_settled":"0.00","fee":null,"settled_at":null}}',
  '"provider_reference":null,"receipt":null,"next_action":null,',
  '{"delta":"0.00","data":{"type":"collection","status":"succeeded","provider":"","mode":"live","amount":"",',
  '"currency":"","amount_settled":"","amount_refunded":"0.00","amount_reversed":"0.00","fee":{"amount":"","currency":""},',
  '"phone":null,"name":null,"country":"","network":"","bank":null,"merchant":null,"name_match":null,"paid_to":null,',
  '"reference":"","description":null,"provider_reference":"","receipt":"","next_action":null,"waiting_reason":null,',
  '"failure":null,"needs_review":false,"parent_id":null,"funded_by":null,"batch_id":null,"metadata":{},',
  '"created_at":"20","updated_at":"20","expires_at":"20","settled_at":"20"}}',
);

export const SUMMARY_TEXT = dictionary(
  'Asked the provider: pending → failed: a status query (Now sending "The provider answered: accepted.',
  ' started a payout of  started a collection of .00 through initiated → pending: sending "" to  under the key ',
  'The provider answered: pending (pending → succeeded: a callback (success',
);

/** Field names of the coded providers' requests, replies and callbacks. */
export const PAYLOAD_TEXT = dictionary(
  // M-Pesa
  fields(`OriginatorConversationID ConversationID ResponseCode ResponseDescription MerchantRequestID CheckoutRequestID
    ResultCode ResultDesc ResultParameters TransactionID TransactionAmount BusinessShortCode PhoneNumber PartyA`),
  // MTN, Airtel, Orange, pawaPay and Wave
  fields(`externalId financialTransactionId partyIdType payerMessage payeeNote status_code airtel_money_id pay_token
    providerTransactionId accountDetails client_reference checkout_status payment_status when_created`),
  // Stripe, Checkout.com and Flutterwave
  fields(`object livemode payment_intent amount_received amount_refunded capture_method latest_charge response_summary
    tx_ref flw_ref charged_amount app_fee processor_response payment_type phone_number`),
  // Paystack
  fields(`domain gateway_response receipt_number requested_amount paid_at ip_address authorization_code last4 exp_month
    exp_year card_type country_code brand reusable signature customer_code display_text mobile_money transfer_code
    fee_charged recipient_code createdAt updatedAt`),
  // Most providers
  fields(`description transaction authorization customer first_name last_name email phone channel metadata source reason
    recipient details account_number account_name bank_code bank_name provider type name created_at fees message`),
  String.raw`\":null,\":false,\":true,\":{},\":\"[redacted]\",\"pending\",\"success\",\"reference\":\"\",\"amount\":,\"currency\":\"`,
  String.raw`{"method":"POST","suffix":"","query":"","type":"application/json","body":"{\"event\":\"\",\"data\":{\"id\":`,
  String.raw`,"own":{"transferId":"tr_","attempt":0}}[{"request":"GET [{"request":"POST https://","sent":"{\"`,
  String.raw`\"}","status":200,"received":"{\"status\":\"\"}}"}]`,
);
