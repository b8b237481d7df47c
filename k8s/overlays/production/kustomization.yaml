# NATS and Restate as clusters of three, and a Postgres of your own.
# Replace each "example" here and in restate.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: penstock
labels:
  - pairs:
      app.kubernetes.io/part-of: penstock
    includeTemplates: true

resources:
  - ../../base
  - budgets.yaml
  - policies.yaml

# The manual's page on Kubernetes says what each of these needs.
# components:
#   - ../../components/tls
#   - ../../components/gateway-api
#   - ../../components/pod-identity

images:
  - { name: penstock, newName: registry.example.com/penstock, newTag: 0.2.0 }

configMapGenerator:
  - name: penstock
    behavior: merge
    literals:
      - PENSTOCK_PUBLIC_URL=https://penstock.example.com
      - PENSTOCK_NATS_REPLICAS=3
  - name: nats
    behavior: replace
    files: [nats.conf]

patches:
  - path: nats.yaml
  - path: restate.yaml
  - target: { kind: StatefulSet, name: restate }
    patch: |
      - { op: replace, path: /spec/volumeClaimTemplates/0/spec/resources/requests/storage, value: 64Gi }

# The Ingress answers for the host of PENSTOCK_PUBLIC_URL.
replacements:
  - source:
      kind: ConfigMap
      name: penstock
      fieldPath: data.PENSTOCK_PUBLIC_URL
      options: { delimiter: /, index: 2 }
    targets:
      - select: { kind: Ingress }
        fieldPaths: [spec.tls.0.hosts.0, spec.rules.0.host]
