# yaml-language-server: $schema=suite.schema.json
apiVersion: kontext.dev/eval/v1alpha1
kind: EvalSuite
metadata:
  name: starter
spec:
  defaults:
    agentRun:
      # The fake provider repeats its goal, and needs no key. Replace these two lines with
      #   provider: openai              # reads OPENAI_API_KEY; anthropic reads ANTHROPIC_API_KEY
      #   model: YOUR-MODEL
      # or, for a server of your own such as Ollama, with
      #   provider: openai-compatible
      #   model: YOUR-MODEL
      #   settings: {baseURL: "http://127.0.0.1:11434/v1"}
      # or, for a program that reads its goal on standard input and prints its answer, with
      #   runtime: {command: [python3, agent.py]}
      #   model: my-agent
      provider: fake
      model: stand-in
    graders:
      - {type: terminalPhase, phase: Succeeded}
    # Run each case several times to see how steady it is:
    # repeats: 5

  cases:
    # One case for each row. ${column} is the row's value.
    - id: order-${id}
      dataset: orders.csv
      # Records never hold the goal. This puts the question in the report.
      description: "${message}"
      agentRun:
        goal: "Reply with only the order code in this message: ${message}"
      graders:
        - {type: statusResult, statusResult: {contains: "${code}"}}
        - {type: expr, name: stays quick, expr: durationMillis < 60000}

  # Compare two models:
  # variants:
  #   - {name: small, agentRun: {model: SMALL-MODEL}}
  #   - {name: large, agentRun: {model: LARGE-MODEL}}

  # Pass with a few wrong answers:
  # gate: {minPassRate: 0.9}
