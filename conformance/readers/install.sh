#!/usr/bin/env bash
# Installs the pinned readers where `icelite conformance run --reader NAME` looks for them.
set -euo pipefail
cd "$(dirname "$0")"
. ../../.ci/peers.d/lib.sh
peers_spark
go -C iceberg-go build -o "$ICELITE_PEERS/bin/iceberg-go-reader" .
