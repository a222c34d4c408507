apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: fetcher}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: fetcher}
