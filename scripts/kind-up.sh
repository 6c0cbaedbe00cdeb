#!/usr/bin/env bash
# Builds the images, starts a kind cluster, and installs the controller in it.
# Needs Docker, kind, kubectl and a static busybox.
set -euo pipefail
cd "$(dirname "$0")/.."

name=${KIND_CLUSTER_NAME:-kontext-eval}
scripts/images.sh dist
kind create cluster --name "$name" --wait 120s
for archive in dist/*.tar; do kind load image-archive --name "$name" "$archive"; done
scripts/install.sh
