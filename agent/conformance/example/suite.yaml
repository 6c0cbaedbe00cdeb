# One suite for an agent behind any protocol: each variant names a target.
apiVersion: kontext.dev/eval/v1alpha1
kind: EvalSuite
metadata: {name: protocols}
spec:
  defaults:
    agentRun: {model: tiny}
  variants:
    - {name: openai, target: {type: openai, url: "http://127.0.0.1:8080", tokenEnv: AGENTKIT_AUTH_TOKEN}}
    - {name: foundry, target: {type: foundry, url: "http://127.0.0.1:8088", tokenEnv: AGENTKIT_AUTH_TOKEN}}
    - {name: orka, target: {type: orka, url: "http://127.0.0.1:8090", tokenEnv: AGENTKIT_AUTH_TOKEN}}
    - name: acp
      target:
        type: acp
        command: [kontext-agent, serve, --protocol, acp, --config, agent.yaml]
        passEnv: [AGENTKIT_ACP_AGENT_CONFIGURATION_DIGEST, AGENTKIT_ACP_MODEL, AGENTKIT_ACP_PROVIDER_BASE_URL, AGENTKIT_ACP_PROVIDER_TOKEN]
        mcpServers: [{name: calc, url: "http://127.0.0.1:9001/mcp", tokenEnv: TOOL_TOKEN}]
  cases:
    - id: answers
      agentRun: {goal: Grüße}
      graders: [{type: statusResult, statusResult: {exact: Grüße}}]
    - id: uses-a-tool
      agentRun: {goal: 'call calc_add {"a": 19, "b": 23}'}
      graders: [{type: statusResult, statusResult: {exact: "42"}}]
    - id: model-refuses-the-key
      agentRun: {goal: status 401}
      graders: [{type: envelopeErrorCode, errorCode: authentication_failed}]
    - id: stops-at-its-budget
      agentRun: {goal: hang, budget: {wallclock: 300ms}}
      graders: [{type: terminalPhase, phase: BudgetExceeded}]
