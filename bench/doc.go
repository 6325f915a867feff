// Package bench holds icelite's benchmarks against other engines. It is a module of its own so that DuckDB, cgo and
// iceberg-go's table package stay out of users' builds.
package bench
