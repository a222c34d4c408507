# Only incoming traffic is limited: where MLflow, the judge, the agent and Slack are differs by site.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: closed-by-default}
spec:
  podSelector: {}
  policyTypes: [Ingress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: feedback}
spec:
  podSelector:
    matchLabels: {app: feedback}
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {tracejury/feedback: allowed}
      ports: [{port: http}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: reporter}
spec:
  podSelector:
    matchLabels: {app: reporter}
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {tracejury/reporter: allowed}
      ports: [{port: http}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: metrics}
spec:
  podSelector:
    matchExpressions:
      - {key: app, operator: In, values: [fetcher, scorer, feedback, reporter]}
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {tracejury/metrics: allowed}
      ports: [{port: http}]
