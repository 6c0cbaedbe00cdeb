#!/usr/bin/env bash
# usage: bench.sh [-promptfoo PROGRAM] [-mock PROGRAM] [peer|scale|wide|serve|limits]...
# Builds the programs and prints the tables of docs/performance.md. Linux only.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

CGO_ENABLED=0 go build -C "$root" -o "$work/" ./cmd/kontext-eval ./cmd/kontext-agent ./internal/cmd/bench
"$work/bench" "$@"
