#!/usr/bin/env bash
# Prints a chart as plain objects for the namespace hms-operator. Without flags, that is install.yaml.
# Usage: hack/manifest.sh CHART [HELM_FLAG...]
set -euo pipefail

hack=$(dirname "${BASH_SOURCE[0]}")
helm=$("$hack/install.sh" envtest)/bin/helm

echo "# Generated from the chart. Do not edit."
(($# > 1)) || cat "$hack/../config/default/namespace.yaml"
"$helm" template hms-operator "$@" --namespace hms-operator | sed -e '/^# Source:/d' -e '/managed-by: Helm$/d'
