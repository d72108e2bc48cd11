# Every value here is made up.
settings: { secret_key: kora-sample-key }
amounts: [{ wire: "1500.00", means: NGN 1500 }]
messages:
  - name: taken
    is: create
    request: { country: NG, bank: { code: "058", account_number: "0000000001" } }
    body: '{"status":true,"data":{"reference":"sample-ref","status":"processing","amount":"1500.00","fee":"15.00","currency":"NGN"}}'
    expect: { outcome: pending }
  - name: a bad account
    is: create
    http_status: 409
    body: '{"status":false,"message":"Invalid account"}'
    expect: { outcome: refused }
  - name: paid
    is: status
    body: '{"status":true,"data":{"reference":"sample-ref","status":"success","amount":"1500.00","fee":"15.00","currency":"NGN"}}'
    expect: { outcome: succeeded, amount: NGN 1500.00, fee: NGN 15.00 }
  - name: a signed success
    is: callback
    headers: { x-korapay-signature: e3db24476c26e5f6e1fc6cb2145b7c627cdb7709db0d6dc6c82c48005e763d71 }
    body: '{"event":"transfer.success","data":{"reference":"sample-ref","status":"success","amount":"1500.00","fee":"15.00","currency":"NGN"}}'
    expect: { proof: sender, outcome: succeeded }
  - name: other data under that signature
    is: callback
    headers: { x-korapay-signature: e3db24476c26e5f6e1fc6cb2145b7c627cdb7709db0d6dc6c82c48005e763d71 }
    body: '{"event":"transfer.failed","data":{"reference":"sample-ref","status":"failed","amount":"1500.00","fee":"15.00","currency":"NGN"}}'
    expect: { proof: forged }
