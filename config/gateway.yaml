# yaml-language-server: $schema=schemas/gateway.schema.json
# A full example. Only public_url and apps are required, and `momogate init` writes a smaller file to start from.
# In a value, ${NAME} reads an environment variable and ${file:PATH} reads a file. Durations take ms, s, m, h or d.
# docs/configuration.md lists every key.

public_url: https://pay.example.com # where providers reach the gateway; must be https once an account is live
host: 127.0.0.1
port: 8080
admin: { host: 127.0.0.1, port: 8081 } # serves the console and metrics, which are off without it
sso: # single sign-on for the console; see docs/operators.md
  issuer: https://login.example.com
  client_id: momogate
  client_secret: ${SSO_CLIENT_SECRET}
  console_url: https://console.example.com
  roles: { operator: payments-ops, finance: finance, support: support }

# Without database_url, the gateway uses an embedded database, which allows only test accounts.
database_url: ${DATABASE_URL}
database_pool: 10
prepared_statements: true

# These keys encrypt personal data and secrets in the database, and are required once an account is live.
# The gateway encrypts with the first key, and decrypts with any of them.
data_keys: ["${DATA_KEY}"]

provider_timeout: 30s # the longest wait for a provider's reply
reconcile:
  first_after: 20s # the wait before a transfer's first status query; it doubles after each query
  max_interval: 15m # the longest wait between queries
  review_after: 1h # a transfer that has no outcome after this long gets a case
retain_payloads: 90d # how long callback bodies, and requests to providers with their replies, are kept
# retain_history: 400d # prunes the timelines and delivered events of long-closed transfers; off unless set

# The gateway makes secret callback URLs from the first secret, and accepts URLs made from any of them.
# "stored" stands for a secret that the gateway generated and keeps in its database.
callback_secrets: [stored]
trusted_proxies: [127.0.0.1] # the proxies whose X-Forwarded-For header is trusted
log_level: info

apps:
  - id: remit
    api_keys:
      - ${REMIT_API_KEY}
      - { key: "${REMIT_REPORTING_KEY}", read_only: true }
    providers: [mpesa-ke, mtn-cm, stripe, paystack, chapa]
    webhook:
      url: https://app.example.com/hooks
      secrets: ["${REMIT_WEBHOOK_SECRET}"] # events are signed with every secret, so list two while you rotate
      first_retry_after: 5s
    caps:
      - { type: payout, currency: KES, per_transfer: 150000, per_day: 20000000 }
    requests_per_second: 2000

# Routes choose the account for a request that names no provider. The gateway uses the first route that fits.
routes:
  - { country: KE, currency: KES, provider: mpesa-ke, fallbacks: [paystack] }
  - { country: CM, currency: XAF, network: mtn, provider: mtn-cm }
  - { type: collection, currency: [GBP, EUR, USD], max_amount: 5000, provider: stripe }
