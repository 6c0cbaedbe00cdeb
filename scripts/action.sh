#!/usr/bin/env bash
# The last step of action.yml. The inputs come in variables, so that they stay text.
set -euo pipefail

results=eval-results
echo "results=$results" >>"$GITHUB_OUTPUT"
flags=(--records "$results/records.jsonl" --summary "$results/records.summary.json"
  --junit "$results/junit.xml" --markdown "$results/report.md" --html "$results/report.html")
[[ -z $EVAL_BASELINE ]] || flags+=(--baseline "$EVAL_BASELINE")
while IFS= read -r argument; do
  [[ -z $argument ]] || flags+=("$argument")
done <<<"$EVAL_ARGS"
exec kontext-eval run "${flags[@]}" -- "$EVAL_SUITE"
