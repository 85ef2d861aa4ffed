#!/usr/bin/env bash
# Process 1 of the sandbox: starts the node, then runs the command as the user who asked for it.
# The command shares the node's network, but sees the machine's own files.
set -euo pipefail

here=$(dirname "${BASH_SOURCE[0]}")
export CLUSTER_NODE_IP=10.200.0.1 CLUSTER_LOGS=$CLUSTER_STATE/logs
export KUBECONFIG=$CLUSTER_STATE/super-admin.conf KUBECACHEDIR=$CLUSTER_STATE/kubectl

mkdir "$CLUSTER_LOGS"
mkdir --mode 1777 "$CLUSTER_STATE/tmp"
export TMPDIR=$CLUSTER_STATE/tmp

echo sandbox >/proc/sys/kernel/hostname
printf '127.0.0.1 localhost\n%s sandbox\n' "$CLUSTER_NODE_IP" >"$CLUSTER_STATE/hosts"
printf 'nameserver %s\nsearch svc.cluster.local cluster.local\noptions ndots:3\n' "$CLUSTER_NODE_IP" >"$CLUSTER_STATE/resolv.conf"
mount --bind "$CLUSTER_STATE/hosts" /etc/hosts
mount --bind "$CLUSTER_STATE/resolv.conf" /etc/resolv.conf

echo "Starting a one-node cluster" >&2
"$here/node.sh" </dev/null >"$CLUSTER_LOGS/start.log" 2>&1 || {
  tail -n 12 "$CLUSTER_LOGS"/*.log >&2
  echo "cluster.sh: the cluster did not start; the ends of its logs are above" >&2
  exit 1
}
echo "The cluster is ready after $SECONDS seconds" >&2

chown "$CLUSTER_UID" "$CLUSTER_STATE" "$KUBECONFIG"
chown -R "$CLUSTER_UID" "$KUBECACHEDIR"
# Not exec: process 1 must stay to collect the node's orphans.
env --default-signal=INT,QUIT setpriv --reuid "$CLUSTER_UID" --regid "$CLUSTER_GID" --init-groups "$@"
exit
