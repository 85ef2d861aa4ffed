#!/usr/bin/env bash
# Unpacks packages of the machine's Debian or Ubuntu release, for what conda-forge lacks. It needs
# no root and starts no service. Their programs need LD_LIBRARY_PATH=FOLDER/libraries.
# Usage: deb.sh FOLDER PACKAGE...
set -euo pipefail

folder=$1
shift
command -v apt-get >/dev/null || {
  echo "conda-forge does not have $*, so this needs a machine with apt-get" >&2
  exit 1
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{lists,archives}/partial "$folder/libraries"
apt=(apt-get --quiet -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work" -o Debug::NoLocking=true)
"${apt[@]}" update
"${apt[@]}" install --yes --download-only --reinstall --no-install-recommends "$@"

for package in "$work"/archives/*.deb; do
  dpkg-deb --extract "$package" "$folder"
done
find "$folder" -path '*-linux-gnu/lib*.so*' -exec ln --symbolic --force --target-directory "$folder/libraries" {} +
