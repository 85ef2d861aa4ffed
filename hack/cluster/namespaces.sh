#!/usr/bin/env bash
# Runs init.sh in new namespaces. The kernel ends every process, mount and network device of the
# cluster along with it, which leaves only the cgroups and the state folder to remove.
set -euo pipefail

here=$(dirname "${BASH_SOURCE[0]}")
source "$here/cgroups.sh"

CLUSTER_STATE=$(mktemp -d -t hms-cluster.XXXXXX)
export CLUSTER_STATE

tear_down() {
  trap '' INT TERM HUP
  local job
  for job in $(jobs -pr); do kill -KILL "$job"; done
  wait 2>/dev/null
  remove_cgroups
  rm -rf "$CLUSTER_STATE"
}
trap tear_down EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

# In the background, because bash puts off its traps while a foreground command runs.
setpriv --pdeathsig KILL unshare --mount --net --pid --uts --ipc --fork --kill-child --mount-proc \
  "$here/init.sh" "$@" <&0 &
wait $!
