#!/usr/bin/env bash
# Runs a pom that copies artifacts to ${out}. Usage: maven.sh FOLDER POM [MAVEN_FLAG...]
set -euo pipefail

folder=$1 pom=$2
shift 2
JAVA_HOME=$(../install.sh java-17)/lib/jvm
maven=$(../install.sh maven)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

export JAVA_HOME MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
# Java ignores SSL_CERT_FILE, which is how a network with its own CA tells every other client.
if [[ -n ${SSL_CERT_FILE:-} ]]; then
  "$JAVA_HOME/bin/java" TrustStore.java "$SSL_CERT_FILE" "$work/trusted.jks"
  MAVEN_OPTS+=" -Djavax.net.ssl.trustStore=$work/trusted.jks"
fi

# A copy of the pom keeps Maven's target folder out of the source tree.
cp "$pom" "$work/pom.xml"
flock "$HMS_OPERATOR_CACHE/.state/maven.lock" \
  "$maven/bin/mvn" --batch-mode --no-transfer-progress --strict-checksums --file "$work/pom.xml" \
  -Dmaven.repo.local="$HMS_OPERATOR_CACHE/.maven" -Daether.dependencyCollector.impl=bf \
  -Dout="$folder" "$@" validate
