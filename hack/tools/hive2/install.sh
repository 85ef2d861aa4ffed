#!/usr/bin/env bash
# Lays out Hive 2.3 as 3.1.3 is laid out, whose libraries and scripts also serve it.
# Usage: install.sh FOLDER POM HIVE_SUMS HADOOP_SUMS
set -euo pipefail

hive=$1/opt/hive
mkdir -p "$1"
cp -R --link "$(../install.sh hive-3.1.3)/opt" "$1"
rm "$hive"/lib/{hive-standalone-metastore,libthrift}-*.jar
./maven.sh "$hive/lib" "$2"

for database in derby mysql postgres; do
  cd "$hive/scripts/metastore/upgrade/$database"
  # awk, unlike cat, ends a last line that has no newline.
  awk 1 hive-schema-1.2.0.*.sql upgrade-{1.2.0,2.0.0,2.1.0,2.2.0}-to-*.sql >"hive-schema-2.3.0.$database.sql"
done
