# shellcheck shell=bash
# The cluster's cgroups, which the node sees as the roots of their hierarchies.

cgroup_v2() { [[ -f /sys/fs/cgroup/cgroup.controllers ]]; }

# Prints "CONTROLLERS FOLDER" for each hierarchy. Call it from the caller's own cgroups.
cluster_cgroups() {
  local name=${CLUSTER_STATE##*/} controllers own
  if cgroup_v2; then
    # The caller's cgroup holds processes, so it cannot pass controllers to a child.
    echo "unified /sys/fs/cgroup/$name"
    return
  fi
  while IFS=: read -r _ controllers own; do
    if [[ -n $controllers ]]; then
      echo "$controllers /sys/fs/cgroup/${controllers#name=}${own%/}/$name"
    fi
  done </proc/self/cgroup
}

join_cgroups() {
  local controllers folder setting
  while read -r controllers folder; do
    mkdir "$folder"
    if [[ $controllers == cpuset ]]; then
      for setting in cpuset.cpus cpuset.mems; do cat "$folder/../$setting" >"$folder/$setting"; done
    fi
    echo $$ >"$folder/cgroup.procs"
  done <<<"$(cluster_cgroups)"
}

# Call it in a new cgroup namespace, on a new /sys.
mount_cgroups() {
  local controllers folder
  if [[ $1 == v2 ]]; then
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
    mkdir /sys/fs/cgroup/node
    echo $$ >/sys/fs/cgroup/node/cgroup.procs
    sed -E 's/[^ ]+/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control
    return
  fi
  mount -t tmpfs cgroups /sys/fs/cgroup
  while read -r controllers _; do
    folder=/sys/fs/cgroup/${controllers#name=}
    mkdir "$folder"
    mount -t cgroup -o "${controllers/#name=/none,name=}" cgroup "$folder"
  done <<<"$(cluster_cgroups)"
}

remove_cgroups() {
  local folder deadline=$((SECONDS + 30))
  while read -r _ folder; do
    # Killed processes take a moment to leave.
    while [[ -d $folder ]] && ! find "$folder" -depth -type d -delete 2>/dev/null; do
      ((SECONDS < deadline)) || {
        echo "cluster.sh: could not remove the cgroup $folder" >&2
        break
      }
      sleep 0.2
    done
  done <<<"$(cluster_cgroups)"
}
