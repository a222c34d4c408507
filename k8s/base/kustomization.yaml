apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tracejury

resources:
  - accounts.yaml
  - fetcher.yaml
  - scorer.yaml
  - feedback.yaml
  - reporter.yaml
  - golden.yaml
  - fetch.yaml
  - backup.yaml
  - network.yaml

images:
  - name: tracejury
    newName: tracejury
    newTag: 0.2.0

configMapGenerator:
  - name: settings
    envs: [settings.env]

patches:
  - path: every-deployment.yaml
    target: {kind: Deployment}
  - path: every-cronjob.yaml
    target: {kind: CronJob}

replacements:
  - source: {kind: ConfigMap, name: settings, fieldPath: data.TRACEJURY_TIMEZONE}
    targets:
      - select: {kind: CronJob}
        fieldPaths: [spec.timeZone]
        options: {create: true}
