# yaml-language-server: $schema=../schemas/account.schema.json
# Set-up notes: providers/paystack/README.md.
adapter: paystack
mode: test
country: GH # phone numbers without a country code are read as Ghanaian
settings:
  secret_key: ${PAYSTACK_SECRET_KEY}
