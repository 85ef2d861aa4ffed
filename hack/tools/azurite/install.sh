#!/usr/bin/env bash
# Installs npm packages. Usage: install.sh FOLDER PACKAGE_JSON PACKAGE_LOCK
# After a change: npm install --package-lock-only --omit-lockfile-registry-resolved
set -euo pipefail

PATH=$(../install.sh node)/bin:$PATH
mkdir -p "$1"
cp "$2" "$3" "$1"
npm ci --prefix "$1" --cache "$HMS_OPERATOR_CACHE/.npm" --ignore-scripts --no-audit --no-fund --no-update-notifier
