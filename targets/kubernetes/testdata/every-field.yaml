apiVersion: kontext.dev/eval/v1alpha1
kind: EvalSuite
metadata: {name: "A name with spaces, and far too long to be the value of any Kubernetes label"}
spec:
  cases:
    - id: 日本語
      graders: [{type: terminalPhase, phase: Succeeded}]
      agentRun:
        goal: g
        model: m
        provider: openai
        tools: [shell]
        budget: {tokens: 1, wallclock: 1s, dollars: 0.5}
        secretRef: {name: a}
        knowledgeConfigMapRef: {name: b}
        serviceAccountName: c
        agentRef: {name: d}
        parameters: {e: f}
        env: [{name: EMPTY, value: ""}, {name: KEY, valueFrom: {secretKeyRef: {name: a, key: k}}}]
        settings: {baseURL: "http://127.0.0.1:1", system: s, temperature: 0, maxOutputTokens: 1}
        runtime:
          image: i
          command: [a]
          args: [b]
          result: {source: Stdout, format: LastLine}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            seccompProfile: {type: Localhost, localhostProfile: p.json}
