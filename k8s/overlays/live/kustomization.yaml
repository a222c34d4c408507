apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tracejury

resources:
  - ../self-contained

components:
  - ../../components/live
