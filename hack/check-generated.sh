#!/usr/bin/env bash
# Fails if generate.sh changes a file. Other uncommitted work does not count.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

snapshot() {
  GIT_INDEX_FILE=$work/index git add --all
  GIT_INDEX_FILE=$work/index git write-tree
}

before=$(snapshot)
hack/generate.sh
if ! git --no-pager diff --stat --exit-code "$before" "$(snapshot)"; then
  echo "The files above were out of date and have been regenerated; commit them." >&2
  exit 1
fi
