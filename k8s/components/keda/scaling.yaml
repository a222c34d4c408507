apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: scorer}
spec:
  scaleTargetRef: {name: scorer}
  # Never none: a scorer also retries pending traces, writes to MLflow and declares the consumer.
  minReplicaCount: 1
  maxReplicaCount: 6
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats.tracejury.svc:8222
        account: $G
        stream: TRACEJURY
        consumer: scorer
        lagThreshold: "500"
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: keda}
spec:
  podSelector:
    matchLabels: {app: nats}
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: keda}
      ports: [{port: monitor}]
