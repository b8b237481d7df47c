# Give this account its role at your cloud, with whatever annotation that asks for.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: restate
automountServiceAccountToken: false
---
# Where a pod fetches its credentials. The other policies bar all link-local addresses.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: restate-identity
spec:
  podSelector: { matchLabels: { app.kubernetes.io/name: restate } }
  policyTypes: [Egress]
  egress:
    # EKS Pod Identity.
    - to:
        - ipBlock: { cidr: 169.254.170.23/32 }
        - ipBlock: { cidr: 'fd00:ec2::23/128' }
      ports: [{ port: 80 }]
    # GKE's Workload Identity. With Dataplane V2 it is 169.254.169.254/32 on port 80 instead, which is
    # left out since elsewhere that address gives out the node's own credentials.
    - to:
        - ipBlock: { cidr: 169.254.169.252/32 }
      ports: [{ port: 988 }]
