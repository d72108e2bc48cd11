title: Hubtel
country: GH
base_url: { live: https://payproxyapi.hubtel.com }
settings:
  api_id: the API id
  api_key: the API key
  account_number: { about: the merchant account number, secret: false }
auth:
  basic: { user: "{{ settings.api_id }}", password: "{{ settings.api_key }}" }
currencies: [GHS] # Hubtel's messages may not name the currency.
amounts: { unit: major }

collection:
  networks: [mtn, telecel, airteltigo]
  create:
    post: /items/initiate
    json:
      clientReference: "{{ our_ref }}"
      totalAmount: "{{ number(amount) }}"
      description: "{{ default(description, 'Payment') }}"
      merchantAccountNumber: "{{ settings.account_number }}"
      callbackUrl: "{{ callback_url }}"
      returnUrl: "{{ return_url }}"
      cancellationUrl: "{{ return_url }}"
    refused: { http_status: [400, 401, 403, 422] }
    resend: new_page
    read: { page: data.checkoutUrl, their_ref: data.checkoutId, code: responseCode, message: message }
  status:
    base_url: &status_host https://api-txnstatus.hubtel.com
    get: /transactions/{{ settings.account_number }}/status
    query: { clientReference: "{{ our_ref }}" }
    not_found: { http_status: 404 }
    at: data
    read:
      our_ref: clientReference
      status: status
      amount: amount
      currency: currencyCode
      receipt: externalTransactionId
  callback:
    # Nothing is signed, so a callback only triggers a query.
    read: { our_ref: Data.ClientReference }
  statuses: { Unpaid: pending, Paid: succeeded, Refunded: reversed }
  give_up_after: 1h # A declined or abandoned page stays Unpaid.

check:
  # The status host answers only addresses that Hubtel has allowed, so this call checks our address too.
  base_url: *status_host
  get: /transactions/{{ settings.account_number }}/status
  query: { clientReference: credentials-check }
  accepted: { http_status: [200, 404] }
