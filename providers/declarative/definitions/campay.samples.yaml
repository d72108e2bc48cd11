# Every value here is made up.
settings:
  username: campay-sample-user
  password: campay-sample-password
  webhook_key: campay-sample-webhook-key
amounts: [{ wire: 2750, means: XAF 2750 }]
messages:
  - name: a prompt is sent
    is: create
    body: '{"reference":"7be0c1d2-58aa-4f03-9c44-06e1f2ab9d37","ussd_code":"*126#","operator":"MTN"}'
    expect: { outcome: pending, their_ref: 7be0c1d2-58aa-4f03-9c44-06e1f2ab9d37 }
  - name: paid
    is: status
    their_ref: 7be0c1d2-58aa-4f03-9c44-06e1f2ab9d37
    body: '{"endpoint":"collect","reference":"7be0c1d2-58aa-4f03-9c44-06e1f2ab9d37","external_reference":"sample-ref","status":"SUCCESSFUL","amount":2750.0,"currency":"XAF"}'
    expect: { outcome: succeeded, amount: XAF 2750 }
  - name: a callback by GET
    is: callback
    method: GET
    query: "endpoint=collect&reference=7be0c1d2-58aa-4f03-9c44-06e1f2ab9d37&external_reference=sample-ref&status=SUCCESSFUL&amount=2750&currency=XAF&signature=eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJzb3VyY2UiOiJzYW1wbGUifQ.MBva5pzx_s77oZ3WFe7oYFnJuuOboFDNWOsGJyoqC1I"
    expect: { proof: sender, outcome: succeeded, our_ref: sample-ref }
  - name: a callback by POST
    is: callback
    body: '{"endpoint":"collect","reference":"7be0c1d2-58aa-4f03-9c44-06e1f2ab9d37","external_reference":"sample-ref","status":"FAILED","amount":"2750","currency":"XAF","signature":"eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJzb3VyY2UiOiJzYW1wbGUifQ.MBva5pzx_s77oZ3WFe7oYFnJuuOboFDNWOsGJyoqC1I"}'
    expect: { proof: sender, outcome: failed, our_ref: sample-ref }
  - name: a token that says it needs no signature
    is: callback
    body: '{"endpoint":"collect","reference":"7be0c1d2-58aa-4f03-9c44-06e1f2ab9d37","external_reference":"sample-ref","status":"SUCCESSFUL","amount":"2750","currency":"XAF","signature":"eyJhbGciOiJub25lIn0.e30."}'
    expect: { proof: forged, outcome: rejected }
  - name: a payout is taken
    is: create
    of: payout
    body: '{"reference":"0c4d7e11-93b2-4a55-8f60-2d1e7a90bc34"}'
    expect: { outcome: pending, their_ref: 0c4d7e11-93b2-4a55-8f60-2d1e7a90bc34 }
