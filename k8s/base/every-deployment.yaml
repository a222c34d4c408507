apiVersion: apps/v1
kind: Deployment
metadata: {name: every}
spec:
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
    spec:
      # 5 s for the Service to stop sending requests, then up to 25 s to finish or hand back work.
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      # A Service named tracejury-x would set TRACEJURY_X_* variables, which are read as settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tracejury
          image: tracejury
          env:
            - {name: HOME, value: /tmp}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60 # one replica migrates the schema while the others wait
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 8
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 30
            timeoutSeconds: 10
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
