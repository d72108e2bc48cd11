# A provider's protocol. docs/provider-by-yaml.md explains every key, and `momogate config check` tells what is missing.
# The paths, fields and statuses below are examples: replace each with the provider's own.
base_url:
  test: https://sandbox.provider.example/v1
  live: https://api.provider.example/v1

# What each account's file must give. Values are secret unless you add secret: false.
settings:
  api_key: the API key
auth:
  headers: { Authorization: "Bearer {{ settings.api_key }}" }

currencies: [KES]
amounts:
  unit: # major if the provider writes 25.50 as 25.50, and minor if it writes 2550
  padded: false # true sends 25.50 in place of 25.5

payout:
  needs: [phone]
  countries: { KE: KES }
  # networks: { KE: { mpesa: THEIR_CODE } }   # gives {{ network_code }}
  # prepare: []                               # calls that move no money, such as a quotation

  # The one call that moves money. In place of json, write form, or xml with the document as text.
  create:
    post: /payouts
    json:
      reference: "{{ our_ref }}"
      amount: "{{ number(amount) }}"
      currency: "{{ currency }}"
      msisdn: "{{ phone.digits }}"
    # List only replies that the provider documents as having paid nothing. Any other leaves the payout open.
    # refused: { http_status: [400, 401] }
    # duplicate: { http_status: 409 }
    # Only if the provider documents that it acts once on our reference:
    # resend: { same_ref_for: 24h }
    read: &payout
      our_ref: reference
      their_ref: id
      status: status
      amount: amount
      code: error.code
      message: error.message

  # Ask by our reference if you can: their id is unknown when a reply is lost.
  status:
    get: /payouts/{{ our_ref }}
    # not_found: { http_status: 404 }
    read: *payout

  # Without a signature, a callback only brings a status call.
  callback:
    read: *payout

  # A status that is not listed leaves the payout open. Map to failed only what is final and unpaid.
  statuses: { PENDING: pending, PAID: succeeded, FAILED: failed }

# callbacks:
#   signature: { scheme: hmac, header: X-Signature, secret: webhook_secret }
# balance:
#   get: /balance
#   read: { amount: available }

# Copy these from the provider's documentation or test host, and run `momogate providers test`.
samples:
  # A figure as the provider writes it, and what it is worth. A live account needs this.
  # amounts: [{ wire: FIGURE, means: KES AMOUNT }]
  messages: []
  #  - name: a payout that was paid
  #    is: status
  #    body: '{"id":"po_1","status":"PAID","amount":FIGURE}'
  #    expect: { outcome: succeeded, amount: KES AMOUNT }
