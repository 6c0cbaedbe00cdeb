#!/usr/bin/env bash
# usage: images.sh [FOLDER [TAG]]
# Builds the three programs and their image archives in FOLDER (default: dist).
# Needs Linux, a static busybox and CA roots; no Docker daemon and no registry.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
folder=$(realpath -m "${1:-$root/dist}")
cd "$root"

export CGO_ENABLED=0
go build -ldflags='-s -w' -o "$folder/" ./cmd/...
go run ./internal/cmd/images -folder "$folder" -tag "${2:-dev}" -busybox "${BUSYBOX:-/bin/busybox}"
ls "$folder"/*.tar
