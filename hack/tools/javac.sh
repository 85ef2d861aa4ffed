#!/usr/bin/env bash
# Compiles one source file against the jars of other tools. Usage: javac.sh FOLDER JDK SOURCE [TOOL...]
set -euo pipefail

folder=$1 jdk=$(../install.sh "$2") source=$3 class_path=
for tool in "${@:4}"; do
  class_path+=$(find "$(../install.sh "$tool")" -name '*.jar' -printf '%p:')
done
mkdir -p "$folder"
"$jdk/bin/javac" -proc:none -cp "$class_path" -d "$folder" "$source"
