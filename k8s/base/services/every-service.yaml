# What the six Deployments share. None names its replicas, which are its autoscaler's to set.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-service
spec:
  # Clients must have found a new pod, through a DNS cache of 30 seconds, before the last old one goes.
  minReadySeconds: 15
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      labels:
        app.kubernetes.io/component: service
      annotations:
        prometheus.io/scrape: 'true'
        prometheus.io/port: '7400'
    spec:
      # The pause below, 35 seconds for calls under way, and the flush of spans.
      terminationGracePeriodSeconds: 60
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/component: service }
          matchLabelKeys: [pod-template-hash]
      containers:
        - name: penstock
          image: penstock
          ports:
            - { name: api, containerPort: 7400 }
          envFrom:
            - configMapRef: { name: penstock }
          env:
            - name: PENSTOCK_SERVICE_KEY
              valueFrom: { secretKeyRef: { name: penstock, key: PENSTOCK_SERVICE_KEY } }
            - name: PENSTOCK_DATABASE_URL
              valueFrom: { secretKeyRef: { name: penstock, key: PENSTOCK_DATABASE_URL } }
            - name: NATS_TOKEN
              valueFrom: { secretKeyRef: { name: penstock, key: NATS_TOKEN } }
            - name: PENSTOCK_NATS_URL
              value: nats://$(NATS_TOKEN)@nats:4222
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 1Gi }
          # Only readiness looks at dependencies, so no pod is restarted because another is late.
          startupProbe:
            tcpSocket: { port: api }
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: { port: api, path: /readyz }
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: { port: api, path: /healthz }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          # It goes on serving while the news of its end reaches every node and the Ingress.
          lifecycle:
            preStop:
              sleep: { seconds: 5 }
          volumeMounts:
            - { name: postgres-ca, mountPath: /etc/postgres-ca }
      volumes:
        # The authority of a managed Postgres, if the system does not know it.
        - name: postgres-ca
          configMap: { name: postgres-ca, optional: true }
