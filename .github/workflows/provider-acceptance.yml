# One paid run against a real provider. See docs/releasing.md.
name: Provider acceptance

on:
  workflow_dispatch:
    inputs:
      provider:
        description: The transport to accept
        type: choice
        options: [anthropic, openai, openai-compatible]
        required: true
      model:
        description: The id of a small model
        type: string
        required: true
      scenario:
        description: With a tool call, or text only
        type: choice
        options: [tool, text]
        default: tool
      endpoint:
        description: The exact URL; for openai-compatible only
        type: string

permissions:
  contents: read

jobs:
  accept:
    runs-on: ubuntu-24.04
    timeout-minutes: 25
    environment: provider-acceptance
    env:
      PROVIDER: ${{ inputs.provider }}
      MODEL: ${{ inputs.model }}
      SCENARIO: ${{ inputs.scenario }}
      # A vendor's key goes only to that vendor.
      ENDPOINT: ${{ inputs.provider == 'openai-compatible' && inputs.endpoint || '' }}
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/setup-go@v6
        with: {go-version-file: go.mod}
      - name: Write the NotStarted record
        run: go run ./cmd/kontext-eval acceptance --init --provider "$PROVIDER" --model "$MODEL" --scenario "$SCENARIO"
      - name: Build the images and start the cluster
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y busybox-static
          go install sigs.k8s.io/kind@v0.33.0
          scripts/kind-up.sh
      - name: Run the acceptance
        env:
          PROVIDER_KEY: >-
            ${{ inputs.provider == 'anthropic' && secrets.ANTHROPIC_API_KEY
            || inputs.provider == 'openai' && secrets.OPENAI_API_KEY
            || inputs.provider == 'openai-compatible' && secrets.OPENAI_COMPATIBLE_API_KEY || '' }}
        run: >-
          dist/kontext-eval acceptance --target kubernetes --api-key-env PROVIDER_KEY
          --provider "$PROVIDER" --model "$MODEL" --scenario "$SCENARIO" --endpoint "$ENDPOINT"
          --diagnostics eval-results/diagnostics.json
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: provider-acceptance-${{ github.run_id }}-${{ github.run_attempt }}
          path: eval-results/acceptance.json
          if-no-files-found: error
          retention-days: 7
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: provider-diagnostics-${{ github.run_id }}-${{ github.run_attempt }}
          path: eval-results/diagnostics.json
          if-no-files-found: ignore
          retention-days: 3
