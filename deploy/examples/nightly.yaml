# Runs a suite every night inside the cluster, as the account of
# deploy/runner/rbac.yaml. The Job fails when the suite does.
apiVersion: v1
kind: ConfigMap
metadata:
  name: nightly-suite
data:
  suite.yaml: |
    apiVersion: kontext.dev/eval/v1alpha1
    kind: EvalSuite
    metadata: {name: nightly}
    spec:
      defaults: {runtimeImage: "kontext-reference:dev"}
      cases:
        - id: smoke
          agentRun: {goal: Say hello., provider: fake, model: any}
          graders:
            - {type: terminalPhase, phase: Succeeded}
            - {type: eventCount, event: {type: output, count: 1}}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly-eval
spec:
  schedule: "17 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          serviceAccountName: kontext-eval
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: runner
              image: kontext-eval:dev
              imagePullPolicy: IfNotPresent
              command: [sh, -ec]
              args:
                - |
                  kontext-eval clean --namespace "$NAMESPACE"
                  exec kontext-eval run /suite/suite.yaml --target kubernetes --namespace "$NAMESPACE"
              workingDir: /results
              env:
                - name: NAMESPACE
                  valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
              volumeMounts:
                - {name: suite, mountPath: /suite, readOnly: true}
                - {name: results, mountPath: /results}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
          volumes:
            - name: suite
              configMap: {name: nightly-suite}
            - name: results # use a PersistentVolumeClaim to keep the records
              emptyDir: {}
