#!/usr/bin/env bash
# Writes conformance/suite again. Needs what .ci/peers needs.
set -euo pipefail
cd "$(dirname "$0")"
. ../../.ci/peers.d/lib.sh
peers_spark

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
classpath=$ICELITE_SPARK_JAR:$ICELITE_SPARK_LIBS/*
javac -proc:none -encoding UTF-8 -cp "$classpath" -d "$scratch/classes" ./*.java
java -Duser.timezone=UTC -cp "$scratch/classes:$classpath" Generate "$scratch/suite"
rm -rf ../suite/cases ../suite/tables
mkdir -p ../suite
mv "$scratch"/suite/* ../suite
