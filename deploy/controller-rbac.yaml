apiVersion: v1
kind: ServiceAccount
metadata:
  name: kontext-controller
  namespace: kontext-eval-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kontext-eval-controller
rules:
  - apiGroups: [kontext.dev]
    resources: [agents]
    verbs: [list, watch]
  - apiGroups: [kontext.dev]
    resources: [agentruns]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [kontext.dev]
    resources: [agents/status, agents/finalizers, agentruns/status, agentruns/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kontext-eval-controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kontext-eval-controller
subjects:
  - kind: ServiceAccount
    name: kontext-controller
    namespace: kontext-eval-system
