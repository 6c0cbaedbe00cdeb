#!/usr/bin/env bash
# Runs the keyless suite on the current cluster, which must have a controller and
# the image kontext-reference:dev, and checks the outputs, the wallclock cleanup
# and a Service agent. It needs kubectl and jq.
#
#   KONTEXT_EVAL_DIR          where the outputs go (eval-results/kind)
#   KONTEXT_EVAL_NAMESPACE    the namespace (kontext-eval); removed only if made here
#   KONTEXT_EVAL_ANY_CONTEXT  1 allows a context that is neither kind's nor scripts/node.sh's
#   KONTEXT_EVAL_RUNTIME_IMAGE  replaces the runtime's image
#   KONTEXT_EVAL_BIN          a built kontext-eval; otherwise it is built here
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
results=${KONTEXT_EVAL_DIR:-$root/eval-results/kind}
namespace=${KONTEXT_EVAL_NAMESPACE:-kontext-eval}
records=$results/keyless.jsonl summary=$results/keyless.summary.json
agent=eval-service-$$-$RANDOM
made_namespace='' made_agent='' scratch=''

die() { echo "eval-kind.sh: $*" >&2; exit 1; }
kube() { kubectl --context "$context" --namespace "$namespace" "$@"; }

# await WHAT COMMAND... waits up to a minute for the command to succeed.
await() {
  local deadline=$((SECONDS + 60))
  until "${@:2}" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || die "gave up waiting for $1"
    sleep 0.25
  done
}

clean_up() {
  [[ -z $made_agent ]] || kube delete agent "$agent" --ignore-not-found --wait=false || true
  [[ -z $made_namespace ]] || kubectl --context "$context" delete namespace "$namespace" --timeout 120s || true
  [[ -z $scratch ]] || rm -rf "$scratch"
}

is_disposable() {
  [[ $context == kind-* ]] ||
    [[ $context == local && -e $(dirname "${KUBECONFIG:-/}")/../.cluster ]] # made by node.sh
}

check_outputs() {
  jq -e '.apiVersion == "kontext.dev/eval/v1alpha1" and .pass and .total > 0 and .total == .expectedTotal
    and .passed == .total and .collectionErrorCount == 0 and .assertionFailures == 0 and (.assertions | length) > 0' \
    "$summary" >/dev/null || die "$summary is not that of a whole, passing run"
  jq -es --argjson total "$(jq .total "$summary")" '
    length == $total and (map(.caseId) | unique | length) == $total
    and all(.apiVersion == "kontext.dev/eval/v1alpha1" and .kind == "EvalRecord" and .pass and (.grades | length) > 0)' \
    "$records" >/dev/null || die "$records does not match the summary"
}

is_gone() {
  local found
  found=$(kube get "$@" --ignore-not-found --output name) && [[ -z $found ]]
}

check_cleanup() {
  local run
  mapfile -t run < <(jq -r .run.name "$records")
  is_gone agentrun "${run[@]}" || die "runs were left behind"
}

# Deleting a run takes its Pod along, so only a run that is kept shows what the controller does.
check_wallclock() {
  local kept=$results/wallclock.jsonl run
  "$runner" run "$root/evals/suites/keyless.yaml" --target kubernetes --context "$context" --namespace "$namespace" \
    --case wallclock --keep-runs --records "$kept" --summary "$results/wallclock.summary.json"
  run=$(jq -er .run.name "$kept")
  await "the wallclock Pod to go" is_gone pod "$(jq -er .run.podName "$kept")"
  kube delete agentrun "$run"
}

field() { kube get "$1" "$2" --output "jsonpath={$3}"; }

# is_running_after NAME: the agent has a running run other than NAME.
is_running_after() {
  current=$(field agent "$agent" .status.currentRunName)
  [[ -n $current && $current != "$1" && $(field agentrun "$current" .status.phase) == Running ]]
}

check_service() {
  local current first
  made_agent=1
  sed -e "s/name: example-service/name: $agent/" \
    -e "s|image: .*|image: ${KONTEXT_EVAL_RUNTIME_IMAGE:-kontext-reference:dev}|" \
    "$root/deploy/examples/service-agent.yaml" | kube create --filename -
  await "the Service agent to run" is_running_after ''
  first=$current
  sleep 3 # longer than the suite's wallclock budget took to fire
  if ! is_running_after '' || [[ $current != "$first" ]]; then die "the Service agent did not stay Running"; fi
  kube delete pod "$(field agentrun "$first" .status.podName)" --wait=false
  await "the Service agent to recast" is_running_after "$first"
  (($(field agent "$agent" .status.restarts) >= 1)) || die "the restart was not counted"
}

"$root/scripts/marker.sh" "$results" Running
rm -f "$summary"
context=$(kubectl config current-context)
is_disposable || [[ ${KONTEXT_EVAL_ANY_CONTEXT:-} == 1 ]] ||
  die "context $context is no kind or scratch cluster; set KONTEXT_EVAL_ANY_CONTEXT=1 to use it anyway"
trap clean_up EXIT

runner=${KONTEXT_EVAL_BIN:-}
if [[ -z $runner ]]; then
  scratch=$(mktemp -d)
  runner=$scratch/kontext-eval
  go build -C "$root" -o "$runner" ./cmd/kontext-eval
fi
if is_gone namespace "$namespace"; then
  kube create namespace "$namespace"
  made_namespace=1
fi

"$runner" run "$root/evals/suites/keyless.yaml" --target kubernetes --context "$context" \
  --namespace "$namespace" --records "$records" --summary "$summary"
check_outputs
check_cleanup
check_wallclock
check_service
rm "$results/not-run.json"
echo "The keyless suite and the Service agent passed; results are in $results"
