# yaml-language-server: $schema=../schemas/account.schema.json
# The file's name is the account's id. Set-up notes: providers/mpesa/README.md.
adapter: mpesa
mode: test # or live
incoming_app: remit # the app that is credited with unsolicited pay bill and till payments
limits: { per_second: 20, concurrent: 10 } # across all instances
settings:
  consumer_key: ${MPESA_CONSUMER_KEY}
  consumer_secret: ${MPESA_CONSUMER_SECRET}
  shortcode: "600100"
  passkey: ${MPESA_PASSKEY}
  # For payouts, refunds, balances and C2B:
  initiator_name: apiop
  security_credential: ${MPESA_SECURITY_CREDENTIAL}
