#!/usr/bin/env bash
# The last step of action.yml. The inputs come in variables, so that they stay text.
set -euo pipefail

results=${EVAL_RESULTS:-}
if [[ -z $results ]]; then # a later use in the same job gets eval-results/2, and so on
  results=eval-results
  for ((use = 2; ; use++)); do
    [[ -e $results/records.jsonl ]] || break
    results=eval-results/$use
  done
fi
echo "results=$results" >>"$GITHUB_OUTPUT"
flags=(--records "$results/records.jsonl" --summary "$results/records.summary.json"
  --junit "$results/junit.xml" --markdown "$results/report.md" --html "$results/report.html")
[[ -z $EVAL_BASELINE ]] || flags+=(--baseline "$EVAL_BASELINE")
while IFS= read -r argument; do
  [[ -z $argument ]] || flags+=("$argument")
done <<<"$EVAL_ARGS"
exec kontext-eval run "${flags[@]}" -- "$EVAL_SUITE"
