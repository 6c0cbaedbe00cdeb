apiVersion: v1
kind: Namespace
metadata:
  name: kontext-eval-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kontext-controller
  namespace: kontext-eval-system
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: kontext-controller}
  template:
    metadata:
      labels: {app.kubernetes.io/name: kontext-controller}
    spec:
      serviceAccountName: kontext-controller
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: kontext-controller:dev
          imagePullPolicy: IfNotPresent
          args:
            - --reporter-image=kontext-reference:dev
            - --health-address=:8081
          livenessProbe:
            httpGet: {path: /healthz, port: 8081}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: 8081}
            periodSeconds: 2
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
