# momogate's main file. Each provider account has a file of its own in providers/.
# In a value, ${NAME} reads the environment and ${file:PATH} reads a file. Every key is in docs/configuration.md.

# Where providers reach this gateway. It must be https once an account is live.
public_url: http://127.0.0.1:8080
host: 127.0.0.1
port: 8080

# Without this, the embedded database is used, which serves test-mode accounts only.
# database_url: ${DATABASE_URL}

# Seals what the database must not give away. Keep a copy apart from its backups: without it, that data is lost.
data_keys: ["${file:secrets/data_key}"]

# The console and metrics. `momogate operators add` makes a way in.
# admin: { host: 127.0.0.1, port: 8081 }

apps:
  - id: remit
    api_keys: ["${file:secrets/remit.api_key}"]
    # The accounts that this app may use. `momogate providers add` writes one.
    providers: []
    # Without a webhook, the app reads GET /v1/events.
    # webhook:
    #   url: http://127.0.0.1:3000/hooks
    #   secrets: ["${file:secrets/remit.webhook_secret}"]
