# Only what is listed is exposed: not /metrics, the probes, Restate, or the RPCs between services.
# A prefix matches whole segments of a path, so each gRPC service has a line.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: penstock
  annotations:
    traefik.ingress.kubernetes.io/router.tls: 'true'
spec:
  ingressClassName: traefik
  tls:
    - hosts: [localhost]
      secretName: penstock-tls
  rules:
    - host: localhost
      http:
        paths:
          - path: /penstock.executor.v1.GateService
            pathType: Prefix
            backend: &gate { service: { name: gate, port: { name: api } } }
          - { path: /api/triggers, pathType: Prefix, backend: *gate }
          - { path: /grpc.health.v1.Health, pathType: Prefix, backend: *gate }
          - { path: /grpc.reflection.v1.ServerReflection, pathType: Prefix, backend: *gate }
          - { path: /grpc.reflection.v1alpha.ServerReflection, pathType: Prefix, backend: *gate }

          - path: /api
            pathType: Prefix
            backend: &runner { service: { name: runner, port: { name: api } } }
          - { path: /penstock.executor.v1.EventService, pathType: Prefix, backend: *runner }
          - { path: /penstock.executor.v1.DurableRunService, pathType: Prefix, backend: *runner }
          - { path: /penstock.executor.v1.DeadLetterService, pathType: Prefix, backend: *runner }
          - { path: /penstock.executor.v1.BulkActionService, pathType: Prefix, backend: *runner }
          - { path: /penstock.executor.v1.BlobService, pathType: Prefix, backend: *runner }
          - { path: /penstock.executor.v1.SubjectService, pathType: Prefix, backend: *runner }
          - {
              path: /penstock.executor.v1.ScheduleOverviewService,
              pathType: Prefix,
              backend: *runner,
            }
          - { path: /penstock.executor.v1.TestService, pathType: Prefix, backend: *runner }
          - { path: /penstock.executor.v1.WorkerService, pathType: Prefix, backend: *runner }
          - { path: /penstock.executor.v1.CodeRunService, pathType: Prefix, backend: *runner }
          - { path: /penstock.executor.v1.HelperService, pathType: Prefix, backend: *runner }

          - path: /requests
            pathType: Prefix
            backend: &hitl { service: { name: hitl, port: { name: api } } }
          - { path: /penstock.hitl.v1.RequestService, pathType: Prefix, backend: *hitl }
          - { path: /penstock.hitl.v1.WidgetService, pathType: Prefix, backend: *hitl }

          - path: /channels
            pathType: Prefix
            backend: &notifier { service: { name: notifier, port: { name: api } } }
          - { path: /penstock.notifier.v1.ChannelService, pathType: Prefix, backend: *notifier }
          - { path: /penstock.notifier.v1.MessageService, pathType: Prefix, backend: *notifier }

          - path: /penstock.observability.v1.RunService
            pathType: Prefix
            backend: &observability { service: { name: observability, port: { name: api } } }
          - {
              path: /penstock.observability.v1.WatchService,
              pathType: Prefix,
              backend: *observability,
            }
          - {
              path: /penstock.observability.v1.MetricsService,
              pathType: Prefix,
              backend: *observability,
            }
          - {
              path: /penstock.observability.v1.AuditService,
              pathType: Prefix,
              backend: *observability,
            }
          - { path: /console, pathType: Prefix, backend: *observability }
          - { path: /, pathType: Exact, backend: *observability }

          - path: /penstock.registry.v1.OrganizationService
            pathType: Prefix
            backend: &registry { service: { name: pipeline-registry, port: { name: api } } }
          - { path: /penstock.registry.v1.ApiKeyService, pathType: Prefix, backend: *registry }
          - { path: /penstock.registry.v1.SessionService, pathType: Prefix, backend: *registry }
          - { path: /penstock.registry.v1.MemberService, pathType: Prefix, backend: *registry }
          - { path: /penstock.registry.v1.GroupService, pathType: Prefix, backend: *registry }
          - { path: /penstock.registry.v1.PipelineService, pathType: Prefix, backend: *registry }
          - { path: /penstock.registry.v1.WebhookService, pathType: Prefix, backend: *registry }
          - { path: /penstock.registry.v1.ScheduleService, pathType: Prefix, backend: *registry }
          - { path: /penstock.registry.v1.SecretService, pathType: Prefix, backend: *registry }
          - { path: /penstock.registry.v1.ConnectionService, pathType: Prefix, backend: *registry }
          - {
              path: /penstock.registry.v1.ConfigurationService,
              pathType: Prefix,
              backend: *registry,
            }
          - { path: /penstock.registry.v1.VariableService, pathType: Prefix, backend: *registry }
