#!/usr/bin/env bash
# Installs the Hadoop jars that a metastore needs. Usage: install.sh FOLDER POM SUMS
set -euo pipefail
shopt -s globstar

./maven.sh "$1" "$2"
./verify.sh "$3" "$1"/**/*.jar
