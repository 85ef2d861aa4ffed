#!/usr/bin/env bash
# Lays out FOLDER/opt/java, the Java 8 runtime of Hive 3's image. Usage: install.sh FOLDER SUMS
set -euo pipefail

jdk=$(../install.sh java-8)
package=$(basename "$jdk"/conda-meta/openjdk-*.json .json)
./verify.sh "$2" "$(find "$HMS_OPERATOR_CACHE/.conda/pkgs" -name "$package.conda" -print -quit)"

mkdir -p "$1/opt"
cp -RL "$jdk/jre" "$1/opt/java"
cd "$1/opt/java"
# Java 8 has no jlink. These serve only desktops, scripts, the locales of CLDR and its maker's telemetry.
find bin -type f ! -name java ! -name keytool -delete
rm -rf lib/{cmm,fonts,images,ext/{cldrdata,crs-agent,nashorn}.jar} \
  lib/amd64/lib{awt*,fontmanager,freetype*,jawt,jsound*,lcms,mlib_image,splashscreen}.so*
