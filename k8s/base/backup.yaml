apiVersion: batch/v1
kind: CronJob
metadata: {name: backup}
spec:
  schedule: "0 6 * * *"
  jobTemplate:
    spec:
      template:
        metadata:
          labels: {app: backup}
        spec:
          serviceAccountName: backup
          containers:
            - name: tracejury
              args: [backup, --to, /backups]
              envFrom:
                - configMapRef: {name: settings}
                - secretRef: {name: database}
                - secretRef: {name: mask-key}
              resources:
                requests: {cpu: 250m, memory: 128Mi}
                limits: {memory: 512Mi}
              volumeMounts:
                - {name: backups, mountPath: /backups}
          volumes:
            - name: backups
              persistentVolumeClaim: {claimName: backups}
