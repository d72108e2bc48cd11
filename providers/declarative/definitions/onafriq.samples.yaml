# Every value here is made up.
amounts: [{ wire: 1500, means: UGX 1500 }]
messages:
  - name: acknowledged
    is: create
    body: '{"details":{"transResponse":[{"thirdPartyId":"sample-ref","status":{"code":"100","message":"-"}}]}}'
    expect: { outcome: pending }
  - name: refused
    is: create
    body: '{"details":{"transResponse":[{"thirdPartyId":"sample-ref","status":{"code":"101","message":"-","messageDetail":"MfsSign is invalid"}}]}}'
    expect: { outcome: refused }
  - name: a repeat, which is no refusal
    is: create
    body: '{"details":{"transResponse":[{"thirdPartyId":"sample-ref","status":{"code":"101","message":"-","messageDetail":"Transaction already exist with given ThirdParty"}}]}}'
    expect: { outcome: ask }
  - name: paid
    is: callback
    body: '{"thirdPartyTransId":"sample-ref","mfsTransId":"5501","status":{"code":"MR101","message":"-"}}'
    expect: { proof: content, outcome: succeeded, amount: not_reported }
  - name: failed
    is: callback
    body: '{"thirdPartyTransId":"sample-ref","mfsTransId":"5501","status":{"code":"ER103","message":"-"}}'
    expect: { outcome: failed }
  - name: still open
    is: callback
    body: '{"thirdPartyTransId":"sample-ref","mfsTransId":"5501","status":{"code":"MR103","message":"-"}}'
    expect: { outcome: pending }
