# gRPC has a host of its own, since a Gateway may refuse two kinds of route for one.
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata:
  name: penstock
spec:
  parentRefs:
    - { name: example, namespace: example }
  hostnames: [grpc.localhost]
  rules:
    - backendRefs: [{ name: gate, port: 7400 }]
      matches:
        - method: { service: penstock.executor.v1.GateService }
        - method: { service: grpc.health.v1.Health }
        - method: { service: grpc.reflection.v1.ServerReflection }
        - method: { service: grpc.reflection.v1alpha.ServerReflection }
    - backendRefs: [{ name: runner, port: 7400 }]
      matches:
        - method: { service: penstock.executor.v1.EventService }
        - method: { service: penstock.executor.v1.DurableRunService }
        - method: { service: penstock.executor.v1.DeadLetterService }
        - method: { service: penstock.executor.v1.BulkActionService }
        - method: { service: penstock.executor.v1.BlobService }
        - method: { service: penstock.executor.v1.SubjectService }
        - method: { service: penstock.executor.v1.ScheduleOverviewService }
        - method: { service: penstock.executor.v1.TestService }
        - method: { service: penstock.executor.v1.WorkerService }
        - method: { service: penstock.executor.v1.CodeRunService }
        - method: { service: penstock.executor.v1.HelperService }
    - backendRefs: [{ name: hitl, port: 7400 }]
      matches:
        - method: { service: penstock.hitl.v1.RequestService }
        - method: { service: penstock.hitl.v1.WidgetService }
    - backendRefs: [{ name: notifier, port: 7400 }]
      matches:
        - method: { service: penstock.notifier.v1.ChannelService }
        - method: { service: penstock.notifier.v1.MessageService }
    - backendRefs: [{ name: observability, port: 7400 }]
      matches:
        - method: { service: penstock.observability.v1.RunService }
        - method: { service: penstock.observability.v1.WatchService }
        - method: { service: penstock.observability.v1.MetricsService }
        - method: { service: penstock.observability.v1.AuditService }
    - backendRefs: [{ name: pipeline-registry, port: 7400 }]
      matches:
        - method: { service: penstock.registry.v1.OrganizationService }
        - method: { service: penstock.registry.v1.ApiKeyService }
        - method: { service: penstock.registry.v1.SessionService }
        - method: { service: penstock.registry.v1.MemberService }
        - method: { service: penstock.registry.v1.GroupService }
        - method: { service: penstock.registry.v1.PipelineService }
        - method: { service: penstock.registry.v1.WebhookService }
        - method: { service: penstock.registry.v1.ScheduleService }
        - method: { service: penstock.registry.v1.SecretService }
        - method: { service: penstock.registry.v1.ConnectionService }
        - method: { service: penstock.registry.v1.ConfigurationService }
        - method: { service: penstock.registry.v1.VariableService }
