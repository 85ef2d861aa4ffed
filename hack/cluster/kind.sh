#!/usr/bin/env bash
# The driver of ../cluster.sh for machines where Docker runs.
set -euo pipefail

kind=$("$(dirname "${BASH_SOURCE[0]}")/../install.sh" kind)/bin/kind
state=$(mktemp -d)
export KUBECONFIG=$state/kubeconfig KIND_CLUSTER_NAME=hms-operator-$$
trap '"$kind" delete cluster; rm -rf "$state"' EXIT

"$kind" create cluster --wait 3m
for image in "$CLUSTER_IMAGES"/*.tar; do
  "$kind" load image-archive "$image"
done
"$@"
