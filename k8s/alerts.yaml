# A Prometheus rule file. The `groups` are also what a PrometheusRule has under `spec`.
groups:
  - name: tracejury
    rules:
      - alert: TracejuryServiceMissing
        # A replica reports a lag once it has reached its consumer in NATS.
        expr: >-
          absent(tracejury_consumer_lag{consumer="scorer"})
          or absent(tracejury_consumer_lag{consumer="feedback"})
          or absent(tracejury_consumer_lag{consumer="reporter"})
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "No {{ $labels.consumer }} replica is at work. Look at its pods, and at NATS."

      - alert: TracejuryConsumerStuck
        expr: >-
          max by (consumer) (min_over_time(tracejury_consumer_lag[30m])) > 0
          and max by (consumer) (changes(tracejury_consumer_lag[30m])) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The queue of {{ $labels.consumer }} does not move. Its log says what it waits for."

      - alert: TracejuryTracesWaiting
        # From a fetch at 04:00, this leaves an hour before the digest's deadline.
        expr: max(tracejury_oldest_pending_seconds) > 4 * 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A trace has waited for over four hours. `tracejury status` says why."

      - alert: TracejuryLiveBehind
        expr: min by (experiment) (tracejury_live_lag_seconds) > 300
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Live scoring of {{ $labels.experiment }} is behind. The fetcher's log says what it waits for."

      - alert: TracejuryJudgeFailing
        expr: sum(rate(tracejury_judge_errors_total[15m])) / sum(rate(tracejury_judge_calls_total[15m])) > 0.2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over a fifth of the judge's requests give no verdict. Run `tracejury doctor` in a scorer."

      - alert: TracejuryFeedbackRefused
        expr: >-
          sum(rate(tracejury_feedback_requests_total{status!="202"}[15m]))
          / sum(rate(tracejury_feedback_requests_total[15m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over a tenth of the thumbs are refused. Check the app's token and the database."

      - alert: TracejuryDigestRefused
        # The series begins with the first refusal, which increase() alone would not see.
        expr: >-
          sum(
            (tracejury_digest_posts_total{result="refused"} unless tracejury_digest_posts_total offset 1h)
            or increase(tracejury_digest_posts_total{result="refused"}[1h])
          ) > 0
        labels: {severity: critical}
        annotations:
          summary: "Slack refused the digest. Check the webhook, then use `tracejury report --send`."
