# For `promtool test rules`. A check without exp_alerts expects silence.
rule_files: [../../deploy/helm/maxshapley/monitoring/alerts.yaml]
evaluation_interval: 5m
tests:
  - name: processes go away
    interval: 1m
    input_series:
      - { series: 'up{job="maxshapley-worker", instance="a"}', values: 0x60 }
      - { series: 'up{job="maxshapley-worker", instance="b"}', values: 1x20 stale }
      - { series: 'up{job="maxshapley-server"}', values: 1x20 0x40 }
      - { series: 'maxshapley_live_active{job="maxshapley-live"}', values: 1x20 0x40 }
      - series: 'process_start_time_seconds{job="maxshapley-worker", instance="a"}'
        values: 1x10 2x15 3 4x30
    alert_rule_test:
      - { eval_time: 20m, alertname: MaxShapleyNoWorker }
      - { eval_time: 20m, alertname: MaxShapleyNoServer }
      - { eval_time: 20m, alertname: MaxShapleyRestarting }
      - { eval_time: 30m, alertname: MaxShapleyNoLiveView }
      - eval_time: 30m
        alertname: MaxShapleyNoWorker
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: "No worker is running, so no answer is credited." }
      - eval_time: 30m
        alertname: MaxShapleyNoServer
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No server is running, so answers that are sent over HTTP are refused.
      - eval_time: 30m
        alertname: MaxShapleyRestarting
        exp_alerts:
          - exp_labels: { severity: warning, job: maxshapley-worker, instance: a }
            exp_annotations: { summary: maxshapley-worker at a keeps restarting. }
      - eval_time: 40m
        alertname: MaxShapleyNoLiveView
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: No live view reads the results, so a jump in a share would go unnoticed.

  - name: the database goes down after 30 minutes
    interval: 1m
    input_series:
      - { series: 'maxshapley_lag{job="maxshapley-worker"}', values: 5000x70 }
      - series: 'maxshapley_event_seconds_count{job="maxshapley-worker"}'
        values: 0+600x30 18000x40
      - series: 'maxshapley_oldest_in_flight_seconds{job="maxshapley-worker"}'
        values: 1x29 0+60x40
      - series: 'maxshapley_retries_total{job="maxshapley-worker", part="database"}'
        values: 0x30 100+100x40
      - series: 'maxshapley_sealed_at_seconds{job="maxshapley-worker"}'
        values: 0+60x30 1800x40
    alert_rule_test:
      - { eval_time: 30m, alertname: MaxShapleyBacklog }
      - { eval_time: 40m, alertname: MaxShapleyEventStuck }
      - { eval_time: 40m, alertname: MaxShapleyRetrying }
      - { eval_time: 40m, alertname: MaxShapleyNotSealed }
      - eval_time: 60m
        alertname: MaxShapleyBacklog
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "5k answers wait, which is over 15 minutes of work." }
      - eval_time: 60m
        alertname: MaxShapleyEventStuck
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: An event has been in flight for 30m 0s. }
      - eval_time: 60m
        alertname: MaxShapleyRetrying
        exp_alerts:
          - exp_labels: { severity: warning, part: database }
            exp_annotations: { summary: Requests to the database have been failing for 15 minutes. }
      - eval_time: 60m
        alertname: MaxShapleyNotSealed
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: New postings are not being sealed. }

  - name: events are parked, and much later dismissed
    interval: 1m
    input_series:
      - { series: 'maxshapley_parked{job="maxshapley-worker", instance="a"}', values: 0x10 2x60 0x20 }
      - { series: 'maxshapley_parked{job="maxshapley-worker", instance="b"}', values: 0x10 2x60 0x20 }
    alert_rule_test:
      - { eval_time: 5m, alertname: MaxShapleyEventsParked }
      - { eval_time: 80m, alertname: MaxShapleyEventsParked }
      - eval_time: 65m
        alertname: MaxShapleyEventsParked
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: 2 parked events earn nothing until they are retried. }

  - name: answers stop on the second day
    interval: 5m
    input_series:
      - series: 'maxshapley_event_seconds_count{job="maxshapley-worker"}'
        values: 0+100x300 30000x30
    alert_rule_test:
      - { eval_time: 25h30m, alertname: MaxShapleyNoAnswers }
      - eval_time: 26h30m
        alertname: MaxShapleyNoAnswers
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: No answer came in an hour that was busy yesterday. }

  - name: a share jumps
    interval: 1m
    input_series:
      - series: 'maxshapley_live_alerts_total{job="maxshapley-live", kind="share_jump"}'
        values: 0x10 1x60
    alert_rule_test:
      - { eval_time: 60m, alertname: MaxShapleySharesMoved }
      - eval_time: 15m
        alertname: MaxShapleySharesMoved
        exp_alerts:
          - exp_labels: { severity: warning, kind: share_jump }
            exp_annotations: { summary: The live view has raised share_jump. }
