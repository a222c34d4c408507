apiVersion: batch/v1
kind: CronJob
metadata: {name: golden-single}
spec:
  schedule: "0 2 * * *"
  jobTemplate:
    spec:
      backoffLimit: 1 # the second try ends the run, so a third would ask the agent everything again
      template:
        metadata:
          labels: {app: golden}
        spec:
          serviceAccountName: golden
          containers:
            - name: tracejury
              args: [golden, run, --kind, single, --trigger, auto, --leave-scoring]
              envFrom:
                - configMapRef: {name: settings}
                - secretRef: {name: database}
                - secretRef: {name: mask-key}
                - secretRef: {name: nats}
                - secretRef: {name: mlflow, optional: true}
                - secretRef: {name: agent}
              resources:
                requests: {cpu: 250m, memory: 416Mi}
                limits: {memory: 768Mi}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: golden-multi}
spec:
  schedule: "0 3 * * *"
  jobTemplate:
    spec:
      backoffLimit: 1 # the second try ends the run, so a third would ask the agent everything again
      template:
        metadata:
          labels: {app: golden}
        spec:
          serviceAccountName: golden
          containers:
            - name: tracejury
              args: [golden, run, --kind, multi, --trigger, auto, --leave-scoring]
              envFrom:
                - configMapRef: {name: settings}
                - secretRef: {name: database}
                - secretRef: {name: mask-key}
                - secretRef: {name: nats}
                - secretRef: {name: mlflow, optional: true}
                - secretRef: {name: agent}
              resources:
                requests: {cpu: 250m, memory: 416Mi}
                limits: {memory: 768Mi}
