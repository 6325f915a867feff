package icelite

// Pin names one immutable version of a table.
type Pin struct {
	Table string `json:"table"`
	UUID  string `json:"uuid"`
	// SnapshotID is nil for a table that had no snapshot yet. JSON holds it as
	// a string, since a double cannot hold every int64.
	SnapshotID *int64 `json:"snapshot-id,string"`
	SchemaID   int    `json:"schema-id"`
}
