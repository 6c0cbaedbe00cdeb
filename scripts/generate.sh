#!/usr/bin/env bash
# Rewrites the files that are generated from the Go types.
set -euo pipefail
cd "$(dirname "$0")/.."

go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0 \
  object crd:allowDangerousTypes=true paths=./api/... output:crd:dir=deploy/crds

go run ./internal/cmd/reference
