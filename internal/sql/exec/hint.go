package exec

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
	"github.com/icelite/icelite/internal/sql/optimize"
	"github.com/icelite/icelite/internal/sql/plan"
)

// A hint is a test of one column that a later step will apply anyway, in
// effect. It travels down to a scan, where it prunes files and saves decoding;
// a step that it cannot pass drops it, which changes no answer.
type hint struct {
	column int
	test   *expr.Expr // without its argument
	kept   float64    // about what share of rows pass
}

type hints []hint

// through renames hints for the input of a step that computes out from exprs.
func (hs hints) through(out []plan.Column, exprs []*expr.Expr) (below hints) {
	for _, h := range hs {
		if i := plan.IndexOf(out, h.column); i >= 0 && exprs[i].Op == expr.Column {
			h.column = exprs[i].ID
			below = append(below, h)
		}
	}
	return below
}

// on returns the hints on the given columns.
func (hs hints) on(columns []plan.Column) hints { return hs.through(columns, plan.Refs(columns)) }

// across shares hints between a join's sides. One on a key holds for the other side's key too.
func (hs hints) across(j *optimize.Join) (probe, build hints) {
	// Dropping a row of a side that may be padded would make up a row of NULLs.
	// Dropping the nearest row of an ASOF join would make another one the match.
	allPairs := j.Kind == plan.Inner && !j.Nearest
	if j.Kind != plan.Full && !j.Flipped {
		probe = hs.on(j.Probe.Columns())
	}
	if allPairs || j.Flipped {
		build = hs.on(j.Build.Columns())
	}
	if j.Kind == plan.NotIn || j.Unknown != nil {
		return probe, build
	}
	var toProbe, toBuild hints
	for _, key := range j.Keys {
		toBuild = append(toBuild, probe.renamed(key.Probe, key.Build)...)
		toProbe = append(toProbe, build.renamed(key.Build, key.Probe)...)
	}
	return append(probe, toProbe...), append(build, toBuild...)
}

// renamed returns the hints on one column as hints on another.
func (hs hints) renamed(from, to *expr.Expr) hints {
	if from.Op != expr.Column {
		return nil
	}
	return hs.through([]plan.Column{{ID: from.ID}}, []*expr.Expr{to})
}

// sharpHint is the share of rows below which a hint runs before a scan's own filter.
const sharpHint = 0.1

// around adds the hints to the terms of a scan of columns.
func (hs hints) around(terms []*expr.Expr, columns []plan.Column) []*expr.Expr {
	var before, after []*expr.Expr
	for _, h := range slices.SortedStableFunc(slices.Values(hs), func(a, b hint) int { return cmp.Compare(a.kept, b.kept) }) {
		test := *h.test
		test.Args = []*expr.Expr{columns[plan.IndexOf(columns, h.column)].Ref()}
		if h.kept < sharpHint {
			before = append(before, &test)
		} else {
			after = append(after, &test)
		}
	}
	return slices.Concat(before, terms, after)
}

var boolean = types.Of(types.Boolean)

// The most keys that go to a scan as an IN list, which prunes through partition transforms too.
const (
	listedNumbers = 8
	listedStrings = 1024
)

// hints tell the probing side which keys there are, and where the bounds lie.
func (j *joinIndex) hints() (hs hints) {
	if j.ranges != nil {
		hs = slices.Clone(j.ranges.hints)
	}
	for i, key := range j.Keys {
		if key.Probe.Op != expr.Column || key.NullSafe {
			continue
		}
		c := &j.keys.columns[i]
		var test *expr.Expr
		var count int
		switch c.typ.Class() {
		case types.Ints:
			test, count = numberTest(j.keys.values(new([]int64), c.first, 0, j.keys.count))
		case types.Strings:
			count = c.texts.count()
			if count <= listedStrings {
				test = listTest(convert(slices.Compact(slices.Sorted(slices.Values(c.texts.strings()))), types.BytesValue))
			}
		}
		if test != nil {
			hs = append(hs, hint{column: key.Probe.ID, test: test, kept: float64(count) / key.Values})
		}
	}
	return hs
}

func listTest(set []types.Value) *expr.Expr {
	return &expr.Expr{Op: expr.Call, Name: expr.In, Type: boolean, Set: set}
}

// rangeTest only prunes: it passes every row that is read.
func rangeTest(least, greatest int64) *expr.Expr {
	test := func(args []*vector.Vector, out []int32) []int32 { return countUp(out, 0, args[0].Len) }
	mayPass := func(low, high types.Value, _, _ bool) bool {
		return (!low.Valid || low.Int <= greatest) && (!high.Valid || high.Int >= least)
	}
	return &expr.Expr{Op: expr.Probe, Name: "join keys", Type: boolean, Test: &test, MayPass: mayPass}
}

// numberSet has the numbers of a range, or if that is too wide a bit for each hash.
type numberSet struct {
	low, high int64
	exact     *function.IntSet
	hashes    []uint64
	sorted    []int64 // the members, if they are few
}

// numberTest returns a test that passes all the numbers and few others, and about how many they are.
func numberTest(numbers []int64) (*expr.Expr, int) {
	s := &numberSet{}
	s.low, s.high = vector.Extremes(numbers)
	if len(numbers) <= 1024 {
		s.sorted = slices.Compact(slices.Sorted(slices.Values(numbers)))
		if len(s.sorted) <= listedNumbers {
			return listTest(convert(s.sorted, types.IntValue)), len(s.sorted)
		}
	}
	width := uint64(s.high - s.low)
	if len(numbers) >= manyGroups && uint64(len(numbers)) > width/8*7 {
		// So many of the range's numbers are there that a bit for each would cost more than it saves.
		return rangeTest(s.low, s.high), len(numbers)
	}
	count := 0
	if width < max(1<<18, min(1<<24, 2048*uint64(len(numbers))), 64*uint64(len(numbers))) {
		s.exact = function.NewIntSet(s.low, s.high)
		for _, x := range numbers {
			count += bit(s.exact.Add(x))
		}
	} else {
		s.hashes = make([]uint64, 1<<max(10, bits.Len(uint(len(numbers)/4))))
		for _, x := range numbers {
			at := mix(uint64(x)) & uint64(64*len(s.hashes)-1)
			count += int(^s.hashes[at/64] >> (at % 64) & 1)
			s.hashes[at/64] |= 1 << (at % 64)
		}
	}
	test := s.keep
	return &expr.Expr{Op: expr.Probe, Name: "join keys", Type: boolean, Test: &test, MayPass: s.mayPass}, count
}

// keep may pass a NULL, which the join drops. So it does all of a batch whose first rows nearly all pass.
func (s *numberSet) keep(args []*vector.Vector, out []int32) []int32 {
	const sample = 64
	xs := args[0].Ints[:args[0].Len]
	if len(xs) > 4*sample && len(s.appendMembers(out, xs[:sample]))-len(out) >= sample*7/8 {
		return countUp(out, 0, len(xs))
	}
	return s.appendMembers(out, xs)
}

// appendMembers appends the positions of those of xs that may be in the set.
func (s *numberSet) appendMembers(out []int32, xs []int64) []int32 {
	n := len(out)
	out = slices.Grow(out, len(xs))[:n+len(xs)]
	if s.exact != nil {
		return out[:n+len(s.exact.KeepAll(xs, out[n:]))]
	}
	set := s.hashes
	mask := uint64(64*len(set) - 1)
	for i, x := range xs {
		at := mix(uint64(x)) & mask
		out[n] = int32(i)
		n += int(set[at/64] >> (at % 64) & 1)
	}
	return out[:n]
}

func (s *numberSet) mayPass(low, high types.Value, _, _ bool) bool {
	from, to := s.low, s.high
	if low.Valid {
		from = max(from, low.Int)
	}
	if high.Valid {
		to = min(to, high.Int)
	}
	switch {
	case from > to:
		return false
	case s.sorted != nil:
		at, _ := slices.BinarySearch(s.sorted, from)
		return s.sorted[at] <= to
	}
	return s.exact == nil || s.exact.MayHave(from, to)
}
