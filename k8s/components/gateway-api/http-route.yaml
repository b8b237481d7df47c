# REST, Connect, the console and callbacks. It exposes what the Ingress does, and no more.
# Watches and waits last longer than a Gateway's usual timeout, so that is turned off.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: penstock
spec:
  parentRefs:
    - { name: example, namespace: example }
  hostnames: [localhost]
  rules:
    - backendRefs: [{ name: gate, port: 7400 }]
      timeouts: { request: 0s }
      matches:
        - path: { type: PathPrefix, value: /penstock.executor.v1.GateService }
        - path: { type: PathPrefix, value: /api/triggers }
        - path: { type: PathPrefix, value: /grpc.health.v1.Health }
        - path: { type: PathPrefix, value: /grpc.reflection.v1.ServerReflection }
        - path: { type: PathPrefix, value: /grpc.reflection.v1alpha.ServerReflection }
    - backendRefs: [{ name: runner, port: 7400 }]
      timeouts: { request: 0s }
      matches:
        - path: { type: PathPrefix, value: /api }
        - path: { type: PathPrefix, value: /penstock.executor.v1.EventService }
        - path: { type: PathPrefix, value: /penstock.executor.v1.DurableRunService }
        - path: { type: PathPrefix, value: /penstock.executor.v1.DeadLetterService }
        - path: { type: PathPrefix, value: /penstock.executor.v1.BulkActionService }
        - path: { type: PathPrefix, value: /penstock.executor.v1.BlobService }
        - path: { type: PathPrefix, value: /penstock.executor.v1.SubjectService }
        - path: { type: PathPrefix, value: /penstock.executor.v1.ScheduleOverviewService }
        - path: { type: PathPrefix, value: /penstock.executor.v1.TestService }
        - path: { type: PathPrefix, value: /penstock.executor.v1.WorkerService }
        - path: { type: PathPrefix, value: /penstock.executor.v1.CodeRunService }
        - path: { type: PathPrefix, value: /penstock.executor.v1.HelperService }
    - backendRefs: [{ name: hitl, port: 7400 }]
      timeouts: { request: 0s }
      matches:
        - path: { type: PathPrefix, value: /requests }
        - path: { type: PathPrefix, value: /penstock.hitl.v1.RequestService }
        - path: { type: PathPrefix, value: /penstock.hitl.v1.WidgetService }
    - backendRefs: [{ name: notifier, port: 7400 }]
      timeouts: { request: 0s }
      matches:
        - path: { type: PathPrefix, value: /channels }
        - path: { type: PathPrefix, value: /penstock.notifier.v1.ChannelService }
        - path: { type: PathPrefix, value: /penstock.notifier.v1.MessageService }
    - backendRefs: [{ name: observability, port: 7400 }]
      timeouts: { request: 0s }
      matches:
        - path: { type: PathPrefix, value: /penstock.observability.v1.RunService }
        - path: { type: PathPrefix, value: /penstock.observability.v1.WatchService }
        - path: { type: PathPrefix, value: /penstock.observability.v1.MetricsService }
        - path: { type: PathPrefix, value: /penstock.observability.v1.AuditService }
        - path: { type: PathPrefix, value: /console }
        - path: { type: Exact, value: / }
    - backendRefs: [{ name: pipeline-registry, port: 7400 }]
      timeouts: { request: 0s }
      matches:
        - path: { type: PathPrefix, value: /penstock.registry.v1.OrganizationService }
        - path: { type: PathPrefix, value: /penstock.registry.v1.ApiKeyService }
        - path: { type: PathPrefix, value: /penstock.registry.v1.SessionService }
        - path: { type: PathPrefix, value: /penstock.registry.v1.MemberService }
        - path: { type: PathPrefix, value: /penstock.registry.v1.GroupService }
        - path: { type: PathPrefix, value: /penstock.registry.v1.PipelineService }
        - path: { type: PathPrefix, value: /penstock.registry.v1.WebhookService }
        - path: { type: PathPrefix, value: /penstock.registry.v1.ScheduleService }
        - path: { type: PathPrefix, value: /penstock.registry.v1.SecretService }
        - path: { type: PathPrefix, value: /penstock.registry.v1.ConnectionService }
        - path: { type: PathPrefix, value: /penstock.registry.v1.ConfigurationService }
        - path: { type: PathPrefix, value: /penstock.registry.v1.VariableService }
