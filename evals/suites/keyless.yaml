# Exercises the runner and the runtime with no key and no network. It passes
# locally and, unchanged, on a cluster.
apiVersion: kontext.dev/eval/v1alpha1
kind: EvalSuite
metadata:
  name: keyless
spec:
  target:
    hostCommands: true # for process-crash, which runs sh
  fixtures: [../fixtures/keyless.yaml]
  defaults:
    namespace: kontext-eval
    timeout: 2m
    runtimeImage: kontext-reference:dev

  cases:
    - id: model-a
      description: One goal through the first of two opaque model ids.
      agentRun: &fake
        goal: Summarise the returns policy.
        provider: fake
        model: vendor/Model-A@2026-01
      graders:
        - &succeeded {type: terminalPhase, phase: Succeeded}
        - &summary
          type: statusResult
          statusResult: {exact: "Fake provider completed goal: Summarise the returns policy."}
        - {type: executionModel, model: vendor/Model-A@2026-01}
        - {type: structuredOutput, structuredOutput: {present: true, valid: true, mediaType: text/plain}}
        - {type: usageFields, usageFields: [tokens, inputTokens, outputTokens]}
        - {type: envelopeTurns, turns: 1}
        - {type: duration, maxDuration: 1m}

    - id: model-b
      description: The same goal through the second.
      agentRun: {<<: *fake, model: "model_b:large"}
      graders:
        - *succeeded
        - *summary
        - {type: executionModel, model: "model_b:large"}

    - id: tool-used-once
      description: The model reads one knowledge file and answers from it.
      agentRun:
        <<: *fake
        tools: [read_knowledge]
        knowledgeConfigMapRef: {name: keyless-handbook}
        env:
          - {name: KONTEXT_FAKE_SCENARIO, value: tool}
          - {name: KONTEXT_FAKE_TOOL_NAME, value: read_knowledge}
          - {name: KONTEXT_FAKE_TOOL_ARGUMENTS, value: '{"path": "returns.txt"}'}
      graders:
        - *succeeded
        - {type: statusResult, statusResult: {contains: within 30 days}}
        - {type: toolEvents, tool: {name: read_knowledge, count: 1, isError: false}}
        - {type: envelopeTurns, turns: 2}
        - {type: envelopeToolCalls, toolCalls: 1}

    - id: tool-unused
      description: A tool is on offer and the model does not call it.
      agentRun:
        <<: *fake
        tools: [read_knowledge]
        knowledgeConfigMapRef: {name: keyless-handbook}
      graders:
        - *succeeded
        - {type: eventCount, event: {type: tool, count: 0}}
        - {type: envelopeToolCalls, toolCalls: 0}

    - id: rbac-denied
      description: An account without a role cannot read a ConfigMap.
      agentRun: &read-notice
        <<: *fake
        tools: [kubernetes_read]
        serviceAccountName: keyless-stranger
        env:
          - {name: KONTEXT_FAKE_SCENARIO, value: tool}
          - {name: KONTEXT_FAKE_TOOL_NAME, value: kubernetes_read}
          - name: KONTEXT_FAKE_TOOL_ARGUMENTS
            value: '{"operation": "get", "resource": "configmaps", "name": "keyless-notice"}'
      graders:
        - *succeeded
        - {type: toolEvents, tool: {name: kubernetes_read, count: 1, isError: true, errorCode: kubernetes_rbac_denied}}
        - {type: statusResult, statusResult: {notContains: closes at noon}}

    - id: rbac-allowed
      description: The same call works for an account that is bound to a role.
      agentRun: {<<: *read-notice, serviceAccountName: keyless-reader}
      graders:
        - *succeeded
        - {type: toolEvents, tool: {name: kubernetes_read, count: 1, isError: false}}
        - {type: statusResult, statusResult: {contains: closes at noon}}

    - id: empty-credential
      description: The runtime starts, finds an empty key and calls nobody.
      agentRun:
        <<: *fake
        provider: anthropic
        secretRef: {name: keyless-empty-key}
      graders:
        - &failed {type: terminalPhase, phase: Failed}
        - {type: envelopeErrorCode, errorCode: missing_provider_credentials}

    - id: unreachable-endpoint
      description: Nothing listens on the provider's port.
      agentRun:
        <<: *fake
        provider: openai-compatible
        secretRef: {name: keyless-dummy-key}
        settings: {baseURL: "http://127.0.0.1:1/v1"}
      graders:
        - *failed
        - {type: envelopeErrorCode, errorCode: provider_network_error}

    - id: wallclock
      description: A slow run is stopped at its budget.
      agentRun:
        <<: *fake
        budget: {wallclock: 1s}
        env:
          - {name: KONTEXT_FAKE_SCENARIO, value: delay}
          - {name: KONTEXT_FAKE_DELAY, value: 10m}
      graders:
        - {type: terminalPhase, phase: BudgetExceeded}
        - {type: duration, maxDuration: 1m}

    - id: malformed-response
      description: A reply that makes no sense fails the run with a code.
      agentRun:
        <<: *fake
        env: [{name: KONTEXT_FAKE_SCENARIO, value: malformed}]
      graders:
        - *failed
        - {type: envelopeOutcome, outcome: Failed}
        - {type: envelopeErrorCode, errorCode: invalid_provider_response}
        - {type: eventCount, event: {type: error, count: 1}}

    - id: process-crash
      description: The reporter keeps the exit code of a command that crashes.
      agentRun:
        <<: *fake
        runtime:
          command: [sh, -c, "echo about to crash; exit 7"]
          result: {source: Stdout, format: LastLine}
      graders:
        - *failed
        - {type: podExitCode, exitCode: 7}
        - {type: envelopeErrorCode, errorCode: agent_process_exit}

  assertions:
    - type: fieldsEqual
      records: [model-a, model-b]
      fields: [statusResult, statusUsage]
    - type: forbiddenMarkers
      fields: [statusResult, envelope, events, grades, collectionErrors]
      markers: [HANDBOOK-DOOR-4471, keyless-dummy-not-a-real-key]
