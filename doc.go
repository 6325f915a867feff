// Package icelite holds what the other packages share: the configuration, the
// errors, and the pin that names one version of a table.
//
// To run SQL, import [github.com/icelite/icelite/driver] and call
// sql.Open("icelite", dsn).
package icelite
