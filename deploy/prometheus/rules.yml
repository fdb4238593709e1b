# Each alert has a section of its own name in docs/runbook.md.
groups:
  - name: deciban-operations
    rules:
      - alert: DecibanWorkerDown
        expr: up{job="deciban"} == 0 or absent(up{job="deciban"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Prometheus cannot scrape a worker.
      - alert: DecibanNotScoring
        # The second half keeps it firing when the workers, and so their metrics, are gone.
        expr: |
          max by (detector) (deciban_ready) == 0
          or (group by (detector) (max_over_time(deciban_ready[6h]))
              unless group by (detector) (deciban_ready))
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No worker can score for {{ $labels.detector }}.
      - alert: DecibanFallingBehind
        # More than a minute of work is waiting, at the pace of the last five.
        expr: |
          sum by (detector) (deciban_consumer_lag_records)
          > 60 * sum by (detector) (rate(deciban_events_total[5m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Events wait more than a minute for {{ $labels.detector }}.
      - alert: DecibanNoEvents
        expr: |
          sum by (detector) (rate(deciban_events_total[1h])) == 0
          and sum by (detector) (increase(deciban_events_total[1d])) > 1000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.detector }} was busy, and has scored nothing for an hour."
      - alert: DecibanNoLearner
        expr: sum by (detector) (deciban_learner) == 0 and max by (detector) (deciban_ready) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No worker learns the labels of {{ $labels.detector }}.
      - alert: DecibanDeadLetters
        expr: |
          sum by (detector, reason) (rate(deciban_dead_letters_total{reason!="unmatched_label"}[10m]))
          > on (detector) group_left 0.01 * sum by (detector) (rate(deciban_events_total[10m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.detector }} refuses over 1% of its records as {{ $labels.reason }}."
      - alert: DecibanLabelsUnmatched
        expr: |
          sum by (detector) (rate(deciban_dead_letters_total{reason="unmatched_label"}[1h]))
          > 0.1 * sum by (detector) (rate(deciban_labels_total[1h]))
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Many labels for {{ $labels.detector }} find no event.
      - alert: DecibanRedisNearlyFull
        expr: max(deciban_redis_used_bytes / deciban_redis_limit_bytes) > 0.85
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Redis is near its maxmemory, where scoring stops.

  # Rules on estimates compare an end of the credible interval, so a few labels wake nobody.
  - name: deciban-quality
    rules:
      - alert: DecibanNoLabels
        expr: |
          sum by (detector) (increase(deciban_labels_total[3d])) == 0
          and sum by (detector) (increase(deciban_events_total[3d])) > 1000
        for: 1d
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.detector }} is scoring, but gets no labels."
      - alert: DecibanPrecisionBelowPromise
        expr: |
          max by (detector) (deciban_expected_precision_ratio)
          - max by (detector) (deciban_precision_high_ratio) > 0.1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Alerts of {{ $labels.detector }} are wrong more often than they claim.
      - alert: DecibanMiscalibrated
        expr: |
          max by (detector) (deciban_calibration_low_ratio) > 1.5
          or max by (detector) (deciban_calibration_high_ratio) < 1 / 1.5
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: Probabilities of {{ $labels.detector }} are off by more than half.
      - alert: DecibanBaseRateJumped
        expr: |
          max by (detector) (deciban_base_rate_ratio)
          > 3 * max by (detector) (quantile_over_time(0.5, deciban_base_rate_ratio[1d]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.detector }} sees three times its usual share of bad events."
      - alert: DecibanDrift
        expr: max by (detector) (deciban_drift_ratio) > 0.25
        for: 1h
        labels: {severity: info}
        annotations:
          summary: The scores of {{ $labels.detector }} have changed shape.
