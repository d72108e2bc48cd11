# This file describes a provider's API. The paths, fields and statuses below are examples, so replace each with the
# provider's own. docs/provider-by-yaml.md is the guide, and docs/definition-reference.md lists every key.
# `momogate config check` reports what is missing.
base_url:
  test: https://sandbox.provider.example/v1
  live: https://api.provider.example/v1

# The settings that each account's file must give. Each is treated as a secret, unless you add secret: false.
settings:
  api_key: the API key
auth:
  headers: { Authorization: "Bearer {{ settings.api_key }}" }

currencies: [KES]
amounts:
  unit: # major if the provider writes 25.50 as 25.50, and minor if it writes 2550
  padded: false # true sends 25.50, and false sends 25.5

payout:
  needs: [phone]
  countries: { KE: KES }
  # networks: { KE: { mpesa: THEIR_CODE } }   # gives {{ network_code }}
  # prepare: []                               # calls that move no money, such as a quotation

  # This is the only call that moves money. Instead of json you can write form, or xml with the document as text.
  create:
    post: /payouts
    json:
      reference: "{{ our_ref }}"
      amount: "{{ number(amount) }}"
      currency: "{{ currency }}"
      msisdn: "{{ phone.digits }}"
    # Under refused, list only the replies that the provider documents as having paid nothing.
    # After any other reply, the payout stays open.
    # refused: { http_status: [400, 401] }
    # duplicate: { http_status: 409 }
    # Allow resends only if the provider documents that it never pays twice for the same our_ref:
    # resend: { same_ref_for: 24h }
    read: &payout
      our_ref: reference
      their_ref: id
      status: status
      amount: amount
      code: error.code
      message: error.message

  # Query by our_ref if the provider allows it. When a reply is lost, the gateway does not know the provider's own id.
  status:
    get: /payouts/{{ our_ref }}
    # not_found: { http_status: 404 }
    read: *payout

  # The gateway does not trust a callback that has no signature. It makes the status call above to confirm it.
  callback:
    read: *payout

  # A status that you do not list leaves the payout open. Map a status to failed only if it is final and nothing was paid.
  statuses: { PENDING: pending, PAID: succeeded, FAILED: failed }

# callbacks:
#   signature: { scheme: hmac, header: X-Signature, secret: webhook_secret }
# balance:
#   get: /balance
#   read: { amount: available }

# Copy real examples from the provider's documentation or test host. `momogate providers test` checks this file against them.
samples:
  # Give an amount as the provider writes it, and what it means. A live account must have this sample.
  # amounts: [{ wire: FIGURE, means: KES AMOUNT }]
  messages: []
  #  - name: a payout that was paid
  #    is: status
  #    body: '{"id":"po_1","status":"PAID","amount":FIGURE}'
  #    expect: { outcome: succeeded, amount: KES AMOUNT }
