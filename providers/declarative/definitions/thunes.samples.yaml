# Every value here is made up.
amounts: [{ wire: 1500, means: KES 1500 }]
messages:
  - name: the transaction was already made
    is: prepare
    step: 2
    http_status: 400
    body: '{"errors":[{"code":"1007001","message":"Refused"}]}'
    expect: { outcome: prepared }
  - name: the amount is too small
    is: prepare
    http_status: 400
    body: '{"errors":[{"code":"1003011","message":"Refused"}]}'
    expect: { outcome: refused, failure: amount_too_small }
  - name: confirmed
    is: create
    body: '{"id":4107,"external_id":"sample-ref","status_class":"2","status":"20000","destination":{"amount":1500,"currency":"KES"},"fee":{"amount":1.5,"currency":"GBP"}}'
    expect: { outcome: pending, their_ref: 4107 }
  - name: made, and never confirmed
    is: status
    body: '{"id":4107,"external_id":"sample-ref","status_class":"1","status":"10000","destination":{"amount":1500,"currency":"KES"},"fee":{"amount":1.5,"currency":"GBP"}}'
    expect: { outcome: not_found }
  - name: completed, with a fee in another currency
    is: status
    body: '{"id":4107,"external_id":"sample-ref","status_class":"7","status":"70000","destination":{"amount":1500,"currency":"KES"},"fee":{"amount":1.5,"currency":"GBP"}}'
    expect: { outcome: succeeded, amount: KES 1500.00, fee: GBP 1.50 }
  - name: declined
    is: callback
    body: '{"id":4107,"external_id":"sample-ref","status_class":"9","status":"90200","destination":{"amount":1500,"currency":"KES"},"fee":{"amount":1.5,"currency":"GBP"}}'
    expect: { proof: unsigned, outcome: failed, failure: invalid_account }
