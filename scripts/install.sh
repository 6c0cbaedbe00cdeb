#!/usr/bin/env bash
# usage: install.sh [KUSTOMIZATION]
# Installs the CRDs and kontext-controller into the current kube context.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

echo "Installing into kube context $(kubectl config current-context)"
foreign=$(kubectl get crd --selector 'app.kubernetes.io/part-of!=kontext-eval' --output name)
if foreign=$(grep -E '/(agentruns|agents)\.kontext\.dev$' <<<"$foreign"); then
  echo "install.sh: refusing to replace CRDs that kontext-eval did not install:" >&2
  echo "$foreign" >&2
  echo "With the Kontext operator there is nothing to install: kontext-eval works with it as it is." >&2
  exit 1
fi

kubectl apply --server-side --field-manager kontext-eval --kustomize "${1:-$root/deploy}"
kubectl wait --for condition=Established --timeout 60s crd/agentruns.kontext.dev crd/agents.kontext.dev
kubectl --namespace kontext-eval-system rollout status --timeout 180s deployment/kontext-controller
