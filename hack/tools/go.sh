#!/usr/bin/env bash
# Builds a Go program at the version that a go.mod pins. Usage: go.sh FOLDER GO_MOD PACKAGE
set -euo pipefail

CGO_ENABLED=0 GOBIN=$1/bin go -C "$(dirname "$2")" install -trimpath "$3"
