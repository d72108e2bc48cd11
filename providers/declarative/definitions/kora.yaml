title: Kora
base_url: https://api.korapay.com/merchant/api/v1
settings:
  secret_key: { about: the secret key, test_mark: sk_test_, live_mark: sk_live_ }
auth:
  headers: { Authorization: "Bearer {{ settings.secret_key }}" }
currencies: [NGN, KES, GHS]
amounts: { unit: major }

payout:
  needs: [phone]
  countries: { NG: NGN, KE: KES, GH: GHS }
  networks:
    KE: { mpesa: safaricom-ke, airtel: airtel-ke }
    GH: { mtn: mtn-gh, telecel: vodafone-gh }
  banks:
    NG: ["011", "032", "033", "035", "044", "050", "057", "058", "070", "076", "082", "214", "221", "232"]
  create:
    post: /transactions/disburse
    json:
      reference: "{{ our_ref }}"
      destination:
        type: "{{ bank.code == '' ? 'mobile_money' : 'bank_account' }}"
        amount: "{{ number(amount) }}"
        currency: "{{ currency }}"
        narration: "{{ plain(description, 100) }}"
        bank_account: { $if: "{{ bank.code != '' }}", bank: "{{ bank.code }}", account: "{{ bank.account_number }}" }
        mobile_money:
          { $if: "{{ bank.code == '' }}", operator: "{{ network_code }}", mobile_number: "{{ phone.digits }}" }
        customer: { name: "{{ name }}", email: "{{ default(email, our_ref + '@example.com') }}" }
    duplicate: "{{ http_status >= 400 && body.message.lowerAscii().contains('duplicate') }}"
    refused: { http_status: [400, 401, 403, 409, 422], status: false }
    at: data
    read: &payout
      our_ref: reference
      status: status
      amount: amount
      currency: currency
      fee: fee
      message: [message, $.message]
  status:
    get: /transactions/{{ our_ref }}
    not_found: { http_status: 404, status: false }
    at: data
    read: *payout
  callback:
    # The signature covers only data, which does not say whether money went in or out. So a callback is a cue.
    when: { event: [transfer.success, transfer.failed] }
    at: data
    read: *payout
  statuses: { pending: pending, processing: pending, success: succeeded, failed: failed }
  bank_holder:
    post: /misc/banks/resolve
    json: { bank: "{{ bank.code }}", account: "{{ bank.account_number }}" }
    not_found: { http_status: [400, 404], status: false }
    read: { name: data.account_name }

callbacks:
  signature: { scheme: hmac, header: x-korapay-signature, secret: secret_key, member: data }
balance:
  get: /balances
  at: data
  read: { amount: available_balance }
redact: [bank_account, customer, account_name, account_number]
