#!/usr/bin/env bash
# Copies files out of a Go module. Usage: gomodule.sh FOLDER MODULE@VERSION SUM PATH...
set -euo pipefail

folder=$1 module=$2 sum=$3
mkdir -p "$folder"
cd "$folder"
record=$(go mod download -json "$module")
grep -F "\"Sum\": \"$sum\"" <<<"$record" || {
  echo "$module does not have the sum $sum: $record"
  exit 1
}
source=$(sed -n 's/^\t"Dir": "\(.*\)",$/\1/p' <<<"$record")
for path in "${@:4}"; do
  install --mode 644 "$source/$path" .
done
