# EKS gives the scorers, and no other pod, a token for this role. It needs bedrock:InvokeModel.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: scorer
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::000000000000:role/tracejury-scorer
    eks.amazonaws.com/sts-regional-endpoints: "true"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: scorer}
spec:
  template:
    spec:
      containers:
        - name: tracejury
          env:
            - {name: AWS_REGION, value: us-east-1}
            # Without its own identity a scorer must fail, not borrow the node's.
            - {name: AWS_EC2_METADATA_DISABLED, value: "true"}
