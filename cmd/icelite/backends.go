package main

// The command reaches every catalog and store; a program imports only those that it needs.
import (
	_ "github.com/icelite/icelite/metastore/postgres"
	_ "github.com/icelite/icelite/spark"
	_ "github.com/icelite/icelite/storage/azure"
	_ "github.com/icelite/icelite/storage/gcs"
	_ "github.com/icelite/icelite/storage/s3"
)
