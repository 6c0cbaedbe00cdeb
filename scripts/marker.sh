#!/usr/bin/env bash
# usage: marker.sh FOLDER NotRun|Running
# Writes FOLDER/not-run.json, which shows that the keyless suite has not passed.
set -euo pipefail

case ${2:-} in
  NotRun) stage=workflow_not_started ;;
  Running) stage=eval_script_started ;;
  *) echo "usage: marker.sh FOLDER NotRun|Running" >&2; exit 2 ;;
esac
mkdir -p "$1"
jq -n --arg state "$2" --arg stage "$stage" '{
  apiVersion: "kontext.dev/eval/v1alpha1", kind: "EvalRunMarker", suite: "keyless",
  state: $state, failureStage: $stage,
  commitSHA: (env.GITHUB_SHA // "")[:64], runID: (env.GITHUB_RUN_ID // "")[:128], runAttempt: (env.GITHUB_RUN_ATTEMPT // "")[:32],
  pass: false
}' >"$1/not-run.json.new"
mv "$1/not-run.json.new" "$1/not-run.json"
