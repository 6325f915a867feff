#!/usr/bin/env bash
# Makes the data if need be, runs the benchmark and prints its tables. For the options: bench/run.sh -h
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck disable=SC1091
. data/make.sh
programs=$(mktemp -d)
trap 'rm -r "$programs"' EXIT
go build -o "$programs" ./suite ./worker/...
"$programs/suite" "$@"
