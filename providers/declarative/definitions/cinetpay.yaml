title: CinetPay
base_url: { live: https://api-checkout.cinetpay.com/v2 }
settings:
  api_key: the API key
  site_id: { about: the id of your service, secret: false }
  secret_key: the secret key, which signs notifications
  channels: { about: "ALL, MOBILE_MONEY or CREDIT_CARD", secret: false, default: ALL }
auth:
  body: { apikey: "{{ settings.api_key }}", site_id: "{{ settings.site_id }}" }
currencies: [XOF, XAF, CDF, GNF]
amounts: { unit: major, decimals: 0, min: 100 }

collection:
  create:
    post: /payment
    json:
      transaction_id: "{{ our_ref }}"
      amount: "{{ number(amount) }}"
      currency: "{{ currency }}"
      description: "{{ default(plain(description, 100), 'Payment') }}"
      notify_url: "{{ callback_url }}"
      return_url: "{{ return_url }}"
      channels: "{{ settings.channels }}"
    accepted: { code: 201 }
    refused: { code: [608, 609, 613] }
    resend: new_page
    read: { page: data.payment_url, code: code, message: [description, message] }
  status:
    post: /payment/check
    json: { transaction_id: "{{ our_ref }}" }
    accepted: "{{ has(body.data.status) }}" # A reply with a status is usable, whatever its HTTP code.
    at: data
    read:
      # 623 and 662 mean that the payer has yet to act, whatever the status says.
      status: "{{ body.?code.orValue('') in ['623', '662'] || item.status.startsWith('WAITING_') ? 'PENDING' : item.status }}"
      amount: amount
      currency: currency
      receipt: operator_id
      code: $.code
      message: $.message
  callback:
    read: { our_ref: cpm_trans_id } # The callback has no reliable status, so it only triggers a query.
  statuses: { PENDING: pending, ACCEPTED: succeeded, REFUSED: failed }
  failures:
    600: declined_by_provider
    602: insufficient_funds
    604: wrong_pin
    608: invalid_request
    609: configuration_error
    613: configuration_error
    627: declined_by_customer
  give_up_after: 1h

callbacks:
  format: form
  signature:
    scheme: hmac
    header: x-token
    secret: secret_key
    fields: >-
      cpm_site_id cpm_trans_id cpm_trans_date cpm_amount cpm_currency signature payment_method cel_phone_num
      cpm_phone_prefixe cpm_language cpm_version cpm_payment_config cpm_page_action cpm_custom cpm_designation
      cpm_error_message
check:
  post: /payment/check
  json: { transaction_id: credentials-check }
  accepted: "{{ !(body.code in ['608', '609', '613', '624', '701']) }}"
