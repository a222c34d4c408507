apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - scaling.yaml

patches:
  # Otherwise each `kubectl apply` would set the count back.
  - target: {kind: Deployment, name: scorer}
    patch: '[{"op": "remove", "path": "/spec/replicas"}]'
