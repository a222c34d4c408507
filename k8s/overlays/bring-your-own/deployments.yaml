apiVersion: apps/v1
kind: Deployment
metadata: {name: every}
spec:
  template:
    spec:
      containers:
        - name: tracejury
          env:
            - {name: TRACEJURY_NATS_CREDENTIALS, value: /etc/nats/user.creds}
            - {name: TRACEJURY_NATS_CA, value: /etc/nats/ca.crt}
          volumeMounts:
            - {name: nats, mountPath: /etc/nats, readOnly: true}
      volumes:
        - name: nats
          secret: {secretName: nats-files, defaultMode: 288} # 0440
