name: kontext-eval
description: Run an eval suite, and fail on a regression against a baseline.
inputs:
  suite:
    description: The suite's file.
    required: true
  baseline:
    description: A file of earlier records. Without one, the suite's gate decides, or every trial must pass.
  args:
    description: More arguments for kontext-eval run, one on each line, as in --repeats=3.
  results:
    description: The folder for the results. The default is eval-results, or eval-results/2 and so on if that holds some.
outputs:
  results:
    description: The folder with records.jsonl, records.summary.json, junit.xml, report.md and report.html.
    value: ${{ steps.run.outputs.results }}
runs:
  using: composite
  steps:
    # setup-go would change the Go of the job's later steps, so it is only for a runner without any.
    - id: go
      shell: bash
      run: command -v go >/dev/null || echo missing=true >>"$GITHUB_OUTPUT"
    - if: steps.go.outputs.missing
      uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - shell: bash
      run: GOTOOLCHAIN=auto go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/kontext-eval-bin/" ./cmd/kontext-eval
    - id: run
      shell: bash
      env:
        EVAL_SUITE: ${{ inputs.suite }}
        EVAL_BASELINE: ${{ inputs.baseline }}
        EVAL_ARGS: ${{ inputs.args }}
        EVAL_RESULTS: ${{ inputs.results }}
      run: PATH="$RUNNER_TEMP/kontext-eval-bin:$PATH" bash "$GITHUB_ACTION_PATH/scripts/action.sh"
