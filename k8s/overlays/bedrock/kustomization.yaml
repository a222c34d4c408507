apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tracejury

resources:
  - ../bring-your-own

components:
  - ../../components/bedrock
