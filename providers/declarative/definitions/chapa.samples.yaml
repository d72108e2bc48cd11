# Every value here is made up.
settings:
  secret_key: chapa-sample-api-key
  webhook_secret: chapa-sample-webhook-secret
amounts: [{ wire: 1250.5, means: ETB 1250.50 }]
messages:
  - name: a page is made
    is: create
    body: '{"status":"success","data":{"checkout_url":"https://checkout.example/p/81c2"}}'
    expect: { outcome: pending, page: https://checkout.example/p/81c2 }
  - name: the API key is wrong
    is: create
    http_status: 401
    body: '{"status":"failed","message":"Invalid API Key","data":null}'
    expect: { outcome: refused, failure: configuration_error }
  - name: the envelope says success, but the payment is pending
    is: status
    body: '{"status":"success","data":{"tx_ref":"sample-ref","status":"pending","amount":1250.5,"currency":"ETB"}}'
    expect: { outcome: pending }
  - name: paid, with the amount as a number
    is: status
    body: '{"status":"success","data":{"tx_ref":"sample-ref","reference":"APk27xw90d","status":"success","amount":1250.5,"currency":"ETB"}}'
    expect: { outcome: succeeded, amount: ETB 1250.50 }
  - name: the envelope says success, but the payment failed
    is: status
    body: '{"status":"success","data":{"tx_ref":"sample-ref","status":"failed","amount":1250.5,"currency":"ETB"}}'
    expect: { outcome: failed }
  - name: a refund, which may be of a part
    is: status
    body: '{"status":"success","data":{"tx_ref":"sample-ref","status":"refunded","amount":1250.5,"currency":"ETB"}}'
    expect: { outcome: "succeeded, needs_person" }
  - name: a signed success
    is: callback
    headers:
      x-chapa-signature: 3e2e67165d1ed4da20219449d40d302e5256db5b2a937430e0b65bf78e72bfe1
    body: '{"tx_ref":"sample-ref","reference":"APk27xw90d","status":"success","amount":"1250.50","currency":"ETB","charge":"43.77","mode":"test","type":"API","event":"charge.success"}'
    expect: { proof: content, outcome: succeeded, amount: ETB 1250.50, our_ref: sample-ref, their_ref: APk27xw90d }
  - name: only the header that never changes
    is: callback
    headers:
      chapa-signature: 90451b5fe48fee01624053d82e473818563b6f61f96162863bec27a9768cb04e
    body: '{"tx_ref":"sample-ref","reference":"APk27xw90d","status":"success","amount":"1250.50","currency":"ETB","charge":"43.77","mode":"test","type":"API","event":"charge.success"}'
    expect: { proof: forged, outcome: rejected }
  - name: a payout made in the dashboard
    is: callback
    headers:
      x-chapa-signature: c233b9512d25f3039f6138de229f69c0dc79a971750ecbf049812a455cb4d184
    body: '{"type":"Payout","reference":"sample-ref","chapa_reference":"TRq55","status":"success","amount":"90.00","currency":"ETB"}'
    expect: { proof: content, outcome: ignored }
  - name: a payout is queued, which the envelope calls a success
    is: create
    of: payout
    request: { phone: "+251911000123", network: telebirr }
    body: '{"status":"success","message":"Transfer Queued Successfully","data":"sample-ref"}'
    expect: { outcome: pending }
  - name: a payout is paid
    is: status
    of: payout
    body: '{"status":"success","data":{"tx_ref":"sample-ref","chapa_transfer_id":"t-81","status":"success","amount":90,"currency":"ETB"}}'
    expect: { outcome: succeeded, amount: ETB 90.00 }
