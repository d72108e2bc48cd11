title: Paymob
country: EG
base_url: https://accept.paymob.com # In the Gulf, set the account's base_url.
settings:
  secret_key: { about: the secret key that creates payments, test_mark: sk_test_, live_mark: sk_live_ }
  api_key: the API key, which logs in for status calls
  hmac_secret: the HMAC secret
  public_key: { about: "the public key, which goes in the page's URL", secret: false }
  integration_ids: { about: the ids of the payment integrations to offer, secret: false, list: true }
auth:
  login: { post: /api/auth/tokens, json: { api_key: "{{ settings.api_key }}" }, token: token, lasts: 30m }
currencies: [EGP, SAR, AED, OMR, USD]
amounts: { unit: minor }
redact: [client_secret]

collection:
  needs: [phone]
  create:
    post: /v1/intention/
    auth: { headers: { Authorization: "Token {{ settings.secret_key }}" } }
    json:
      special_reference: "{{ our_ref }}"
      amount: "{{ number(amount) }}"
      currency: "{{ currency }}"
      payment_methods: "{{ settings.integration_ids.map(id, number(id)) }}"
      billing_data:
        phone_number: "{{ phone.e164 }}"
        first_name: "{{ cut(default(first_name, 'NA'), 50) }}"
        last_name: "{{ cut(default(last_name, 'NA'), 50) }}"
        email: "{{ default(email, phone.digits + '@example.com') }}" # Paymob insists on one.
      # In seconds. Without it, the page can be paid for 36 days.
      expiration: "{{ expires_at.unix > started_at.unix + 60 ? expires_at.unix - started_at.unix : 60 }}"
      redirection_url: "{{ return_url }}"
    refused: { http_status: [400, 401, 403, 404, 422] }
    resend: new_page
    read:
      their_ref: intention_order_id
      page: "{{ base_url }}/unifiedcheckout/?publicKey={{ settings.public_key }}&clientSecret={{ body.client_secret }}"
      message: detail
  status:
    post: /api/ecommerce/orders/transaction_inquiry
    json: { merchant_order_id: "{{ our_ref }}" }
    not_found: { http_status: 404 } # The order has no transaction until the payer first tries to pay.
    read:
      our_ref: order.merchant_order_id
      their_ref: order.id # An order can have several tries, each with its own id.
      # The answer is the order's latest transaction. That may be a void, refund or capture of the payment.
      status: >-
        {{ body.?is_refund.orValue(false)
          ? (!body.success || body.pending ? 'paid'
            : body.amount_cents == body.order.amount_cents ? 'refunded_whole' : 'refunded_part')
        : body.?has_parent_transaction.orValue(false)
          ? (!body.success || body.pending ? 'unsettled_child'
            : body.?is_void.orValue(false) ? 'voided' : body.is_capture ? 'paid' : 'unsettled_child')
        : body.pending ? 'pending' : body.is_voided ? 'voided' : body.is_refunded ? 'refunded'
        : !body.success ? 'declined' : body.is_auth ? 'held' : 'paid' }}
      amount: "{{ body.?is_refund.orValue(false) ? body.order.amount_cents : body.amount_cents }}"
      currency: currency
      receipt: [parent_transaction, id]
      refund_ref: id
      refund_amount: amount_cents
  callback:
    when: "{{ has(body.obj.order) }}"
    read: { their_ref: obj.order.id } # Our reference is not among the signed fields.
  statuses:
    pending: pending
    declined: declined
    held: authorised
    paid: succeeded
    voided: cancelled
    refunded_whole: [succeeded, refunded]
    refunded_part: [succeeded, refunded, needs_person] # An earlier partial refund may have been missed.
    refunded: [succeeded, needs_person] # It does not say how much went back.
    unsettled_child: needs_person # An unsuccessful void or capture hides the payment's own status.
  give_up_after: 1h

callbacks:
  signature:
    scheme: hmac
    algorithm: sha512
    query: hmac
    secret: hmac_secret
    fields: >-
      obj.amount_cents obj.created_at obj.currency obj.error_occured obj.has_parent_transaction obj.id
      obj.integration_id obj.is_3d_secure obj.is_auth obj.is_capture obj.is_refunded obj.is_standalone_payment
      obj.is_voided obj.order.id obj.owner obj.pending obj.source_data.pan obj.source_data.sub_type
      obj.source_data.type obj.success
