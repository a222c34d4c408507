# The live fetcher, which components/live starts. Added by the component, it would miss the image and the
# patches of this base, and the NATS credentials of an overlay beneath it.
apiVersion: apps/v1
kind: Deployment
metadata: {name: fetcher}
spec:
  replicas: 0
  selector:
    matchLabels: {app: fetcher}
  template:
    metadata:
      labels: {app: fetcher}
      annotations:
        prometheus.io/port: "8403"
    spec:
      serviceAccountName: fetch
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: fetcher}
      containers:
        - name: tracejury
          args: [serve, fetcher, --host, 0.0.0.0, --port, "8403"]
          ports:
            - {name: http, containerPort: 8403}
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: database}
            - secretRef: {name: mask-key}
            - secretRef: {name: nats}
            - secretRef: {name: mlflow, optional: true}
          resources:
            requests: {cpu: 100m, memory: 416Mi}
            limits: {memory: 768Mi}
