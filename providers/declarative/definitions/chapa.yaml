title: Chapa
country: ET
base_url: https://api.chapa.co/v1
settings:
  secret_key: { about: the secret API key, test_mark: CHASECK_TEST, live_mark: CHASECK- }
  webhook_secret: the secret hash that you set with the webhook URL
auth:
  headers: { Authorization: "Bearer {{ settings.secret_key }}" }
currencies: [ETB, USD]
amounts: { unit: major }

collection:
  needs: [email]
  create:
    post: /transaction/initialize
    json:
      tx_ref: "{{ our_ref }}"
      amount: "{{ amount }}"
      currency: "{{ currency }}"
      email: "{{ email }}"
      first_name: "{{ first_name }}"
      last_name: "{{ last_name }}"
      phone_number: "{{ phone.country == 'ET' ? phone.national : '' }}"
      return_url: "{{ return_url }}"
    duplicate: { message: Transaction reference has been used before }
    refused: { http_status: [400, 401, 403, 422] }
    resend: new_page
    read: { page: data.checkout_url, message: message }
  status:
    get: /transaction/verify/{{ our_ref }}
    not_found: { http_status: 404 }
    at: data # The outer status describes the API call, not the payment.
    read: &payment
      our_ref: tx_ref
      their_ref: reference
      status: status
      amount: amount
      currency: currency
      fee: charge
      mode: mode
  callback:
    when: "{{ has(body.tx_ref) }}" # A payout's callback has no tx_ref.
    read: *payment
  statuses:
    pending: pending
    success: succeeded
    failed: failed
    failed/cancelled: failed
    cancelled: cancelled
    refunded: [succeeded, needs_person] # The refund may be partial, so an operator must check its amount.
    reversed: reversed
  give_up_after: 1h

payout:
  needs: [phone, name]
  currencies: [ETB]
  countries: { ET: ETB }
  networks:
    ET: { telebirr: 855 } # Its id in Chapa's list of banks.
  our_ref: { prefix: mgp } # The prefix separates our payouts from those made in the dashboard.
  create:
    post: /transfers
    json:
      reference: "{{ our_ref }}"
      amount: "{{ amount }}"
      currency: "{{ currency }}"
      bank_code: "{{ number(network_code) }}"
      account_number: "{{ phone.national }}"
      account_name: "{{ name }}"
    duplicate: "{{ has(body.message) && type(body.message) == string && body.message.contains('used before') }}"
    refused: { http_status: [400, 401, 403, 422] }
    accepted: { status: success }
    read: { message: message }
  status:
    get: /transfers/verify/{{ our_ref }}
    not_found: { http_status: 404 }
    at: data
    read:
      our_ref: [tx_ref, reference]
      their_ref: chapa_transfer_id
      status: status
      amount: amount
      currency: currency
      fee: charge
      mode: mode
  callback:
    when: "{{ body.type == 'Payout' && body.reference.startsWith('mgp') }}"
    read:
      { our_ref: reference, status: status, amount: amount, currency: currency, fee: charge, receipt: bank_reference }
  statuses: { pending: pending, success: succeeded, failed: failed, failed/cancelled: failed, reversed: reversed }

callbacks:
  # Chapa's other header, chapa-signature, is the same on every call and so proves nothing about the body.
  signature: { scheme: hmac, header: x-chapa-signature, secret: webhook_secret }
check:
  get: /balances
balance:
  get: /balances
  at: data
  read: { amount: available_balance, currency: currency }
