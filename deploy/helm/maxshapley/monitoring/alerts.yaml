# The scrape jobs are maxshapley-worker, maxshapley-server and maxshapley-live.
# Each alert has a section of its name in docs/operating.md.
groups:
  - name: maxshapley
    rules:
      - alert: MaxShapleyNoWorker
        expr: absent(up{job="maxshapley-worker"} == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No worker is running, so no answer is credited.

      - alert: MaxShapleyNoServer
        expr: absent(up{job="maxshapley-server"} == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No server is running, so answers that are sent over HTTP are refused.

      - alert: MaxShapleyRestarting
        expr: changes(process_start_time_seconds{job=~"maxshapley-.+"}[30m]) >= 3
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.job }} at {{ $labels.instance }} keeps restarting."

      - alert: MaxShapleyBacklog
        expr: >-
          sum by (namespace) (maxshapley_lag{job="maxshapley-worker"})
          > 900 * sum by (namespace) (rate(maxshapley_event_seconds_count{job="maxshapley-worker"}[10m]))
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanize }} answers wait, which is over 15 minutes of work."

      - alert: MaxShapleyEventStuck
        expr: max by (namespace) (maxshapley_oldest_in_flight_seconds{job="maxshapley-worker"}) > 900
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: An event has been in flight for {{ $value | humanizeDuration }}.

      - alert: MaxShapleyRetrying
        expr: sum by (namespace, part) (rate(maxshapley_retries_total{job=~"maxshapley-.+"}[2m])) > 0.05
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Requests to the {{ $labels.part }} have been failing for 15 minutes.

      - alert: MaxShapleyEventsParked
        expr: max by (namespace) (maxshapley_parked{job=~"maxshapley-.+"}) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} parked events earn nothing until they are retried."

      - alert: MaxShapleyNoAnswers
        expr: >-
          sum by (namespace) (increase(maxshapley_event_seconds_count{job=~"maxshapley-.+"}[1h])) == 0
          and sum by (namespace) (increase(maxshapley_event_seconds_count{job=~"maxshapley-.+"}[1h] offset 1d)) > 100
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: No answer came in an hour that was busy yesterday.

      - alert: MaxShapleyNotSealed
        expr: time() - max by (namespace) (maxshapley_sealed_at_seconds{job="maxshapley-worker"}) > 600
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: New postings are not being sealed.

      - alert: MaxShapleyNoLiveView
        expr: absent(maxshapley_live_active{job="maxshapley-live"} == 1)
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: No live view reads the results, so a jump in a share would go unnoticed.

      - alert: MaxShapleySharesMoved
        expr: sum by (namespace, kind) (increase(maxshapley_live_alerts_total{job="maxshapley-live"}[30m])) > 0
        labels: { severity: warning }
        annotations:
          summary: The live view has raised {{ $labels.kind }}.
