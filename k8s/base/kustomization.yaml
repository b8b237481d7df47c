# Everything but Postgres, which an overlay supplies.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: penstock
labels:
  - pairs:
      app.kubernetes.io/part-of: penstock
    includeTemplates: true

resources:
  - namespace.yaml
  - services/pipeline-registry.yaml
  - services/observability.yaml
  - services/hitl.yaml
  - services/notifier.yaml
  - services/gate.yaml
  - services/runner.yaml
  - ingress.yaml
  - nats.yaml
  - restate.yaml
  - jaeger.yaml
  - policies/default.yaml
  - policies/services.yaml
  - policies/backends.yaml

configMapGenerator:
  - name: penstock
    envs: [settings.env]
  - name: nats
    files: [nats.conf]

patches:
  - path: services/every-service.yaml
    target: { kind: Deployment, labelSelector: app.kubernetes.io/component=service }
  - path: hardening.yaml
    target: { kind: Deployment|StatefulSet }
  # A cluster with one family of addresses uses that one.
  - target: { kind: Service }
    patch: |
      - { op: add, path: /spec/ipFamilyPolicy, value: PreferDualStack }
