apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nats
spec:
  serviceName: nats-nodes
  replicas: 1
  # A node of a cluster is not ready until it has met the others.
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: nats }
  template:
    metadata:
      labels: { app.kubernetes.io/name: nats }
    spec:
      containers:
        - name: nats
          image: nats:2.15.1-alpine
          command: [nats-server, --config, /etc/nats/nats.conf, --name, $(POD_NAME)]
          ports:
            - { name: client, containerPort: 4222 }
            - { name: route, containerPort: 6222 }
            - { name: monitor, containerPort: 8222 }
          env:
            # Go does not read the memory limit below, and would collect its garbage too late.
            - name: GOMEMLIMIT
              value: 900MiB
            - name: POD_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            - name: NATS_TOKEN
              valueFrom: { secretKeyRef: { name: penstock, key: NATS_TOKEN } }
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 1Gi }
          startupProbe:
            httpGet: { port: monitor, path: /healthz }
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            httpGet: { port: monitor, path: '/healthz?js-server-only=true' }
            periodSeconds: 2
          livenessProbe:
            httpGet: { port: monitor, path: '/healthz?js-enabled-only=true' }
            timeoutSeconds: 5
          volumeMounts:
            - { name: config, mountPath: /etc/nats }
            - { name: data, mountPath: /nats-data }
      volumes:
        - name: config
          configMap: { name: nats }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: nats
spec:
  selector: { app.kubernetes.io/name: nats }
  ports:
    - { name: client, port: 4222, targetPort: client }
---
apiVersion: v1
kind: Service
metadata:
  name: nats-nodes
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/name: nats }
  ports:
    - { name: route, port: 6222, targetPort: route }
