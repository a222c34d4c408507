apiVersion: apps/v1
kind: Deployment
metadata: {name: scorer}
spec:
  replicas: 2
  selector:
    matchLabels: {app: scorer}
  template:
    metadata:
      labels: {app: scorer}
      annotations:
        prometheus.io/port: "8402"
    spec:
      serviceAccountName: scorer
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: scorer}
      containers:
        - name: tracejury
          args: [serve, scorer, --host, 0.0.0.0, --port, "8402"]
          ports:
            - {name: http, containerPort: 8402}
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: database}
            - secretRef: {name: mask-key}
            - secretRef: {name: nats}
            - secretRef: {name: mlflow, optional: true}
            - secretRef: {name: judge, optional: true}
          resources:
            requests: {cpu: 500m, memory: 576Mi}
            limits: {memory: 1536Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: scorer}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: scorer}
