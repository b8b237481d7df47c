# One organization's worker. Copy this folder, and replace each "example".
# It has a namespace of its own, so that whoever deploys pipelines cannot read Penstock's Secret.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: example-pipelines

resources:
  - namespace.yaml
  - worker.yaml
  - policy.yaml

images:
  - { name: worker, newName: registry.example.com/pipelines, newTag: 0.2.0 }
