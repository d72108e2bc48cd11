# Every value here is made up.
settings:
  api_key: cinetpay-sample-api-key
  site_id: 731550
  secret_key: cinetpay-sample-secret-key
messages:
  - name: the code says that the payer has yet to act
    is: status
    body: '{"code":"623","message":"WAITING_CUSTOMER_TO_VALIDATE","data":{"status":"REFUSED","amount":"500","currency":"XOF"}}'
    expect: { outcome: pending }
  - name: a page is made
    is: create
    body: '{"code":"201","data":{"payment_url":"https://checkout.example/payment/5e1a"}}'
    expect: { outcome: pending, page: https://checkout.example/payment/5e1a }
  - name: a refusal inside HTTP 200
    is: create
    body: '{"code":"609","message":"AUTH_NOT_FOUND"}'
    expect: { outcome: refused, failure: configuration_error }
  - name: one of the waiting statuses
    is: status
    body: '{"code":"662","data":{"status":"WAITING_CUSTOMER_TO_VALIDATE","amount":"12000","currency":"XOF"}}'
    expect: { outcome: pending }
  - name: paid
    is: status
    body: '{"code":"00","data":{"status":"ACCEPTED","amount":"12000","currency":"XOF","operator_id":"OM2703.77"}}'
    expect: { outcome: succeeded, amount: XOF 12000 }
  - name: the wallet is short
    is: status
    body: '{"code":"602","message":"INSUFFICIENT_BALANCE","data":{"status":"REFUSED"}}'
    expect: { outcome: failed, failure: insufficient_funds }
  - name: a signed notification
    is: callback
    headers:
      x-token: 507694148d00096e1c8f2ad69fe84a9edba41f86882835bd598b8addd80c0610
    body: "cpm_site_id=731550&cpm_trans_id=sample-ref&cpm_trans_date=2027-03-02+14%3A21%3A09&cpm_amount=12000&cpm_currency=XOF&payment_method=OM&cpm_designation=D%C3%A9p%C3%B4t"
    expect: { proof: sender, outcome: ask, our_ref: sample-ref }
  - name: a signed field was changed
    is: callback
    headers:
      x-token: 507694148d00096e1c8f2ad69fe84a9edba41f86882835bd598b8addd80c0610
    body: "cpm_site_id=731550&cpm_trans_id=sample-ref&cpm_trans_date=2027-03-02+14%3A21%3A09&cpm_amount=92000&cpm_currency=XOF&payment_method=OM&cpm_designation=D%C3%A9p%C3%B4t"
    expect: { proof: forged, outcome: rejected }
  - name: the empty call that tests the URL
    is: callback
    method: GET
    expect: { proof: unsigned, outcome: ignored }
