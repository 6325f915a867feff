package function

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sort"
	"strings"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
)

// bindIn binds each item as an equality, then gathers the constants into one set.
func bindIn(_ string, args []*expr.Expr) (*expr.Expr, error) {
	var set *expr.Expr
	var terms []*expr.Expr
	items := args[1:]
	if IsAny(AsScalar(args[0])) {
		items = untypedItems(items)
	}
	for _, item := range items {
		e, err := compare(equal, args[0], item)
		switch {
		case err != nil:
			return nil, err
		case e.IsCall(expr.Eq) && e.Args[1].Value.Valid && (set == nil || expr.Equal(set.Args[0], e.Args[0])):
			if set == nil {
				set = &expr.Expr{Op: expr.Call, Name: expr.In, Type: Boolean, Args: e.Args[:1:1]}
			}
			set.Set = append(set.Set, e.Args[1].Value)
		case len(terms) == 0 || !expr.Equal(terms[len(terms)-1], e):
			terms = append(terms, e)
		}
	}
	if set != nil {
		x := set.Args[0]
		if set.Set = sortedSet(x.Type, set.Set); len(set.Set) == 1 {
			set = NewCall(expr.Eq, Boolean, x, expr.Constant(x.Type, set.Set[0]))
		}
		// The set already gives what an item that nothing equals would: false, or NULL for NULL.
		never := unlessNull(x, false)
		terms = slices.DeleteFunc(terms, func(e *expr.Expr) bool { return expr.Equal(e, never) })
		terms = slices.Insert(terms, 0, set)
	}
	return bindLogic(expr.Or, terms)
}

func sortedSet(t types.Type, values []types.Value) []types.Value {
	slices.SortFunc(values, func(a, b types.Value) int { return types.Compare(t, a, b) })
	return slices.CompactFunc(values, func(a, b types.Value) bool { return types.Compare(t, a, b) == 0 })
}

// gatherLists turns a long run of x = 1 OR x = 2 OR … into IN, or of x <> 1 AND x <> 2 AND … into NOT IN.
// Programs write such runs, and each term would be paid for in every file and row.
func gatherLists(terms []*expr.Expr, or bool) []*expr.Expr {
	const long = 16
	if len(terms) < long {
		return terms
	}
	operator := expr.Ne
	if or {
		operator = expr.Eq
	}
	var gathered []*expr.Expr
	for len(terms) > 0 {
		var values []types.Value
		for _, e := range terms {
			if !e.IsCall(operator) || e.Args[0].Op != expr.Column || !e.Args[1].Value.Valid || !expr.Equal(e.Args[0], terms[0].Args[0]) {
				break
			}
			values = append(values, e.Args[1].Value)
		}
		run := max(len(values), 1)
		if run < long {
			gathered, terms = append(gathered, terms[:run]...), terms[run:]
			continue
		}
		x := terms[0].Args[0]
		list := &expr.Expr{Op: expr.Call, Name: expr.In, Type: Boolean, Args: []*expr.Expr{x}, Set: sortedSet(x.Type, values)}
		if !or {
			list = not(list)
		}
		gathered, terms = append(gathered, list), terms[run:]
	}
	return gathered
}

func inKernel(c *Compiler, e *expr.Expr) Node {
	x := e.Args[0]
	if len(e.Args) > 1 {
		bound, err := bindIn(expr.In, e.Args)
		if err != nil {
			return c.Fail(err)
		}
		return c.Compile(bound)
	}
	// A scan compiles its filter for each file, so a long list is searched until enough rows have come to pay for a table.
	var table Match
	search, unpaid := inSorted(x.Type, e.Set), len(e.Set)/8
	return c.Test(func(in []*vector.Vector, rows, out []int32) []int32 {
		if table == nil {
			if unpaid -= len(rows); unpaid > 0 {
				return search(in, rows, out)
			}
			table = inTable(x.Type, e.Set)
		}
		return table(in, rows, out)
	}, x)
}

func inSorted(t types.Type, set []types.Value) Match {
	switch t.Class() {
	case types.Ints:
		return searching(set, func(v *types.Value, x int64) int { return cmp.Compare(v.Int, x) })
	case types.Floats:
		return searching(set, func(v *types.Value, x float64) int { return types.CompareFloats(v.Float, x) })
	case types.Wides:
		return searching(set, func(v *types.Value, x types.Int128) int { return v.Wide.Cmp(x) })
	}
	return searching(set, func(v *types.Value, x string) int { return strings.Compare(v.Bytes, x) })
}

func searching[T Primitive](set []types.Value, order func(*types.Value, T) int) Match {
	return Where(func(x T) bool {
		_, found := sort.Find(len(set), func(i int) int { return -order(&set[i], x) })
		return found
	})
}

func inTable(t types.Type, set []types.Value) Match {
	switch t.Class() {
	case types.Ints:
		if m := inBitmap(set); m != nil {
			return m
		}
		return inHashed(set)
	case types.Floats:
		has := inSet(set, func(v types.Value) float64 { return v.Float })
		hasNaN := slices.ContainsFunc(set, func(v types.Value) bool { return math.IsNaN(v.Float) })
		return Where(func(f float64) bool { return has(f) || (hasNaN && math.IsNaN(f)) })
	case types.Wides:
		return Where(inSet(set, func(v types.Value) types.Int128 { return v.Wide }))
	}
	return Where(inSet(set, func(v types.Value) string { return v.Bytes }))
}

func inSet[T Primitive](set []types.Value, get func(types.Value) T) func(T) bool {
	members := make(map[T]bool, len(set))
	for _, v := range set {
		members[get(v)] = true
	}
	return func(x T) bool { return members[x] }
}

// inHashed looks up only the integers that a bit for their hash does not rule out.
func inHashed(set []types.Value) Match {
	shift := 64 - max(12, bits.Len(uint(len(set)))+5)
	hash := func(x int64) uint64 { return uint64(x) * 0x9e3779b97f4a7c15 >> (shift & 63) }
	words := make([]uint64, 1<<(64-shift)/64)
	for _, v := range set {
		words[hash(v.Int)/64] |= 1 << (hash(v.Int) % 64)
	}
	exactly := Where(inSet(set, func(v types.Value) int64 { return v.Int }))
	return func(in []*vector.Vector, rows, out []int32) []int32 {
		xs, n := in[0].Ints, 0
		for _, i := range rows {
			at := hash(xs[i])
			out[n] = i
			n += int(words[at/64] >> (at % 64) & 1)
		}
		return exactly(in, out[:n], out)
	}
}

// inBitmap tests a sorted set of integers as an [IntSet], or is nil if they lie too far apart.
func inBitmap(set []types.Value) Match {
	if len(set) == 0 {
		return nil
	}
	low := set[0].Int
	span := uint64(set[len(set)-1].Int - low)
	if span/64 > uint64(4*len(set)+256) {
		return nil
	}
	members := NewIntSet(low, set[len(set)-1].Int)
	for _, v := range set {
		members.Add(v.Int)
	}
	return func(in []*vector.Vector, rows, out []int32) []int32 { return members.Keep(in[0].Ints, rows, out) }
}
