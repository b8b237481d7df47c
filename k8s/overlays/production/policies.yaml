apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-postgres
spec:
  podSelector: { matchLabels: { app.kubernetes.io/component: service } }
  policyTypes: [Egress]
  egress:
    # Narrow this to your database's range.
    - to:
        - ipBlock: { cidr: 0.0.0.0/0 }
        - ipBlock: { cidr: '::/0' }
      # The second is PgBouncer's.
      ports: [{ port: 5432 }, { port: 6432 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nats-cluster
spec:
  podSelector: { matchLabels: { app.kubernetes.io/name: nats } }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: { matchLabels: { app.kubernetes.io/name: nats } }
      ports: [{ port: 6222 }]
  egress:
    - to:
        - podSelector: { matchLabels: { app.kubernetes.io/name: nats } }
      ports: [{ port: 6222 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: restate-cluster
spec:
  podSelector: { matchLabels: { app.kubernetes.io/name: restate } }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: { matchLabels: { app.kubernetes.io/name: restate } }
      ports: [{ port: 5122 }]
  egress:
    - to:
        - podSelector: { matchLabels: { app.kubernetes.io/name: restate } }
      ports: [{ port: 5122 }]
    # The object store that takes its snapshots.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: { cidr: '2000::/3' }
      ports: [{ port: 443 }]
