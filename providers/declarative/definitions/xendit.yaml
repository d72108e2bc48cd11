title: Xendit
country: PH
base_url: https://api.xendit.co
settings:
  secret_key: { about: the secret API key, test_mark: xnd_development_, live_mark: xnd_production_ }
  callback_token: the webhook verification token
auth:
  basic: { user: "{{ settings.secret_key }}", password: "" }
currencies: [PHP]
amounts: { unit: major }

payout:
  needs: [phone, name]
  countries: { PH: PHP }
  networks:
    PH: { gcash: PH_GCASH, maya: PH_PAYMAYA, grabpay: PH_GRABPAY }
  create:
    post: /v2/payouts
    headers: { Idempotency-key: "{{ our_ref }}" }
    json:
      reference_id: "{{ our_ref }}"
      channel_code: "{{ network_code }}"
      channel_properties: { account_number: "{{ phone.national }}", account_holder_name: "{{ name }}" }
      amount: "{{ number(amount) }}"
      currency: "{{ currency }}"
      description: "{{ plain(description, 100) }}"
    duplicate: { error_code: DUPLICATE_ERROR }
    retry_later: { http_status: 429 }
    refused: { http_status: [400, 401, 403] }
    resend: { same_ref_for: 1h }
    read: &payout
      our_ref: reference_id
      their_ref: id
      status: status
      amount: amount
      currency: currency
      payee: channel_properties.account_number
      code: [failure_code, error_code]
      message: message
  status:
    get: /v2/payouts/{{ their_ref }}
    read: *payout
  search:
    get: /v2/payouts
    query: { reference_id: "{{ our_ref }}" }
    at: data
    read: *payout
  callback:
    when: "{{ body.event.startsWith('payout.') }}"
    at: data
    read: *payout
  statuses:
    {
      ACCEPTED: pending,
      REQUESTED: pending,
      LOCKED: pending,
      SUCCEEDED: succeeded,
      FAILED: failed,
      CANCELLED: cancelled,
      REVERSED: reversed,
    }
  failures:
    INSUFFICIENT_BALANCE: provider_float_low
    INVALID_DESTINATION: invalid_account
    REJECTED_BY_CHANNEL: declined_by_provider
    TEMPORARY_TRANSFER_ERROR: provider_unavailable
    TRANSFER_ERROR: provider_error
    API_VALIDATION_ERROR: invalid_request

callbacks:
  signature: { scheme: secret, header: x-callback-token, secret: callback_token }
balance:
  get: /balance
  query: { account_type: CASH, currency: "{{ currency }}" }
  read: { amount: balance }
redact: [account_holder_name]
