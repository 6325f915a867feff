# shellcheck shell=bash
# Generated typed queries must give DuckDB's answers, both pushed down and in SQLite. Needs a C compiler.
cd bench || exit
CGO_ENABLED=1 go test -count=1 ./differential
