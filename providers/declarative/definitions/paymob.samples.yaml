# Every value here is made up.
settings:
  secret_key: paymob-sample-secret-key
  api_key: paymob-sample-api-key
  hmac_secret: paymob-sample-hmac-secret
  public_key: pk_sample
  integration_ids: [4410]
messages:
  - name: the page's URL is built here
    is: create
    http_status: 201
    body: '{"client_secret":"cs_71+d","intention_order_id":552901}'
    expect:
      {
        outcome: pending,
        their_ref: 552901,
        page: "https://accept.paymob.com/unifiedcheckout/?publicKey=pk_sample&clientSecret=cs_71%2Bd",
      }
  - name: paid
    is: status
    body: '{"id":918273,"amount_cents":64050,"currency":"EGP","order":{"id":552901},"pending":false,"is_voided":false,"is_refunded":false,"is_auth":false,"success":true}'
    expect: { outcome: succeeded, amount: EGP 640.50 }
  - name: a declined try leaves the page open
    is: status
    body: '{"id":918273,"amount_cents":64050,"currency":"EGP","order":{"id":552901},"pending":false,"is_voided":false,"is_refunded":false,"is_auth":false,"success":false}'
    expect: { outcome: declined }
  - name: the latest transaction is a void
    is: status
    body: '{"id":918290,"parent_transaction":918273,"has_parent_transaction":true,"amount_cents":64050,"currency":"EGP","order":{"id":552901,"amount_cents":64050},"pending":false,"is_voided":false,"is_refunded":false,"is_auth":false,"is_capture":false,"is_void":true,"is_refund":false,"success":true}'
    expect: { outcome: cancelled }
  - name: the latest transaction is a whole refund
    is: status
    body: '{"id":918290,"parent_transaction":918273,"has_parent_transaction":true,"amount_cents":64050,"currency":"EGP","order":{"id":552901,"amount_cents":64050},"pending":false,"is_voided":false,"is_refunded":false,"is_auth":false,"is_capture":false,"is_void":false,"is_refund":true,"success":true}'
    expect: { outcome: "succeeded, refunded", amount: EGP 640.50 }
  - name: the latest transaction is a refund of a part
    is: status
    body: '{"id":918290,"parent_transaction":918273,"has_parent_transaction":true,"amount_cents":10000,"currency":"EGP","order":{"id":552901,"amount_cents":64050},"pending":false,"is_voided":false,"is_refunded":false,"is_auth":false,"is_capture":false,"is_void":false,"is_refund":true,"success":true}'
    expect: { outcome: "succeeded, refunded, needs_person", amount: EGP 640.50 }
  - name: a refund that failed leaves it paid
    is: status
    body: '{"id":918290,"parent_transaction":918273,"has_parent_transaction":true,"amount_cents":10000,"currency":"EGP","order":{"id":552901,"amount_cents":64050},"pending":false,"is_voided":false,"is_refunded":false,"is_auth":false,"is_capture":false,"is_void":false,"is_refund":true,"success":false}'
    expect: { outcome: succeeded, amount: EGP 640.50 }
  - name: a void that failed is no decline
    is: status
    body: '{"id":918290,"parent_transaction":918273,"has_parent_transaction":true,"amount_cents":64050,"currency":"EGP","order":{"id":552901,"amount_cents":64050},"pending":false,"is_voided":false,"is_refunded":false,"is_auth":false,"is_capture":false,"is_void":true,"is_refund":false,"success":false}'
    expect: { outcome: needs_person }
  - name: a capture moves its own amount
    is: status
    body: '{"id":918290,"parent_transaction":918273,"has_parent_transaction":true,"amount_cents":50000,"currency":"EGP","order":{"id":552901,"amount_cents":64050},"pending":false,"is_voided":false,"is_refunded":false,"is_auth":false,"is_capture":true,"is_void":false,"is_refund":false,"success":true}'
    expect: { outcome: succeeded, amount: EGP 500.00 }
  - name: a flag is missing
    is: status
    body: '{"id":918273,"amount_cents":64050,"currency":"EGP","order":{"id":552901},"is_voided":false,"is_refunded":false,"is_auth":false,"success":true}'
    expect: { outcome: unknown }
  - name: a signed transaction
    is: callback
    query: "hmac=66485cb429267e94062b22e922975a6b09875f88d49547db67b80740eb4d76115be3f79b2772c01667a5a4503e386592a3f5f9737bc1a0cb36a02f380f30bbc9"
    body: '{"type":"TRANSACTION","obj":{"amount_cents":64050,"created_at":"2027-03-02T14:21:09","currency":"EGP","error_occured":false,"has_parent_transaction":false,"id":918273,"integration_id":4410,"is_3d_secure":true,"is_auth":false,"is_capture":false,"is_refunded":false,"is_standalone_payment":true,"is_voided":false,"order":{"id":552901},"owner":87,"pending":false,"source_data":{"pan":"4242","sub_type":"Visa","type":"card"},"success":true}}'
    expect: { proof: sender, outcome: ask, their_ref: 552901 }
  - name: the same signature on another amount
    is: callback
    query: "hmac=66485cb429267e94062b22e922975a6b09875f88d49547db67b80740eb4d76115be3f79b2772c01667a5a4503e386592a3f5f9737bc1a0cb36a02f380f30bbc9"
    body: '{"type":"TRANSACTION","obj":{"amount_cents":99900,"created_at":"2027-03-02T14:21:09","currency":"EGP","error_occured":false,"has_parent_transaction":false,"id":918273,"integration_id":4410,"is_3d_secure":true,"is_auth":false,"is_capture":false,"is_refunded":false,"is_standalone_payment":true,"is_voided":false,"order":{"id":552901},"owner":87,"pending":false,"source_data":{"pan":"4242","sub_type":"Visa","type":"card"},"success":true}}'
    expect: { proof: forged, outcome: rejected }
