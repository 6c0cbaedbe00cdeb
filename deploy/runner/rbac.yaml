# Just enough to run suites whose fixtures are already in the namespace:
#   kubectl apply --namespace NAMESPACE -f deploy/runner/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kontext-eval
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kontext-eval
rules:
  - apiGroups: [kontext.dev]
    resources: [agentruns]
    verbs: [create, get, list, watch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  # Only for event graders, longOutput and --show-logs.
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kontext-eval
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kontext-eval
subjects:
  - kind: ServiceAccount
    name: kontext-eval
