#!/usr/bin/env bash
# Makes the data if need be, and times features through database/sql, the Arrow API and the command.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck disable=SC1091
. ../data/make.sh
programs=$(mktemp -d)
trap 'rm -r "$programs"' EXIT
go build -C ../.. -o "$programs" ./cmd/icelite
go run . "$programs/icelite" "$ICELITE_BENCH_DATA?namespace=plain"
