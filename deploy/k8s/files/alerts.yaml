groups:
  - name: peerage
    rules:
      - alert: PeerageRequestsFailing
        expr: |
          sum(rate(peerage_request_duration_seconds_count{status=~"INTERNAL|UNAVAILABLE"}[5m]))
            / sum(rate(peerage_request_duration_seconds_count[5m])) > 0.02
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 2% of requests fail. Read the services' logs.
      - alert: PeerageWorkFailing
        expr: max by (kind) (peerage_work_failing) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} work keeps failing. `peerage status` shows the cause."
      - alert: PeerageBacklogOld
        expr: max by (kind) (peerage_work_backlog_age_seconds) > 900
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} work has waited over 15 minutes. Add replicas, or check NATS and the model."
      - alert: PeerageErasureStalled
        expr: max(peerage_work_backlog_age_seconds{kind=~"purge_.*"}) > 3600
        labels: {severity: critical}
        annotations:
          summary: An erasure has not been purged for an hour. Its target is hidden, but still stored.
      - alert: PeerageIndexBehind
        expr: max(peerage_index_lag) > 1000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Search misses recent messages. Add context replicas, or check the embedder.
      - alert: PeerageUngroundedConclusions
        expr: max(increase(peerage_conclusions_ungrounded_total[1h])) > 500
        labels: {severity: info}
        annotations:
          summary: The extraction model often claims what its sources do not say. Try a stronger one.
      - alert: PeerageDeriverAbsent
        expr: absent(peerage_work_backlog)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No deriver is reporting, so nothing is being learned.
