# A model with your own tools, over MCP. The fake provider stands in for the model:
# set provider and model, and drop env, to evaluate a real one.
apiVersion: kontext.dev/eval/v1alpha1
kind: EvalSuite
metadata: {name: tools}
spec:
  target: {type: local, hostCommands: true}
  cases:
    - id: lookup-${id}
      dataset: ../datasets/orders.csv
      agentRun:
        goal: "${message}"
        provider: fake
        model: stand-in
        tools: [lookup]
        settings:
          mcpServers: [{name: orders, transport: stdio, command: go, args: [run, ../tools/orders]}]
        env:
          - {name: KONTEXT_FAKE_SCENARIO, value: tool}
          - {name: KONTEXT_FAKE_TOOL_NAME, value: lookup}
          - {name: KONTEXT_FAKE_TOOL_ARGUMENTS, value: '{"id": "${order}", "language": "en"}'}
      graders:
        - {type: toolSequence, calls: [{name: lookup, arguments: {id: "${order}"}, isError: false}]}
        - {type: statusResult, statusResult: {regex: '"total":[0-9]'}}
