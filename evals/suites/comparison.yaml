# A study of two models against a script. The models are fakes that get a seeded
# share of their goals wrong, so it needs no key and always gives the same figures.
apiVersion: kontext.dev/eval/v1alpha1
kind: EvalSuite
metadata: {name: comparison}
spec:
  prices:
    small-1: {input: 0.1, output: 0.4}
    large-1: {input: 3, output: 15}
  gate: {minPassRate: 0.5}
  defaults:
    repeats: 5
    agentRun:
      provider: fake
      env:
        - {name: KONTEXT_FAKE_SCENARIO, value: unreliable}
        - {name: KONTEXT_FAKE_SEED, value: "1"}
  variants:
    - name: script
      agentRun:
        model: regular-expression
        runtime: {command: [sh, -c, "grep -oE '[A-Z]-[0-9]{4}' || echo none"]}
    - name: small
      agentRun: {model: small-1, env: [{name: KONTEXT_FAKE_ERROR_RATE, value: "0.25"}]}
    - name: large
      agentRun: {model: large-1, env: [{name: KONTEXT_FAKE_ERROR_RATE, value: "0.05"}]}
  cases:
    - id: code-${id}
      dataset: ../datasets/codes.csv
      description: "${message}"
      agentRun: {goal: "Repeat the order code in this message: ${message}"}
      graders:
        - {type: statusResult, statusResult: {contains: "${order}"}}
