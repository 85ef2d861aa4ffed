#!/usr/bin/env bash
# Installs conda-forge packages. Usage: conda.sh FOLDER [MICROMAMBA_FLAG...] PACKAGE=VERSION...
set -euo pipefail

micromamba=$(command -v micromamba || echo "$(../install.sh micromamba)/micromamba")

# All tools share one package cache, which takes one writer at a time.
flock "$HMS_OPERATOR_CACHE/.state/conda.lock" \
  "$micromamba" create --yes --quiet --root-prefix "$HMS_OPERATOR_CACHE/.conda" \
  --override-channels --channel conda-forge --prefix "$@"
