# For `promtool test rules`. Each case lists every alert that fires in it.
rule_files: [../../k8s/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a busy night with a few errors, and a refusal long ago, raises nothing
    interval: 1m
    input_series:
      - {series: 'tracejury_consumer_lag{consumer="scorer"}', values: 9000-50x120}
      - {series: 'tracejury_consumer_lag{consumer="feedback"}', values: 0x120}
      - {series: 'tracejury_consumer_lag{consumer="reporter"}', values: 0x120}
      - {series: tracejury_oldest_pending_seconds, values: 0+60x120}
      - {series: 'tracejury_live_lag_seconds{experiment="a"}', values: 2x120}
      - {series: tracejury_judge_calls_total, values: 0+100x120}
      - {series: 'tracejury_judge_errors_total{cause="throttled"}', values: 0+5x120}
      - {series: 'tracejury_feedback_requests_total{status="202"}', values: 0+50x120}
      - {series: 'tracejury_feedback_requests_total{status="422"}', values: 0+1x120}
      - {series: 'tracejury_digest_posts_total{result="refused"}', values: 1x120}
      - {series: 'tracejury_digest_posts_total{result="posted"}', values: _x100 1x20}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 2h, exp_samples: []}

  - name: each fault raises its alert, a first refusal included
    interval: 1m
    input_series:
      - {series: 'tracejury_consumer_lag{consumer="scorer"}', values: 40x120}
      - {series: 'tracejury_consumer_lag{consumer="reporter"}', values: 0x120}
      - {series: tracejury_oldest_pending_seconds, values: 10000+60x120}
      - {series: 'tracejury_live_lag_seconds{experiment="a"}', values: 0+60x120}
      - {series: tracejury_judge_calls_total, values: 0+100x120}
      - {series: 'tracejury_judge_errors_total{cause="throttled"}', values: 0+15x120}
      - {series: 'tracejury_judge_errors_total{cause="timeout"}', values: 0+15x120}
      - {series: 'tracejury_feedback_requests_total{status="401"}', values: 0+5x120}
      - {series: 'tracejury_digest_posts_total{result="refused"}', values: _x100 1x20}
    promql_expr_test:
      - expr: sum by (alertname, consumer) (ALERTS{alertstate="firing"})
        eval_time: 2h
        exp_samples:
          - {value: 1, labels: '{alertname="TracejuryServiceMissing", consumer="feedback"}'}
          - {value: 1, labels: '{alertname="TracejuryConsumerStuck", consumer="scorer"}'}
          - {value: 1, labels: '{alertname="TracejuryTracesWaiting"}'}
          - {value: 1, labels: '{alertname="TracejuryLiveBehind"}'}
          - {value: 1, labels: '{alertname="TracejuryJudgeFailing"}'}
          - {value: 1, labels: '{alertname="TracejuryFeedbackRefused"}'}
          - {value: 1, labels: '{alertname="TracejuryDigestRefused"}'}

  - name: a second refusal is noticed too
    interval: 1m
    input_series:
      - {series: 'tracejury_digest_posts_total{result="refused"}', values: 1x100 2x20}
    promql_expr_test:
      - expr: count(ALERTS{alertname="TracejuryDigestRefused"})
        eval_time: 2h
        exp_samples: [{value: 1, labels: "{}"}]
