apiVersion: batch/v1
kind: CronJob
metadata: {name: fetch}
spec:
  schedule: "0 4 * * *"
  jobTemplate:
    spec:
      template:
        metadata:
          labels: {app: fetch}
        spec:
          serviceAccountName: fetch
          containers:
            - name: tracejury
              args: [fetch, --trigger, auto]
              envFrom:
                - configMapRef: {name: settings}
                - secretRef: {name: database}
                - secretRef: {name: mask-key}
                - secretRef: {name: nats}
                - secretRef: {name: mlflow, optional: true}
              resources:
                requests: {cpu: 250m, memory: 416Mi}
                limits: {memory: 768Mi}
