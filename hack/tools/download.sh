#!/usr/bin/env bash
# Downloads one program. Usage: download.sh FOLDER NAME SHA256 URL
set -euo pipefail

curl --fail --silent --show-error --location --retry 3 --create-dirs --output "$1/$2" "$4"
sha256sum --check <<<"$3  $1/$2"
chmod +x "$1/$2"
