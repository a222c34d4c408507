apiVersion: apps/v1
kind: Deployment
metadata: {name: feedback}
spec:
  replicas: 2
  selector:
    matchLabels: {app: feedback}
  template:
    metadata:
      labels: {app: feedback}
      annotations:
        prometheus.io/port: "8400"
    spec:
      serviceAccountName: feedback
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: feedback}
      containers:
        - name: tracejury
          args: [serve, feedback, --host, 0.0.0.0, --port, "8400"]
          ports:
            - {name: http, containerPort: 8400}
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: database}
            - secretRef: {name: mask-key}
            - secretRef: {name: nats}
            - secretRef: {name: mlflow, optional: true}
            - secretRef: {name: feedback}
          resources:
            requests: {cpu: 100m, memory: 416Mi}
            limits: {memory: 768Mi}
          # It serves requests without its consumer. Ten minutes apart, restarts incur no growing back-off.
          livenessProbe: {failureThreshold: 20}
          lifecycle:
            preStop:
              sleep: {seconds: 5}
---
apiVersion: v1
kind: Service
metadata: {name: feedback}
spec:
  selector: {app: feedback}
  ports:
    - {name: http, port: 8400, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: feedback}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: feedback}
