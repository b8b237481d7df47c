# Routes of the Gateway API, in place of the Ingress. Replace each "example" with your Gateway's name
# and namespace. It must listen for the host of PENSTOCK_PUBLIC_URL, and for "grpc." and that host.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - http-route.yaml
  - grpc-route.yaml

patches:
  - patch: |
      $patch: delete
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: { name: penstock, namespace: penstock }

replacements:
  - source:
      kind: ConfigMap
      name: penstock
      fieldPath: data.PENSTOCK_PUBLIC_URL
      options: { delimiter: /, index: 2 }
    targets:
      - select: { kind: HTTPRoute }
        fieldPaths: [spec.hostnames.0]
      - select: { kind: GRPCRoute }
        fieldPaths: [spec.hostnames.0]
        options: { delimiter: ., index: 1 }
