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
  # To compare fixtures with what is there, and to name a missing one at once.
  - apiGroups: [""]
    resources: [configmaps, serviceaccounts]
    verbs: [get]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [get]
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
