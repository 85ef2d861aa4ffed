#!/usr/bin/env bash
# Installs the tools that tools/tools.txt names, each into CACHE/NAME, and prints their folders.
# Usage: hack/install.sh NAME...
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/tools"
cache=${HMS_OPERATOR_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/hms-operator}
[[ $cache == /* ]] || cache=$OLDPWD/$cache
export HMS_OPERATOR_CACHE=$cache
mkdir -p "$cache/.state"

# A pin covers the recipe, its arguments, and the files among those arguments.
pin_of() {
  local argument
  for argument in "$@"; do
    echo "$argument"
    if [[ -f $argument ]]; then cat "$argument"; fi
  done | sha256sum
}

install_tool() (
  local name=$1 folder=$cache/$1 state=$cache/.state/$1 recipe pin
  read -ra recipe < <(sed -n "s/^$name  *//p" tools.txt) || {
    echo "install.sh: no tool is named '$name'; hack/tools/tools.txt lists them" >&2
    exit 2
  }
  pin=$(pin_of "${recipe[@]}")

  exec {lock}>"$state.lock"
  flock "$lock"
  if [[ ! -f $folder/.pin || $(<"$folder/.pin") != "$pin" ]]; then
    echo "Installing $name" >&2
    rm -rf "$folder"
    "./${recipe[0]}" "$folder" "${recipe[@]:1}" >"$state.log" 2>&1 || {
      tail -n 30 "$state.log" >&2
      echo "install.sh: could not install $name; the whole log is $state.log" >&2
      exit 1
    }
    echo "$pin" >"$folder/.pin"
  fi
  echo "$folder"
)

for name in "$@"; do
  install_tool "$name"
done
