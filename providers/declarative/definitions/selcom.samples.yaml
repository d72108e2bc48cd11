# Every value here is made up.
amounts: [{ wire: 8000, means: TZS 8000 }]
messages:
  - name: paid
    is: create
    body: '{"resultcode":"000","result":"SUCCESS","message":"-","reference":"0271"}'
    expect: { outcome: succeeded, their_ref: "0271" }
  - name: ambiguous
    is: create
    body: '{"resultcode":"999","result":"AMBIGOUS","message":"-"}'
    expect: { outcome: pending }
  - name: no response from upstream
    is: create
    body: '{"resultcode":"403","result":"FAIL","message":"-","reference":"0272"}'
    expect: { outcome: no_answer }
  - name: the payment failed
    is: status
    body: '{"resultcode":"051","result":"FAIL","message":"Wallet is full","reference":"0273"}'
    expect: { outcome: failed }
  - name: the query failed
    is: status
    body: '{"resultcode":"050","result":"FAIL","message":"Transaction not found","reference":"0274"}'
    expect: { outcome: no_answer }
  - name: the balance
    is: balance
    body: '{"resultcode":"000","result":"SUCCESS","message":"-","data":[{"balance":"90000"}]}'
    expect: { amount: TZS 90000.00 }
