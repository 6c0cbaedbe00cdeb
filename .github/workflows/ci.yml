# Uses no provider credentials and no provider's endpoint.
name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/setup-go@v6
        with: {go-version-file: go.mod}
      - run: .ci/run --no-cluster

  keyless:
    runs-on: ubuntu-24.04
    timeout-minutes: 25
    env:
      KONTEXT_EVAL_DIR: ${{ github.workspace }}/eval-results/kind
      KONTEXT_EVAL_BIN: ${{ github.workspace }}/dist/kontext-eval
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - name: Mark the suite as not run
        run: scripts/marker.sh "$KONTEXT_EVAL_DIR" NotRun
      - uses: actions/setup-go@v6
        with: {go-version-file: go.mod}
      - name: Build the images and start the cluster
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y busybox-static
          go install sigs.k8s.io/kind@v0.33.0
          scripts/kind-up.sh
      - name: Run the keyless suite
        run: scripts/eval-kind.sh
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: keyless-${{ github.run_id }}-${{ github.run_attempt }}
          path: eval-results/kind
          if-no-files-found: error
          retention-days: 7
