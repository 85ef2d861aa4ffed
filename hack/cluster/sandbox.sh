#!/usr/bin/env bash
# The driver of ../cluster.sh that needs no Docker: one node, in namespaces of this machine's kernel.
# This script installs as the caller and becomes root. Then namespaces.sh runs init.sh, which runs
# node.sh and the command.
set -euo pipefail

here=$(dirname "${BASH_SOURCE[0]}")

become_root=()
if ((EUID != 0)); then
  sudo true || {
    echo "cluster.sh: without Docker the cluster needs root, and sudo failed. Run this as root, or start Docker." >&2
    exit 2
  }
  become_root=(sudo --preserve-env env "PATH=$PATH" "HOME=$HOME")
fi

CLUSTER_KUBERNETES=$("$here/../install.sh" cluster)
CLUSTER_CONTAINERD=$("$here/../install.sh" containerd)
export CLUSTER_KUBERNETES CLUSTER_CONTAINERD CLUSTER_UID=$EUID CLUSTER_GID=${GROUPS[0]}
exec "${become_root[@]}" "$here/namespaces.sh" "$@"
