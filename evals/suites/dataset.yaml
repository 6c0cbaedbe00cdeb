# One case for each row of a spreadsheet, against a script that answers in JSON.
apiVersion: kontext.dev/eval/v1alpha1
kind: EvalSuite
metadata: {name: dataset}
spec:
  defaults:
    agentRun: {model: extractor, runtime: {command: [sh, ../agents/extract.sh]}}
    graders: [{type: terminalPhase, phase: Succeeded}]
  cases:
    - id: order-${id}
      dataset: ../datasets/orders.csv
      description: "${message}"
      agentRun: {goal: "${message}"}
      graders:
        - {type: jsonSchema, schema: {type: object, required: [order]}}
        - {type: jsonPath, path: order.total, equals: "${total}"}
        - {type: expr, name: names the order, expr: output.order.id == row.order}
  assertions:
    - {type: expr, expr: "percentile(map(records, .durationMillis), 95) < 30000"}
