# None has a role or a token. They are what a cloud identity is bound to.
apiVersion: v1
kind: ServiceAccount
metadata: {name: scorer}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: feedback}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: reporter}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: golden}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: fetch}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: backup}
