apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - budget.yaml

# One polls, and the other takes over within 15 s.
replicas:
  - {name: fetcher, count: 2}
