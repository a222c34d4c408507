apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tracejury

resources:
  - ../../base
  - nats.yaml
  - postgres.yaml

configMapGenerator:
  - name: nats-server
    files: [nats.conf]
