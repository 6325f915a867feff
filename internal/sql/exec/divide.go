package exec

import (
	"iter"

	"github.com/icelite/icelite/internal/data/rowsource"
)

// leastDivided is the rows below which a part of a split costs more to start than another worker saves.
const leastDivided = 40_000

// withFineEnd cuts the last large splits of a scan into smaller ones, so that all workers have some and finish together.
// Cutting them all would cost more: a page that lies across a cut may be decoded twice.
func withFineEnd(splits iter.Seq2[rowsource.Split, error], workers int) iter.Seq2[rowsource.Split, error] {
	if workers == 1 {
		return splits
	}
	return func(yield func(rowsource.Split, error) bool) {
		var held []rowsource.Split
		pass := func(left int) bool {
			for ; len(held) > left; held = held[1:] {
				if !yield(held[0], nil) {
					return false
				}
			}
			return true
		}
		for split, err := range splits {
			if _, divisible := split.(rowsource.Divisible); err == nil && divisible && (len(held) > 0 || sizeOf(split) > leastDivided) {
				held = append(held, split)
				if !pass(workers) {
					return
				}
			} else if !pass(0) || !yield(split, err) {
				return
			}
		}
		held = divide(held, 2*workers)
		pass(0)
	}
}

// divide cuts divisible splits into about so many in all.
func divide(splits []rowsource.Split, parts int) (divided []rowsource.Split) {
	var total int64
	for _, split := range splits {
		total += sizeOf(split)
	}
	for _, split := range splits {
		if some := split.(rowsource.Divisible).Divide(max(total/int64(parts), leastDivided)); some != nil {
			divided = append(divided, some...)
		} else {
			divided = append(divided, split)
		}
	}
	return divided
}
