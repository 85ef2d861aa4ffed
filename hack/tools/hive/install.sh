#!/usr/bin/env bash
# Lays out FOLDER/opt/hive and FOLDER/opt/hadoop as the apache/hive images do.
# Usage: install.sh FOLDER ARTIFACT VERSION POM SUMS HADOOP_SUMS
set -euo pipefail

folder=$1 artifact=$2 version=$3 pom=$4 sums=$5
hive=$folder/opt/hive downloads=$folder/downloads

./maven.sh "$downloads" "$pom" -Dartifact="$artifact" -Dhive="$version"
./verify.sh "$sums" "$downloads"/*

mkdir -p "$hive" "$folder/opt/hadoop"
tar --extract --file "$downloads"/*.tar.gz --directory "$hive" --strip-components 1 --no-same-owner
# Connector/J is GPL, and the PostgreSQL driver is replaced by a current one.
rm -rf "${hive:?}"/{bin,conf} "$hive"/lib/{php,py,mysql-connector-*,postgresql-*}
mv "$downloads"/*.jar "$hive/lib"
rm -r "$downloads"

cp -R "$(../install.sh hadoop)/share" "$folder/opt/hadoop"
hive/drop-older-jars.sh "$hive/lib" "$folder/opt/hadoop/share/hadoop/common/lib"
