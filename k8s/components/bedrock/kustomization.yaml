apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - TRACEJURY_JUDGE_MODEL=bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0

patches:
  - path: identity.yaml
