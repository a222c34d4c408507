# Outside the kustomizations: the namespace must exist before the secrets do, and both it and the backups
# must outlive `kubectl delete -k`.
apiVersion: v1
kind: Namespace
metadata:
  name: tracejury
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: backups, namespace: tracejury}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
