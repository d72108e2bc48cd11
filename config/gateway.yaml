# yaml-language-server: $schema=schemas/gateway.schema.json
# A worked example. Only public_url and apps are required; `momogate init` writes a smaller start.
# In a value, ${NAME} reads the environment and ${file:PATH} reads a file. Durations take ms, s, m, h and d.

public_url: https://pay.example.com # where providers reach the gateway; https once an account is live
host: 127.0.0.1
port: 8080
admin: { host: 127.0.0.1, port: 8081 } # the console and metrics; off unless set
sso: # single sign-on to the console; docs/operators.md has the rest
  issuer: https://login.example.com
  client_id: momogate
  client_secret: ${SSO_CLIENT_SECRET}
  console_url: https://console.example.com
  roles: { operator: payments-ops, finance: finance, support: support }

database_url: ${DATABASE_URL} # left out: the embedded database, for test-mode accounts only
database_pool: 10
prepared_statements: true
data_keys: ["${DATA_KEY}"] # the first seals and any opens; required once an account is live

provider_timeout: 30s # work held by a dead instance is taken over a few seconds after this
reconcile:
  first_after: 20s # the first status query; the pause then doubles
  max_interval: 15m
  review_after: 1h # a transfer with no outcome by then becomes a case
retain_payloads: 90d

# Secret callback URLs are made with the first and accepted under any. "stored" is the one that the gateway made itself.
callback_secrets: [stored]
trusted_proxies: [127.0.0.1] # whose X-Forwarded-For is believed
log_level: info

apps:
  - id: remit
    api_keys:
      - ${REMIT_API_KEY}
      - { key: "${REMIT_REPORTING_KEY}", read_only: true }
    providers: [mpesa-ke, mtn-cm, stripe, paystack, chapa]
    webhook:
      url: https://app.example.com/hooks
      secrets: ["${REMIT_WEBHOOK_SECRET}"] # events are signed with each, so list two while rotating
      first_retry_after: 5s
    caps:
      - { type: payout, currency: KES, per_transfer: 150000, per_day: 20000000 }
    requests_per_second: 2000

# For requests that name no provider. The first route that fits is taken.
routes:
  - { country: KE, currency: KES, provider: mpesa-ke, fallbacks: [paystack] }
  - { country: CM, currency: XAF, network: mtn, provider: mtn-cm }
  - { type: collection, currency: [GBP, EUR, USD], max_amount: 5000, provider: stripe }
