name: kontext-eval
description: Run an eval suite, and fail on a regression against a baseline.
inputs:
  suite:
    description: The suite's file.
    required: true
  baseline:
    description: A file of earlier records. Without one, the suite's gate decides, or every trial must pass.
  args:
    description: More arguments for kontext-eval run, one on each line.
outputs:
  results:
    description: The folder with records.jsonl, records.summary.json, junit.xml, report.md and report.html.
    value: ${{ steps.run.outputs.results }}
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - shell: bash
      run: go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/kontext-eval-bin/" ./cmd/kontext-eval
    - id: run
      shell: bash
      env:
        EVAL_SUITE: ${{ inputs.suite }}
        EVAL_BASELINE: ${{ inputs.baseline }}
        EVAL_ARGS: ${{ inputs.args }}
      run: PATH="$RUNNER_TEMP/kontext-eval-bin:$PATH" bash "$GITHUB_ACTION_PATH/scripts/action.sh"
