# Every value here is made up.
settings: { secret_key: xendit-sample-key, callback_token: xendit-sample-token }
amounts: [{ wire: 250.5, means: PHP 250.50 }]
messages:
  - name: accepted
    is: create
    body: '{"id":"disb-7","reference_id":"sample-ref","status":"ACCEPTED","amount":250.5,"currency":"PHP"}'
    expect: { outcome: pending, their_ref: disb-7 }
  - name: paid
    is: status
    their_ref: disb-7
    body: '{"id":"disb-7","reference_id":"sample-ref","status":"SUCCEEDED","amount":250.5,"currency":"PHP"}'
    expect: { outcome: succeeded, amount: PHP 250.50 }
  - name: no such wallet
    is: search
    body: '{"data":[{"id":"disb-7","reference_id":"sample-ref","status":"FAILED","amount":250.5,"currency":"PHP","failure_code":"INVALID_DESTINATION"}]}'
    expect: { outcome: failed, failure: invalid_account }
  - name: never received
    is: search
    body: '{"data":[]}'
    expect: { outcome: not_found }
  - name: a callback with the token
    is: callback
    headers: { x-callback-token: xendit-sample-token }
    body: '{"event":"payout.reversed","data":{"id":"disb-7","reference_id":"sample-ref","status":"REVERSED","amount":250.5,"currency":"PHP"}}'
    expect: { proof: sender, outcome: reversed }
