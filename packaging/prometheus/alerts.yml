groups:
  - name: numberhub
    rules:
      - alert: NumberhubPoolNearlyFull
        expr: numberhub_pool_numbers{state="free"} / ignoring (state) numberhub_pool_size < 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Pool {{ $labels.pool }} of {{ $labels.zone }} is {{ $value | humanizePercentage }} free."

      # A pool that is already empty is the rule above's.
      - alert: NumberhubPoolEmptyWithinHour
        expr: |
          predict_linear(numberhub_pool_numbers{state="free"}[15m], 3600) < 0
            and numberhub_pool_numbers{state="free"} > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "At this rate, pool {{ $labels.pool }} of {{ $labels.zone }} runs out within the hour."

      - alert: NumberhubPoolExhausted
        expr: increase(numberhub_pool_exhausted_total[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "Pool {{ $labels.pool }} of {{ $labels.zone }} is refusing draws."

      - alert: NumberhubPoolFallingBack
        expr: increase(numberhub_pool_fallbacks_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Draws for pool {{ $labels.pool }} of {{ $labels.zone }} are going to its fallback."

      - alert: NumberhubLeasesExpiring
        expr: increase(numberhub_leases_expired_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A lease in {{ $labels.zone }} ran out: its owner has died or is cut off."

      - alert: NumberhubSlowCommits
        expr: histogram_quantile(0.99, rate(numberhub_commit_duration_seconds_bucket[5m])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "On {{ $labels.instance }}, one commit in a hundred takes over 50 ms."

      - alert: NumberhubSequenceRunningOut
        expr: |
          numberhub_sequence_headroom < 1000
            or predict_linear(numberhub_sequence_headroom[6h], 7 * 86400) < 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Sequence {{ $labels.sequence }} of {{ $labels.zone }} has under 1,000 values, or a week, left."

      # Every node of a cluster gives the same count.
      - alert: NumberhubZoneWithoutOwner
        expr: max without (instance) (numberhub_ownerless_zones) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No node has {{ $value }} of the zones. /v1/cluster names them."

      - alert: NumberhubZoneUnavailable
        expr: numberhub_zone_available == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Zone {{ $labels.zone }} cannot use its journal."

      - alert: NumberhubDown
        expr: up{job="numberhub"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
