apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app.kubernetes.io/name: worker }
  template:
    metadata:
      labels:
        app.kubernetes.io/name: worker
        # Restate may call only pods with this label.
        app.kubernetes.io/component: penstock-worker
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: worker
          command: [penstock, worker, --features, features]
          ports:
            - { name: endpoint, containerPort: 7402 }
            - { name: health, containerPort: 7403 }
          # PENSTOCK_API_KEY, and the pipelines' own secrets.
          envFrom:
            - secretRef: { name: worker }
          env:
            # An MCP server that npx starts needs a home that it can write to.
            - name: HOME
              value: /tmp
            - name: NAMESPACE
              valueFrom: { fieldRef: { fieldPath: metadata.namespace } }
            - name: PENSTOCK_WORKER_URL
              value: http://worker.$(NAMESPACE).svc.cluster.local:7402
            - name: PENSTOCK_WORKER_HEALTH_PORT
              value: '7403'
            - name: PENSTOCK_URL
              value: http://runner.penstock.svc.cluster.local:7400
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          resources:
            requests: { cpu: 500m, memory: 384Mi }
            limits: { memory: 1Gi }
          startupProbe:
            tcpSocket: { port: health }
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: { port: health, path: /readyz }
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: { port: health, path: /healthz }
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop:
              sleep: { seconds: 5 }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: worker
spec:
  ipFamilyPolicy: PreferDualStack
  selector: { app.kubernetes.io/name: worker }
  ports:
    - { name: endpoint, port: 7402, targetPort: endpoint }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: worker
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: worker }
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: worker
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: worker }
  minReplicas: 2
  maxReplicas: 6
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: AverageValue, averageValue: 500m }
