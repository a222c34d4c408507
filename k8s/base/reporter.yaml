apiVersion: apps/v1
kind: Deployment
metadata: {name: reporter}
spec:
  replicas: 2
  selector:
    matchLabels: {app: reporter}
  template:
    metadata:
      labels: {app: reporter}
      annotations:
        prometheus.io/port: "8401"
    spec:
      serviceAccountName: reporter
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: reporter}
      containers:
        - name: tracejury
          args: [serve, reporter, --host, 0.0.0.0, --port, "8401"]
          ports:
            - {name: http, containerPort: 8401}
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: database}
            - secretRef: {name: mask-key}
            - secretRef: {name: nats}
            - secretRef: {name: mlflow, optional: true}
            - secretRef: {name: reporter}
          resources:
            requests: {cpu: 100m, memory: 480Mi}
            limits: {memory: 1Gi}
          # It serves requests without its consumer. Ten minutes apart, restarts incur no growing back-off.
          livenessProbe: {failureThreshold: 20}
          lifecycle:
            preStop:
              sleep: {seconds: 5}
---
apiVersion: v1
kind: Service
metadata: {name: reporter}
spec:
  selector: {app: reporter}
  ports:
    - {name: http, port: 8401, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: reporter}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: reporter}
