# Nothing gets in or out, but for what another policy allows.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-by-default
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: dns
spec:
  podSelector: {}
  policyTypes: [Egress]
  egress:
    # To anywhere, since NodeLocal DNS, GKE's Cloud DNS and EKS Auto Mode answer from no pod.
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
