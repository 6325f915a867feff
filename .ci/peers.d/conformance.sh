# shellcheck shell=bash
# Runs the conformance suite on every pinned reader and holds the published matrix to the results.
# With UPDATE=1 it publishes them instead. The page with each case's diff goes to dist/conformance.html.
conformance/readers/install.sh

mkdir -p dist
run=(conformance run --known-failures conformance/readers/known
  --html dist/conformance.html --markdown dist/conformance-matrix.md --record dist/recorded.json)
for reader in icelite spark duckdb pyiceberg polars iceberg-go; do
  run+=(--reader "$reader")
done
[[ -z ${UPDATE:-} ]] || run+=(--update-known-failures)
go run ./cmd/icelite "${run[@]}"

if [[ -n ${UPDATE:-} ]]; then
  cp dist/conformance-matrix.md docs/
  cp dist/recorded.json conformance/matrix/
fi
diff docs/conformance-matrix.md dist/conformance-matrix.md
diff conformance/matrix/recorded.json dist/recorded.json
go test -tags peers -run Peers ./cmd/icelite
