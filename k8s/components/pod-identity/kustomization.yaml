# Lets Restate write its snapshots with its pod's own identity, in place of keys in a Secret.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - identity.yaml

patches:
  - target: { kind: StatefulSet, name: restate }
    patch: |
      - { op: add, path: /spec/template/spec/serviceAccountName, value: restate }
