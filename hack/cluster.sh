#!/usr/bin/env bash
# Runs COMMAND against a throwaway cluster that holds the images of dist/images, then removes it.
# Usage: [CLUSTER_DRIVER=kind|sandbox] hack/cluster.sh COMMAND [ARGUMENT...]
set -euo pipefail

hack=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

fail() {
  echo "cluster.sh: $1" >&2
  exit 2
}

(($#)) || fail "name a command to run, as in: hack/cluster.sh kubectl get nodes"
export CLUSTER_IMAGES=${hack%/*}/dist/images
[[ -f $CLUSTER_IMAGES/pause.tar ]] || fail "there are no images yet; run 'make images'"

driver=${CLUSTER_DRIVER:-$(docker info &>/dev/null && echo kind || echo sandbox)}
[[ $driver == kind || $driver == sandbox ]] || fail "CLUSTER_DRIVER is '$driver'; it must be kind or sandbox"

PATH=$("$hack/install.sh" envtest)/bin:$PATH
exec "$hack/cluster/$driver.sh" "$@"
