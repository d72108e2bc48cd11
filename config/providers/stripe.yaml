# yaml-language-server: $schema=../schemas/account.schema.json
# Set-up notes: providers/stripe/README.md.
adapter: stripe
mode: test
settings:
  secret_key: ${STRIPE_SECRET_KEY}
  webhook_secrets: ["${STRIPE_WEBHOOK_SECRET}"] # list both secrets while you rotate
