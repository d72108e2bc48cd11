title: Vodacom M-Pesa
country: TZ
base_url:
  test: https://openapi.m-pesa.com/sandbox/ipg/v2/vodacomTZN
  live: https://openapi.m-pesa.com/openapi/ipg/v2/vodacomTZN
settings:
  api_key: the application's API key
  public_key: { about: "the platform's public key for this mode, as the portal shows it", secret: false }
  shortcode: { about: the service provider code, secret: false }
auth:
  headers: { Origin: "*" }
  login:
    get: /getSession/
    headers:
      Origin: "*"
      Authorization: "Bearer {{ rsa('pkcs1', settings.public_key, settings.api_key).base64() }}"
    token: "{{ rsa('pkcs1', settings.public_key, body.output_SessionID).base64() }}"
    lasts: 30m
    renew_after: 1m # A new session can take half a minute to start working.
    # A payment that failed is answered with 401 too, but with a code, and must not be sent again.
    dead: &turned_away "{{ http_status == 401 && !has(body.output_ResponseCode) }}"
currencies: [TZS]
amounts: { unit: major, decimals: 0 }

payout:
  needs: [phone]
  countries: { TZ: TZS }
  networks: { TZ: [vodacom] }
  our_ref: { length: 20 }
  create:
    post: /b2cPayment/
    json:
      input_Amount: "{{ amount }}"
      input_Country: TZN
      input_Currency: "{{ currency }}"
      input_CustomerMSISDN: "{{ phone.digits }}"
      input_ServiceProviderCode: "{{ settings.shortcode }}"
      input_ThirdPartyConversationID: "{{ our_ref }}"
      input_TransactionReference: "{{ our_ref }}"
      input_PaymentItemsDesc: "{{ default(plain(description, 100), 'Payment') }}"
    duplicate: { output_ResponseCode: INS-10 }
    retry_later: *turned_away
    # An internal error (INS-1) and a timeout (INS-9) are left out, since either may have paid.
    refused:
      { output_ResponseCode: [INS-6, INS-13, INS-15, INS-17, INS-20, INS-21, INS-26, INS-996, INS-2006, INS-2051] }
    accepted: { output_ResponseCode: INS-0 }
    read:
      our_ref: output_ThirdPartyConversationID
      # An application that is set to work asynchronously gets INS-0 before anything is paid, but no transaction id.
      status: "{{ body.?output_TransactionID.orValue('') in ['', 'N/A', null] ? 'Accepted' : 'Completed' }}"
      amount: not_reported
      receipt: output_TransactionID
      code: output_ResponseCode
      message: output_ResponseDesc
  status:
    get: /queryTransactionStatus/
    query:
      input_QueryReference: "{{ our_ref }}"
      input_Country: TZN
      input_ServiceProviderCode: "{{ settings.shortcode }}"
      input_ThirdPartyConversationID: "{{ replace(nonce, '-', '') }}"
    accepted: { output_ResponseCode: INS-0 }
    read: { status: output_ResponseTransactionStatus, amount: not_reported, receipt: output_OriginalTransactionID }
  statuses:
    { Accepted: pending, Pending: pending, Completed: succeeded, Failed: failed, Cancelled: cancelled, Expired: failed }
  failures:
    INS-6: declined_by_provider
    INS-13: configuration_error
    INS-15: invalid_amount
    INS-17: invalid_request
    INS-20: invalid_request
    INS-21: invalid_request
    INS-26: configuration_error
    INS-996: account_blocked
    INS-2006: provider_float_low
    INS-2051: invalid_account
