#!/usr/bin/env bash
# Keeps only the newer of each library that two folders share, so that the order of the class path
# cannot give Hadoop an older one than it was built with. Usage: drop-older-jars.sh FOLDER FOLDER
set -euo pipefail
shopt -s nullglob

for jar in "$1"/*.jar; do
  name=${jar##*/}
  for twin in "$2/${name%%-[0-9]*}"-[0-9]*.jar; do
    older=$(printf '%s\n' "$name" "${twin##*/}" | LC_ALL=C sort --version-sort | sed -n 1p)
    if [[ $older == "${twin##*/}" ]]; then rm "$twin"; else rm "$jar"; fi
  done
done
