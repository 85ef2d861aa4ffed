#!/usr/bin/env bash
# Fails unless every FILE is in the list SUMS, by name and SHA-256. Usage: verify.sh SUMS FILE...
set -euo pipefail

sums=$1
shift
actual=$(sha256sum "$@" | sed 's|  .*/|  |')
if grep --invert-match --line-regexp --fixed-strings --file "$sums" <<<"$actual"; then
  echo "The lines above are not in hack/tools/$sums. If you changed a version, check them and add them." >&2
  exit 1
fi
