title: Thunes
base_url: { test: https://api-mt.pre.thunes.com } # Thunes gives the live host with the account.
settings:
  api_key: the API key
  api_secret: the API secret
  source_currency: { about: "the currency of your balance at Thunes, such as USD", secret: false }
auth:
  basic: { user: "{{ settings.api_key }}", password: "{{ settings.api_secret }}" }
currencies: [KES, UGX, TZS, RWF, GHS, XOF, XAF, ZMW, ETB, PHP, BDT, PKR]
amounts: { unit: major }

payout:
  needs: [phone, sender.first_name, sender.last_name, sender.country, recipient.first_name, recipient.last_name]
  countries:
    {
      KE: KES,
      UG: UGX,
      TZ: TZS,
      RW: RWF,
      GH: GHS,
      SN: XOF,
      CI: XOF,
      BJ: XOF,
      CM: XAF,
      ZM: ZMW,
      ET: ETB,
      PH: PHP,
      BD: BDT,
      PK: PKR,
    }
  provider_fields:
    payer_id: { about: "Thunes's id for the wallet service, from its list of payers.", required: true }
    purpose_of_remittance: { about: "One of Thunes's purposes, such as FAMILY_SUPPORT.", required: true }
  rules:
    - field: provider_fields.payer_id
      must: "{{ provider_fields.payer_id.matches('^[1-9][0-9]{0,9}$') }}"
      message: Write the payer's id in digits.
  # A quotation and a transaction move no money. Both carry our reference, so Thunes refuses a repeat of either.
  prepare:
    - post: /v2/money-transfer/quotations
      json:
        external_id: "{{ our_ref }}"
        payer_id: "{{ number(provider_fields.payer_id) }}"
        mode: DESTINATION_AMOUNT
        transaction_type: C2C
        source:
          amount: "{{ null }}"
          currency: "{{ settings.source_currency }}"
          country_iso_code: "{{ alpha3(sender.country) }}"
        destination: { amount: "{{ number(amount) }}", currency: "{{ currency }}" }
      <<: &preparing
        duplicate: { errors.0.code: 1007001 }
        retry_later: { http_status: 429 }
        refused: { http_status: [400, 401, 403, 404] }
        read: { code: errors.0.code, message: errors.0.message }
    - post: /v2/money-transfer/quotations/ext-{{ our_ref }}/transactions
      json:
        external_id: "{{ our_ref }}"
        credit_party_identifier: { msisdn: "{{ phone.e164 }}" }
        sender:
          firstname: "{{ sender.first_name }}"
          lastname: "{{ sender.last_name }}"
          date_of_birth: "{{ sender.date_of_birth }}"
          nationality_country_iso_code: "{{ alpha3(sender.nationality) }}"
          country_iso_code: "{{ alpha3(sender.country) }}"
          address: "{{ sender.address }}"
          msisdn: "{{ sender.phone }}"
          id_type: "{{ sender.id_type.upperAscii() }}"
          id_number: "{{ sender.id_number }}"
        beneficiary:
          firstname: "{{ recipient.first_name }}"
          lastname: "{{ recipient.last_name }}"
          country_iso_code: "{{ alpha3(phone.country) }}"
        purpose_of_remittance: "{{ provider_fields.purpose_of_remittance }}"
        callback_url: "{{ callback_url }}"
      <<: *preparing
  create:
    post: /v2/money-transfer/transactions/ext-{{ our_ref }}/confirm
    duplicate: { errors.0.code: 1007002 }
    refused: { errors.0.code: [1007003, 1007004, 1008003] }
    resend: { same_ref_for: 1h }
    read: &transaction
      our_ref: external_id
      their_ref: id
      status: status_class
      amount: destination.amount
      currency: destination.currency
      fee: fee.amount
      fee_currency: fee.currency
      receipt: payer_transaction_reference
      payee: credit_party_identifier.msisdn
      code: [errors.0.code, status]
      message: [errors.0.message, status_message]
  status:
    get: /v2/money-transfer/transactions/ext-{{ our_ref }}
    # A transaction that is only "created" shows that the confirmation never arrived.
    not_found: "{{ has(body.errors) ? body.errors[0].code == '1008004' : body.status_class == '1' }}"
    read: *transaction
  callback:
    read: *transaction
  # In order from 1: created, confirmed, rejected, cancelled, submitted, available, completed, reversed and declined.
  statuses:
    { 1: pending, 2: pending, 3: failed, 4: cancelled, 5: pending, 6: pending, 7: succeeded, 8: reversed, 9: failed }
  failures:
    1003001: configuration_error
    1003002: invalid_request
    1003007: provider_unavailable
    1003008: invalid_amount
    1003011: amount_too_small
    1003012: limit_exceeded
    1007004: deadline_passed
    30000: declined_by_provider
    30200: invalid_account
    30201: account_blocked
    30210: invalid_account
    30305: limit_exceeded
    30320: limit_exceeded
    30400: provider_unavailable
    30500: provider_float_low
    40000: cancelled
    90000: declined_by_provider
    90200: invalid_account
    90201: account_blocked
    90210: invalid_account
    90305: limit_exceeded
    90320: limit_exceeded
    90400: provider_unavailable

balance:
  get: /v2/money-transfer/balances
  read: { amount: available, currency: currency }
redact: [sender, beneficiary]
