title: CamPay
country: CM
base_url:
  test: https://demo.campay.net/api
  live: https://www.campay.net/api
settings:
  username: the application's API user name
  password: the application's API password
  webhook_key: the application's webhook key
auth:
  login:
    post: /token/
    json: { username: "{{ settings.username }}", password: "{{ settings.password }}" }
    token: token
    scheme: Token
currencies: [XAF]
amounts: { unit: major }

collection:
  needs: [phone]
  networks: [mtn, orange]
  rules: &cameroon
    - field: phone
      must: "{{ phone.calling_code == '237' }}"
      message: CamPay reaches only numbers that start with +237.
  our_ref: { format: uuid }
  create:
    # This puts a prompt on the payer's phone, and no guard against repeats is known: it is never resent.
    post: /collect/
    json:
      external_reference: "{{ our_ref }}"
      amount: "{{ amount }}"
      currency: "{{ currency }}"
      from: "{{ phone.digits }}"
      description: "{{ default(description, 'Payment') }}"
    refused: { http_status: [400, 401, 403] }
    read:
      their_ref: reference
      instruction: "If no prompt appears, dial {{ body.ussd_code }}"
      code: error_code
      message: [message, detail]
  status:
    get: /transaction/{{ their_ref }}/
    not_found: { http_status: 404 }
    read: &transaction
      our_ref: external_reference
      their_ref: reference
      status: status
      amount: amount
      currency: currency
      receipt: operator_reference
  callback:
    when: { endpoint: collect }
    read: *transaction
  statuses: &statuses { PENDING: pending, SUCCESSFUL: succeeded, FAILED: failed }

payout:
  needs: [phone]
  networks: [mtn, orange]
  rules: *cameroon
  our_ref: { format: uuid }
  create:
    post: /withdraw/
    json:
      external_reference: "{{ our_ref }}"
      amount: "{{ amount }}"
      to: "{{ phone.digits }}"
      description: "{{ default(description, 'Payment') }}"
    refused: { http_status: [400, 401, 403] }
    read: { their_ref: reference, code: error_code, message: [message, detail] }
  status:
    get: /transaction/{{ their_ref }}/
    not_found: { http_status: 404 }
    read: *transaction
  callback:
    # A withdrawal that was made in the dashboard has no reference of ours.
    when: "{{ body.endpoint == 'withdraw' && size(body.external_reference) == 36 }}"
    read: *transaction
  statuses: *statuses

callbacks:
  signature: { scheme: jwt, field: signature, secret: webhook_key }
balance:
  get: /balance/
  read: { amount: total_balance }
