apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: restate
spec:
  replicas: 3
  template:
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { app.kubernetes.io/name: restate }
      containers:
        - name: restate
          # Credentials for the object store, unless components/pod-identity gives the pod its own.
          envFrom:
            - secretRef: { name: restate-snapshots, optional: true }
          env:
            # It is provisioned once, by hand. A node that had lost its disk would otherwise found a second cluster.
            - { name: RESTATE_AUTO_PROVISION, value: 'false' }
            - name: RESTATE_METADATA_CLIENT__ADDRESSES
              value: >-
                ["http://restate-0.restate-nodes:5122",
                "http://restate-1.restate-nodes:5122",
                "http://restate-2.restate-nodes:5122"]
            - { name: RESTATE_DEFAULT_REPLICATION, value: '2' }
            - { name: RESTATE_DEFAULT_NUM_PARTITIONS, value: '24' }
            - { name: RESTATE_ROCKSDB_TOTAL_MEMORY_SIZE, value: 3GiB }
            # Without snapshots, a cluster cannot trim its log.
            - { name: RESTATE_WORKER__SNAPSHOTS__DESTINATION, value: 's3://example/restate' }
            - { name: RESTATE_WORKER__SNAPSHOTS__SNAPSHOT_INTERVAL_NUM_RECORDS, value: '100000' }
          resources:
            requests: { cpu: '2', memory: 8Gi }
            limits: { memory: 8Gi }
