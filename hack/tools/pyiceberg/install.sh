#!/usr/bin/env bash
# Makes a Python environment. Usage: install.sh FOLDER REQUIREMENTS
set -euo pipefail

python=$(../install.sh python)
export UV_CACHE_DIR=$HMS_OPERATOR_CACHE/.uv
"$python/bin/uv" venv --no-project --python "$python/bin/python" "$1"
"$python/bin/uv" pip sync --python "$1/bin/python" "$2"
