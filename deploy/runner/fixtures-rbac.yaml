# Add this to rbac.yaml for suites with fixtures. Kubernetes also requires the
# runner to hold each permission that a fixture's Role grants.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kontext-eval-fixtures
rules:
  - apiGroups: [""]
    resources: [configmaps, serviceaccounts]
    verbs: [create, get, list, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [create, get, list, patch, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kontext-eval-fixtures
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kontext-eval-fixtures
subjects:
  - kind: ServiceAccount
    name: kontext-eval
