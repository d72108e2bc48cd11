# Every value here is made up.
amounts: [{ wire: 5000, means: TZS 5000 }]
messages:
  - name: paid
    is: create
    http_status: 201
    body: '{"output_ResponseCode":"INS-0","output_TransactionID":"9XK41"}'
    expect: { outcome: succeeded }
  - name: taken, by an asynchronous application
    is: create
    http_status: 201
    body: '{"output_ResponseCode":"INS-0"}'
    expect: { outcome: pending }
  - name: failed, which is answered with 401
    is: create
    http_status: 401
    body: '{"output_ResponseCode":"INS-6"}'
    expect: { outcome: refused, failure: declined_by_provider }
  - name: timed out
    is: create
    http_status: 408
    body: '{"output_ResponseCode":"INS-9"}'
    expect: { outcome: no_answer }
  - name: completed
    is: status
    body: '{"output_ResponseCode":"INS-0","output_ResponseTransactionStatus":"Completed"}'
    expect: { outcome: succeeded }
