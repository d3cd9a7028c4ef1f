# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a pool under a tenth free fires, and one with no numbers does not
    interval: 1m
    input_series:
      - {series: 'numberhub_pool_numbers{zone="z",pool="p",state="free"}', values: 50x4 5x10}
      - {series: 'numberhub_pool_size{zone="z",pool="p"}', values: 100x15}
      - {series: 'numberhub_pool_numbers{zone="z",pool="none",state="free"}', values: 0x15}
      - {series: 'numberhub_pool_size{zone="z",pool="none"}', values: 0x15}
    alert_rule_test:
      - {alertname: NumberhubPoolNearlyFull, eval_time: 9m}
      - alertname: NumberhubPoolNearlyFull
        eval_time: 11m
        exp_alerts:
          - exp_labels: {zone: z, pool: p, severity: warning}
            exp_annotations: {summary: "Pool p of z is 5% free."}

  - name: a pool that drains within the hour fires, and a slower one does not
    interval: 1m
    input_series:
      - {series: 'numberhub_pool_numbers{zone="z",pool="p",state="free"}', values: 6000-100x20}
      - {series: 'numberhub_pool_numbers{zone="z",pool="slow",state="free"}', values: 6000-50x20}
    alert_rule_test:
      - {alertname: NumberhubPoolEmptyWithinHour, eval_time: 5m}
      - alertname: NumberhubPoolEmptyWithinHour
        eval_time: 15m
        exp_alerts:
          - exp_labels: {zone: z, pool: p, state: free, severity: warning}
            exp_annotations: {summary: "At this rate, pool p of z runs out within the hour."}

  - name: a new refusal fires, and old ones do not
    interval: 1m
    input_series:
      - {series: 'numberhub_pool_exhausted_total{zone="z",pool="p"}', values: 7x9 8x5}
    alert_rule_test:
      - {alertname: NumberhubPoolExhausted, eval_time: 9m}
      - alertname: NumberhubPoolExhausted
        eval_time: 11m
        exp_alerts:
          - exp_labels: {zone: z, pool: p, severity: critical}
            exp_annotations: {summary: "Pool p of z is refusing draws."}

  - name: a new fallback fires, and a counter that starts afresh does not
    interval: 1m
    input_series:
      - {series: 'numberhub_pool_fallbacks_total{zone="z",pool="p"}', values: 7x6 0x2 3x5}
    alert_rule_test:
      - {alertname: NumberhubPoolFallingBack, eval_time: 9m}
      - alertname: NumberhubPoolFallingBack
        eval_time: 11m
        exp_alerts:
          - exp_labels: {zone: z, pool: p, severity: warning}
            exp_annotations: {summary: "Draws for pool p of z are going to its fallback."}

  - name: one expiry fires
    interval: 1m
    input_series:
      - {series: 'numberhub_leases_expired_total{zone="z"}', values: 0x9 1x5}
    alert_rule_test:
      - {alertname: NumberhubLeasesExpiring, eval_time: 9m}
      - alertname: NumberhubLeasesExpiring
        eval_time: 11m
        exp_alerts:
          - exp_labels: {zone: z, severity: warning}
            exp_annotations: {summary: "A lease in z ran out: its owner has died or is cut off."}

  - name: commits that turn slow fire
    interval: 1m
    input_series:
      - {series: 'numberhub_commit_duration_seconds_bucket{instance="a",le="0.05"}', values: 0+100x10 1050+50x10}
      - {series: 'numberhub_commit_duration_seconds_bucket{instance="a",le="0.1"}', values: 0+100x21}
      - {series: 'numberhub_commit_duration_seconds_bucket{instance="a",le="+Inf"}', values: 0+100x21}
    alert_rule_test:
      - {alertname: NumberhubSlowCommits, eval_time: 10m}
      - alertname: NumberhubSlowCommits
        eval_time: 18m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations: {summary: "On a, one commit in a hundred takes over 50 ms."}

  - name: a sequence with days left fires, and one with years does not
    interval: 1m
    input_series:
      - {series: 'numberhub_sequence_headroom{zone="z",sequence="s"}', values: 5000000-1000x30}
      - {series: 'numberhub_sequence_headroom{zone="z",sequence="long"}', values: 9000000000-1000x30}
    alert_rule_test:
      - {alertname: NumberhubSequenceRunningOut, eval_time: 10m}
      - alertname: NumberhubSequenceRunningOut
        eval_time: 20m
        exp_alerts:
          - exp_labels: {zone: z, sequence: s, severity: warning}
            exp_annotations: {summary: "Sequence s of z has under 1,000 values, or a week, left."}

  - name: an idle sequence near its end fires
    interval: 1m
    input_series:
      - {series: 'numberhub_sequence_headroom{zone="z",sequence="s"}', values: 999x30}
    alert_rule_test:
      - {alertname: NumberhubSequenceRunningOut, eval_time: 10m}
      - alertname: NumberhubSequenceRunningOut
        eval_time: 20m
        exp_alerts:
          - exp_labels: {zone: z, sequence: s, severity: warning}
            exp_annotations: {summary: "Sequence s of z has under 1,000 values, or a week, left."}

  - name: zones without an owner fire once for the cluster, and a failover does not
    interval: 1m
    input_series:
      - {series: 'numberhub_ownerless_zones{job="numberhub",instance="a"}', values: 0 2 0 2x5}
      - {series: 'numberhub_ownerless_zones{job="numberhub",instance="b"}', values: 0 2 0 2x5}
    alert_rule_test:
      - {alertname: NumberhubZoneWithoutOwner, eval_time: 1m}
      - alertname: NumberhubZoneWithoutOwner
        eval_time: 5m
        exp_alerts:
          - exp_labels: {job: numberhub, severity: critical}
            exp_annotations: {summary: "No node has 2 of the zones. /v1/cluster names them."}

  - name: a zone that stays unavailable fires
    interval: 1m
    input_series:
      - {series: 'numberhub_zone_available{zone="z"}', values: 1 0 1 0x5}
    alert_rule_test:
      - {alertname: NumberhubZoneUnavailable, eval_time: 1m}
      - alertname: NumberhubZoneUnavailable
        eval_time: 5m
        exp_alerts:
          - exp_labels: {zone: z, severity: critical}
            exp_annotations: {summary: "Zone z cannot use its journal."}

  - name: a server that stays down fires
    interval: 1m
    input_series:
      - {series: 'up{job="numberhub",instance="a"}', values: 1 0 1 0x5}
    alert_rule_test:
      - {alertname: NumberhubDown, eval_time: 1m}
      - alertname: NumberhubDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {job: numberhub, instance: a, severity: critical}
            exp_annotations: {summary: "a does not answer."}
