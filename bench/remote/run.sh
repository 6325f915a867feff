#!/usr/bin/env bash
# Starts an S3 server and a REST catalog, writes a table with PyIceberg, and runs the benchmark.
# Arguments go to the benchmark: see main.go.
set -euo pipefail
cd "$(dirname "$0")"
source ../../.ci/peers.d/servers/servers.sh

peers_python
start_s3
start_rest s3://lake/bench
"$ICELITE_PYTHON" make_table.py
go run . "$@"
