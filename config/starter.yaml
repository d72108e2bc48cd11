# momogate's main file. Each provider account has a file of its own in providers/.
# In a value, ${NAME} reads an environment variable and ${file:PATH} reads a file.
# docs/configuration.md lists every key.

# Where providers reach this gateway. It must be https once an account is live.
public_url: http://127.0.0.1:8080
host: 127.0.0.1
port: 8080

# Your PostgreSQL database. Without it, the gateway uses an embedded database, which allows only test accounts.
# database_url: ${DATABASE_URL}

# This key encrypts personal data and secrets in the database. If you lose it, you lose that data.
# Keep a copy, and store it separately from the database's backups.
data_keys: ["${file:secrets/data_key}"]

# Uncomment this to serve the console and metrics. `momogate operators add NAME` then creates a sign-in.
# admin: { host: 127.0.0.1, port: 8081 }

apps:
  - id: remit
    api_keys: ["${file:secrets/remit.api_key}"]
    # The ids of the accounts that this app may use. `momogate providers add` creates an account's file.
    providers: []
    # Where to post this app's events. Without a webhook, the app reads them from GET /v1/events.
    # webhook:
    #   url: http://127.0.0.1:3000/hooks
    #   secrets: ["${file:secrets/remit.webhook_secret}"]
