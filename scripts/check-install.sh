#!/usr/bin/env bash
# Installs the committed code as users do, and uses it outside the checkout: by go
# install from a clone, from a release archive, and as a library. Needs goreleaser.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CGO_ENABLED=0
unset GITHUB_ACTIONS

# first_minutes PROGRAM
first_minutes() {
  cd "$(mktemp -d "$work/user.XXXX")"
  "$1" --version
  "$1" init
  "$1" run suite.yaml --html report.html
}

git clone --quiet "file://$root" "$work/clone"
GOBIN=$work/bin go install -C "$work/clone" ./cmd/kontext-eval
first_minutes "$work/bin/kontext-eval"

# One architecture of each system is enough to show that it compiles.
cd "$work/clone"
sed "s/goarch: .*/goarch: [$(go env GOARCH)]/" .goreleaser.yaml >"$work/goreleaser.yaml"
goreleaser release --snapshot --config "$work/goreleaser.yaml" --parallelism 1
ls dist/*_darwin_*.tar.gz dist/*_windows_*.zip
mkdir "$work/archive"
tar -xzf dist/*_"$(go env GOOS)"_*.tar.gz -C "$work/archive"
first_minutes "$work/archive/kontext-eval"

cp -R "$work/clone/examples/library" "$work/module"
cd "$work/module"
go mod init example.com/evals
go mod edit -replace "github.com/kontext-eval/kontext-eval=$work/clone"
go mod tidy
go test ./...
