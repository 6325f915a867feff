#!/usr/bin/env bash
# Installs Spark if need be, and times a write-audit-publish cycle in icelite and in Spark. Arguments go to the program.
set -euo pipefail
cd "$(dirname "$0")"
source ../../.ci/peers.d/servers/servers.sh
peers_spark_catalogs
go run . "$@"
