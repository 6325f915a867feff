package datafile

import (
	"context"

	"github.com/icelite/icelite/internal/plan"
)

func avroSplits(_ context.Context, f *File, _ *Read) ([]plan.Split, error) {
	return nil, f.refuse("file format AVRO")
}
