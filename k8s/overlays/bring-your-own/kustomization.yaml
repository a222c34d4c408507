apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tracejury

resources:
  - ../../base

patches:
  - path: deployments.yaml
    target: {kind: Deployment}
  - path: cronjobs.yaml
    target: {kind: CronJob, name: fetch|golden-.*}
