apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: worker
spec:
  podSelector: { matchLabels: { app.kubernetes.io/name: worker } }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: penstock } }
          podSelector: { matchLabels: { app.kubernetes.io/name: restate } }
      ports: [{ port: 7402 }]
  egress:
    # To anywhere, since NodeLocal DNS, GKE's Cloud DNS and EKS Auto Mode answer from no pod.
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    - to:
        - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: penstock } }
          podSelector: { matchLabels: { app.kubernetes.io/name: runner } }
      ports: [{ port: 7400 }]
    # What the pipelines call. Add your own services here.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: { cidr: '2000::/3' }
