#!/usr/bin/env bash
# usage: e2e.sh [TEST FLAG...]
# Starts a real one-node cluster, installs the controller, runs eval-kind.sh and
# the cluster tests, and stops the cluster. For its needs, see node.sh.
# For the benchmark: e2e.sh -test.run '^$' -test.bench . -test.benchtime 3x
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
node() { scripts/node.sh "$1" "$work/node" "${@:2}"; }
finish() {
  local status=$?
  ((status == 0)) || node exec kubectl --namespace kontext-eval-system logs --tail 30 deployment/kontext-controller || true
  node down
  rm -rf "$work"
}
trap finish EXIT

export KONTEXT_EVAL_DIR=${KONTEXT_EVAL_DIR:-$PWD/eval-results/kind}
export KONTEXT_EVAL_BIN=$work/dist/kontext-eval KONTEXT_EVAL_AUDIT_LOG=$work/node/log/audit.log
node up
scripts/marker.sh "$KONTEXT_EVAL_DIR" NotRun

# Inside the cluster's namespaces nothing can be downloaded.
scripts/images.sh "$work/dist"
go run ./internal/cmd/agent-image -adapter eino -config agent/conformance/example/agent.yaml \
  -tag calculator:dev -out "$work/dist/calculator.tar"
CGO_ENABLED=0 go test -c -tags cluster -o "$work/cluster.test" ./internal/clustertest
for archive in "$work"/dist/*.tar; do node load "$archive"; done

node exec scripts/install.sh
node exec scripts/eval-kind.sh
node exec env --chdir internal/clustertest "$work/cluster.test" -test.timeout 10m -test.parallel 6 "$@"
