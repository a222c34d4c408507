# Outside the kustomizations: it must exist before the secrets do, and outlive `kubectl delete -k`.
apiVersion: v1
kind: Namespace
metadata:
  name: tracejury
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
