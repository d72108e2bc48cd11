title: GSMA Mobile Money API
base_url: {} # Each operator has its own, which ends with the version and /mm.
settings:
  client_id: the client's id, for HTTP Basic
  client_secret: the client's secret
  api_key: the API key
  account_id: { about: the id of the account that pays, secret: false }
  wallet_country: { about: "the operator's country, such as KE", secret: false }
  wallet_currency: { about: "the operator's currency, such as KES", secret: false }
auth:
  basic: { user: "{{ settings.client_id }}", password: "{{ settings.client_secret }}" }
  headers: { X-API-Key: "{{ settings.api_key }}", X-Date: "{{ now.iso }}" }
currencies: [KES, UGX, TZS, RWF, GHS, XOF, XAF, ZMW, MWK, MGA, MZN, ETB, PKR, BDT, USD]
amounts: { unit: major, padded: true }

payout:
  needs: [phone]
  rules:
    - field: currency
      must: "{{ currency == settings.wallet_currency }}"
      message: This account pays in another currency.
    - field: phone
      must: "{{ phone.country == settings.wallet_country }}"
      message: This account pays in another country.
  our_ref: { format: uuid }
  create:
    # Operators differ in whether they refuse a correlation id that they have seen, so it is never resent.
    post: /transactions/type/disbursement
    headers: { X-CorrelationID: "{{ our_ref }}", X-Callback-URL: "{{ callback_url }}" }
    json:
      requestingOrganisationTransactionReference: "{{ our_ref }}"
      amount: "{{ amount }}"
      currency: "{{ currency }}"
      debitParty: [{ key: accountid, value: "{{ settings.account_id }}" }]
      creditParty: [{ key: msisdn, value: "{{ phone.e164 }}" }]
      descriptionText: "{{ cut(description, 160) }}"
    duplicate: { errorCode: duplicateRequest }
    retry_later: { errorCode: rateLimitError }
    refused: { errorCategory: [businessRule, validation, authorisation, identification] }
    save: { request: serverCorrelationId }
    read: &transaction
      our_ref: requestingOrganisationTransactionReference
      their_ref: transactionReference
      status: [transactionStatus, status] # The transaction's status, or the request's if there is no transaction.
      amount: amount
      currency: currency
      receipt: transactionReceipt
      payee: "{{ body.creditParty.filter(party, party.key == 'msisdn')[0].value }}"
      code: [errorCode, error.errorCode]
      message: [errorDescription, error.errorDescription]
  # A request's state has no amount, so the transaction that it made is fetched too.
  status:
    get: /requeststates/{{ saved.request }}
    follow: &made "/transactions/{{ body.objectReference }}"
    read: *transaction
  search:
    get: /responses/{{ our_ref }}
    not_found: { http_status: 404 }
    follow: [link, *made]
    read: *transaction
  callback:
    read: *transaction
  statuses: { pending: pending, completed: succeeded, failed: failed }
  failures:
    genericError: declined_by_provider
    insufficientFunds: provider_float_low
    identifierError: invalid_account
    incorrectState: account_blocked
    lessThanTransactionMinValue: amount_too_small
    greaterThanTransactionMaxValue: limit_exceeded
    maxBalanceExceeded: limit_exceeded
    dailyValueLimitExceeded: limit_exceeded
    dailyVolumeLimitExceeded: limit_exceeded
    clientAuthorisationError: configuration_error
    requestingPartyAuthorisationError: configuration_error

balance:
  get: /accounts/accountid/{{ settings.account_id }}/balance
  read: { amount: [availableBalance, currentBalance], currency: currency }
