# Prometheus rules. Every replica reports the same backlogs, so they are read with max and not sum.
groups:
  - name: penstock
    rules:
      - alert: PenstockServiceMissing
        expr: >-
          absent(penstock_ready{service="pipeline-registry"})
          or absent(penstock_ready{service="executor"})
          or absent(penstock_ready{service="hitl"})
          or absent(penstock_ready{service="notifier"})
          or absent(penstock_ready{service="observability"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No replica of {{ $labels.service }} is being scraped.
          runbook: docs/guides/on-call.md#penstockservicemissing

      - alert: PenstockRunnersMissing
        expr: absent(penstock_backlog{backlog="queued_runs"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No runner is reporting its queue, so durable runs and schedules may be waiting.
          runbook: docs/guides/on-call.md#penstockrunnersmissing

      - alert: PenstockNotReady
        expr: count by (service) (penstock_ready == 0)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} replicas of {{ $labels.service }} take no calls.'
          description: A replica's /readyz names what it waits for.
          runbook: docs/guides/on-call.md#penstocknotready

      - alert: PenstockCallsFailing
        expr: >-
          sum by (service) (rate(penstock_call_duration_seconds_count{code=~"INTERNAL|UNAVAILABLE"}[5m]))
          / sum by (service) (rate(penstock_call_duration_seconds_count[5m])) > 0.02
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value | humanizePercentage }} of the calls to {{ $labels.service }} fail.'
          description: INTERNAL is logged with its trace id. UNAVAILABLE means that a dependency is down.
          runbook: docs/guides/on-call.md#penstockcallsfailing

      - alert: PenstockOverloaded
        expr: sum(rate(penstock_overloaded_calls_total[1m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value | humanize }} calls a second are refused, since they cannot be served soon.'
          description: Add replicas, or slow down the organization that gets the refusals.
          runbook: docs/guides/on-call.md#penstockoverloaded

      - alert: PenstockStreamOutOfStorage
        expr: max(penstock_stream_fault{cause="storage"}) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: NATS has too little storage for the event stream, so history is not being updated.
          description: Free the disk of NATS or raise its max_file_store, or else lower PENSTOCK_STREAM_MAX_BYTES.
          runbook: docs/guides/on-call.md#penstockstreamoutofstorage

      - alert: PenstockJetStreamOff
        expr: max(penstock_stream_fault{cause="jetstream"}) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: NATS is up but its JetStream does not answer, so history is not being updated.
          description: JetStream turns itself off when its disk is full. Free the disk, and restart NATS.
          runbook: docs/guides/on-call.md#penstockjetstreamoff

      - alert: PenstockSpansDropped
        expr: sum by (cause) (rate(penstock_spans_dropped_total[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value | humanize }} spans a second never reach the collector ({{ $labels.cause }}).'
          description: The log of a service that drops them says why.
          runbook: docs/guides/on-call.md#penstockspansdropped

      - alert: PenstockGateSlow
        expr: >-
          histogram_quantile(0.99, sum by (le) (rate(
          penstock_call_duration_seconds_bucket{call=~".*/RunGate|POST /api/triggers/.*"}[5m]))) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One gate call in a hundred takes {{ $value | humanizeDuration }} or more.
          description: '"penstock pipeline metrics" shows which step is slow.'
          runbook: docs/guides/on-call.md#penstockgateslow

      - alert: PenstockGateErrors
        expr: >-
          sum(rate(penstock_gate_verdicts_total{verdict="ERRORED"}[5m]))
          / sum(rate(penstock_gate_verdicts_total[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value | humanizePercentage }} of gates end in an error, and so refuse what they were asked.'
          runbook: docs/guides/on-call.md#penstockgateerrors

      - alert: PenstockNewDeadLetters
        expr: delta(max(penstock_backlog{backlog="dead_letters"})[15m:1m]) > 0
        labels: { severity: warning }
        annotations:
          summary: Runs have failed for good.
          description: '"penstock dlq list" shows the dead letters of an organization.'
          runbook: docs/guides/on-call.md#penstocknewdeadletters

      - alert: PenstockEventsParked
        expr: max(penstock_backlog{backlog="parked"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: History could not apply {{ $value }} events.
          description: The table observability.parked_events has each with its cause.
          runbook: docs/guides/on-call.md#penstockeventsparked

      - alert: PenstockBacklogStuck
        expr: >-
          max by (service, backlog) (penstock_backlog{backlog=~"outbox|signals|answers|closings|slack_callbacks|refused_cards"}) > 100
          or max by (service, backlog) (penstock_backlog{backlog=~"stream|queued_runs|deliveries"}) > 10000
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value }} items wait in the {{ $labels.backlog }} of {{ $labels.service }}.'
          runbook: docs/guides/on-call.md#penstockbacklogstuck

      - alert: PenstockOutboxNearlyFull
        expr: max by (service) (penstock_backlog{backlog="outbox"}) > 800000
        labels: { severity: critical }
        annotations:
          summary: The outbox of {{ $labels.service }} is near PENSTOCK_OUTBOX_LIMIT, past which calls get 503.
          description: NATS is down, or its stream is full because history is not reading it.
          runbook: docs/guides/on-call.md#penstockoutboxnearlyfull
