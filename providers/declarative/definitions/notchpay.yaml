title: Notch Pay
country: CM
base_url: https://api.notchpay.co
settings:
  public_key: { about: the public key that authorises API calls, test_mark: pk_test }
  hash_key: the hash key, which signs webhooks
auth:
  headers: { Authorization: "{{ settings.public_key }}" }
currencies: [XAF, XOF]
amounts: { unit: minor }

collection:
  rules:
    - field: email
      must: "{{ email != '' || phone.e164 != '' }}"
      message: Notch Pay needs to know the payer. Send email or phone.
  create:
    post: /payments
    json:
      reference: "{{ our_ref }}"
      amount: "{{ number(amount) }}"
      currency: "{{ currency }}"
      customer: { name: "{{ name }}", email: "{{ email }}", phone: "{{ phone.e164 }}" }
      description: "{{ default(description, 'Payment') }}"
      callback: "{{ return_url }}" # Where the browser goes afterwards. Webhooks are set in the dashboard.
    refused: { http_status: [400, 401, 403, 422] }
    resend: new_page
    at: [transaction, payment] # Notch Pay's plugin and its guide use different names, so both are tried.
    read: { page: $.authorization_url, their_ref: reference, message: $.message }
  status:
    get: /payments/{{ their_ref }}
    at: [transaction, payment]
    read: &payment
      our_ref: merchant_reference
      their_ref: reference
      status: status
      amount: amount
      currency: currency
  callback:
    when: "{{ body.event.startsWith('payment.') }}"
    event_id: id
    at: data
    read: *payment
  statuses:
    pending: pending
    processing: pending
    incomplete: [pending, needs_person] # Underpaid.
    complete: succeeded
    failed: failed
    rejected: failed
    canceled: cancelled
    abandoned: cancelled
    expired: expired
    refunded: reversed
    partialy-refunded: [succeeded, needs_person] # Their spelling. It does not say how much went back.

callbacks:
  signature: { scheme: hmac, header: x-notch-signature, secret: hash_key }
check:
  get: /payments/credentials-check
  accepted: { http_status: 404 }
