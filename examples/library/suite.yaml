apiVersion: kontext.dev/eval/v1alpha1
kind: EvalSuite
metadata: {name: library}
spec:
  cases:
    - id: brief
      agentRun: {goal: Be brief., provider: fake, model: stand-in}
      graders:
        - {type: wordCount, most: 10}
