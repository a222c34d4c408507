apiVersion: batch/v1
kind: CronJob
metadata: {name: every}
spec:
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 43200 # a start that an outage held up is still made
  jobTemplate:
    spec:
      activeDeadlineSeconds: 21600 # a job that hangs must not block tomorrow's
      podFailurePolicy:
        rules:
          - action: Ignore
            onPodConditions: [{type: DisruptionTarget, status: "True"}]
          - action: FailJob # wrong settings, which trying again does not mend
            onExitCodes: {operator: In, values: [2]}
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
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
                - name: KUBERNETES_JOB_NAME # for --trigger auto
                  valueFrom:
                    fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: tmp, mountPath: /tmp}
          volumes:
            - {name: tmp, emptyDir: {}}
