// Package servertest holds the tests that run against real catalog and storage servers. They have
// the build tag peers; ".ci/peers catalogs" starts the servers and runs them.
package servertest
