# Every value here is made up.
amounts: [{ wire: "150.00", means: KES 150 }]
messages:
  - name: taken
    is: create
    http_status: 202
    body: '{"serverCorrelationId":"s-1","status":"pending"}'
    expect: { outcome: pending }
  - name: too little float
    is: create
    http_status: 400
    body: '{"errorCategory":"businessRule","errorCode":"insufficientFunds"}'
    expect: { outcome: refused, failure: provider_float_low }
  - name: the request is complete, and its transaction has the amount
    is: status
    followed: ['{"transactionReference":"T-31","transactionStatus":"completed","amount":"150.00","currency":"KES"}']
    body: '{"status":"completed","objectReference":"T-31"}'
    expect: { outcome: succeeded, amount: KES 150.00 }
  - name: complete, with no transaction to show for it
    is: status
    body: '{"status":"completed"}'
    expect: { outcome: no_answer }
  - name: found after a lost reply
    is: search
    followed: ['{"transactionReference":"T-31","transactionStatus":"completed","amount":"150.00","currency":"KES"}']
    body: '{"link":"/transactions/T-31"}'
    expect: { outcome: succeeded, their_ref: T-31 }
