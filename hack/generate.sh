#!/usr/bin/env bash
# Regenerates the deep-copy code, the CRDs and the RBAC rules from the Go source, and the kustomize
# bases from the chart, so that the two ways to install cannot drift apart.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

controller_gen=$(hack/install.sh controller-gen)/bin/controller-gen
helm=$(hack/install.sh envtest)/bin/helm
chart=charts/hms-operator

"$controller_gen" object crd paths=./api/... output:crd:artifacts:config=config/crd/bases
rm -rf $chart/files
mkdir -p $chart/files/crds
cp config/crd/bases/*.yaml $chart/files/crds
"$controller_gen" rbac:roleName=hms-operator paths=./controllers/... output:rbac:artifacts:config=$chart/files

for base in rbac/rbac.yaml manager/deployment.yaml manager/service.yaml; do
  {
    echo "# Generated from the chart by hack/generate.sh. Do not edit."
    "$helm" template hms-operator $chart --namespace hms-operator --show-only "templates/${base#*/}" |
      grep -v -e '^# Source:' -e 'managed-by: Helm$' -e '^$'
  } >"config/$base"
done
