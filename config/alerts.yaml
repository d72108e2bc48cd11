# Example Prometheus alert rules. Scrape /metrics on the admin listener of every instance, as the job "momogate".
# Most gauges are read from the shared database, so every instance reports the same value. Use max, and never sum.
# The thresholds are starting points, and assume the default review_after of an hour. See docs/monitoring.md.
groups:
  - name: momogate
    rules:
      - alert: MomogateDown
        expr: absent(up{job="momogate"} == 1)
        for: 1m
        labels: { severity: page }
        annotations:
          summary: No instance is answering. Callbacks are being missed, and some providers send each only once.

      - alert: MomogateDatabaseDown
        expr: momogate_database_up == 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} cannot write to the database, and is answering 503. Its /readyz says why."

      - alert: MomogateClockSkew
        expr: abs(momogate_clock_skew_seconds) > 5
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "The clocks of {{ $labels.instance }} and the database differ. The gateway goes by the database's, so check that one first."

      - alert: MomogateBreakerOpen
        expr: max by (account) (momogate_account_held{cause="provider_unavailable"}) == 1
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.account }} is not taking requests. Its transfers wait, and go out when it is back."

      - alert: MomogateFloatLow
        expr: max by (account) (momogate_account_held{cause="provider_float_low"}) == 1
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "Payouts through {{ $labels.account }} are waiting. Top up its balance."

      - alert: MomogateSettingsRefused
        expr: max by (account) (momogate_account_held{cause="configuration_error"}) == 1
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "Payouts through {{ $labels.account }} are waiting. Check its credentials and permissions."

      - alert: MomogateAppBehind
        expr: max by (app) (momogate_oldest_undelivered_event_seconds) > 600
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.app }} has left an event unaccepted for {{ $value | humanizeDuration }}. Check its webhook."

      - alert: MomogateMostTransfersFail
        expr: |
          sum by (account, type) (increase(momogate_outcomes_total{status="failed"}[30m]))
            / (sum by (account, type) (increase(momogate_outcomes_total[30m])) >= 20) > 0.5
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.type }}s at {{ $labels.account }} fail."

      - alert: MomogateCallbacksMissing
        expr: |
          sum by (account) (increase(momogate_outcomes_total{source="reconciler"}[1h]))
            / (sum by (account) (increase(momogate_outcomes_total[1h])) >= 10) > 0.5
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "Most outcomes at {{ $labels.account }} come without a callback. Check the callback URL at the provider."

      - alert: MomogateCallbacksRefused
        expr: |
          sum by (account) (increase(momogate_callbacks_total{outcome=~"invalid_signature|source_not_allowed"}[15m])) > 10
        labels: { severity: ticket }
        annotations:
          summary: "Callbacks for {{ $labels.account }} are being refused: its secret or addresses changed, or someone is forging them."

      - alert: MomogatePossibleDoublePayment
        expr: max by (account, kind) (momogate_open_cases{kind=~"paid_twice|late_success|over_refunded"}) > 0
        labels: { severity: page }
        annotations:
          summary: "Money may have moved twice at {{ $labels.account }} ({{ $labels.kind }}). See Cases in the console."

      - alert: MomogateCasesWaiting
        expr: max by (account, kind) (momogate_open_cases) > 0
        for: 4h
        labels: { severity: ticket }
        annotations:
          summary: "{{ $value }} {{ $labels.kind }} case(s) at {{ $labels.account }} are waiting for an operator."

      - alert: MomogateApprovalWaiting
        expr: max(momogate_decisions_waiting) > 0
        for: 1h
        labels: { severity: ticket }
        annotations:
          summary: A decision is waiting for a second operator.
