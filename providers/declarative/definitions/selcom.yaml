title: Selcom
country: TZ
base_url:
  test: https://apigwtest.selcommobile.com
  live: https://apigw.selcommobile.com
settings:
  api_key: the API key
  api_secret: the API secret
  vendor: { about: the float account's id, secret: false }
  pin: the float account's PIN
auth:
  headers:
    Authorization: SELCOM {{ bytes(settings.api_key).base64() }}
    Timestamp: '{{ in_zone(now.iso, "Africa/Dar_es_Salaam", "yyyy-MM-dd''T''HH:mm:ssZZ") }}'
    Signed-Fields: "{{ field_names.join(',') }}"
    Digest-Method: HS256
    Digest: >-
      {{ hmac('sha256', settings.api_secret,
      'timestamp=' + in_zone(now.iso, 'Africa/Dar_es_Salaam', "yyyy-MM-dd'T'HH:mm:ssZZ")
      + field_names.map(name, '&' + name + '=' + fields[name]).join('')).base64() }}
currencies: [TZS]
amounts: { unit: major, decimals: 0, min: 1000 }

payout:
  needs: [phone]
  countries: { TZ: TZS }
  networks:
    TZ: { vodacom: VMCASHIN, airtel: AMCASHIN, yas: TPCASHIN, halotel: HPCASHIN }
  our_ref: { length: 20 }
  create:
    post: /v1/walletcashin/process
    json:
      transid: "{{ our_ref }}"
      utilitycode: "{{ network_code }}"
      utilityref: "{{ phone.digits }}"
      amount: "{{ number(amount) }}"
      vendor: "{{ settings.vendor }}"
      pin: "{{ settings.pin }}"
    duplicate: "{{ body.result == 'FAIL' && body.message.lowerAscii().contains('duplicate') }}"
    # Selcom's own example of code 403 is "no response from upstream", which may have paid.
    refused: "{{ body.result == 'FAIL' && (body.resultcode != '403' || http_status in [401, 403]) }}"
    accepted: "{{ http_status < 300 && body.result != 'FAIL' }}"
    read: { our_ref: transid, their_ref: reference, status: resultcode, amount: not_reported, message: message }
  status:
    get: /v1/walletcashin/query
    query: { transid: "{{ our_ref }}" }
    # FAIL can be about the query itself. It fails the payout only if the reply names a payment and has no query error.
    accepted: >-
      {{ http_status == 200 && (body.result != 'FAIL' || (body.reference != '' && body.reference != null
      && !(body.resultcode in ['401', '403', '404']) && !body.message.lowerAscii().matches('found|exist|no record'))) }}
    read:
      our_ref: transid
      status: "{{ body.result == 'FAIL' ? 'FAIL' : body.resultcode }}"
      amount: not_reported
      receipt: data.0.receipt
      message: message
  statuses: { "000": succeeded, 111: pending, 927: pending, 999: pending, FAIL: failed }
  wallet_holder:
    get: /v1/walletcashin/namelookup
    query:
      utilitycode: "{{ network_code }}"
      utilityref: "{{ phone.digits }}"
      transid: "{{ cut(replace(nonce, '-', ''), 20) }}"
    accepted: { resultcode: "000" }
    read: { name: data.0.name }
    except: [vodacom]

balance:
  post: /v1/vendor/balance
  json:
    { vendor: "{{ settings.vendor }}", pin: "{{ settings.pin }}", transid: "{{ cut(replace(nonce, '-', ''), 20) }}" }
  accepted: { resultcode: "000" }
  at: data
  read: { amount: balance }
