# An agent without a wallclock budget. It runs until its Pod ends, and then a new
# run takes its place.
apiVersion: kontext.dev/v1alpha1
kind: Agent
metadata:
  name: example-service
spec:
  mode: Service
  goal: Keep running.
  provider: fake
  model: any
  backoff: {initialSeconds: 1, maxSeconds: 30}
  env:
    - {name: KONTEXT_FAKE_SCENARIO, value: delay}
    - {name: KONTEXT_FAKE_DELAY, value: 8760h}
  runtime:
    image: kontext-reference:dev
