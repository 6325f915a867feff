package exec

import (
	"math"
	"slices"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
	"github.com/icelite/icelite/internal/sql/optimize"
	"github.com/icelite/icelite/internal/sql/plan"
)

// matcher finds the matching pairs of rows through an index. It serves one goroutine.
type matcher struct {
	*joinIndex
	keyExprs, boundExprs *evaluator
	keyer                *keyer
	onProbe, residual    *function.Program
	// operands are the residual's columns.
	operands *pairColumns

	// ids is the key of each row of the batch, and limits those of its bounds. ranged tells whether there are limits.
	ids    []uint32
	limits [2][]uint64
	ranged bool

	// left and right are the probing and the indexed row of each pair.
	left, right              []int32
	passed, within, unsolved []int32
}

func (x *joinIndex) newMatcher() (_ *matcher, err error) {
	m := &matcher{joinIndex: x, keyer: newKeyer(x.keys)}
	probing := x.join.Probe.Columns()
	m.keyExprs, err = newEvaluator(x.ctx, probeKeys(x.Keys), probing)
	if err == nil && x.ranges != nil {
		m.boundExprs, err = newEvaluator(x.ctx, convert(x.Bounds, func(b optimize.Bound) *expr.Expr { return b.Probe }), probing)
	}
	if err == nil && x.OnProbe != nil {
		m.onProbe, err = function.Compile(x.ctx, x.OnProbe, plan.IDs(probing))
	}
	if err == nil && x.Residual != nil {
		ids := expr.Columns(x.Residual)
		m.operands = newPairColumns(x.join, ids)
		m.residual, err = function.Compile(x.ctx, x.Residual, ids)
	}
	return m, err
}

// lookUp finds the key and the limits of each row of b. It may ask [rightSized] for fewer rows.
func (m *matcher) lookUp(b *vector.Batch) error {
	if m.size == 0 {
		m.ids = filled(m.ids, b.Len, absent)
		return nil
	}
	keys, err := m.keyExprs.tryEval(b)
	if err != nil {
		return err
	}
	m.ids, err = m.keyer.find(keys)
	if err != nil {
		return err
	}
	for i, v := range keys.Columns {
		switch {
		case m.join.Kind == plan.NotIn:
			// NULL may equal any value that is there.
			for row, null := range v.Nulls {
				m.ids[row] &= uint32(bit(null) - 1)
			}
		case m.hasNullKey && !m.Keys[i].NullSafe:
			dropNulls(m.ids, v)
		}
	}
	if err := m.testProbe(b); err != nil {
		return err
	}
	return m.findLimits(b)
}

// testProbe takes the keys of the rows that fail the test of their own side.
func (m *matcher) testProbe(b *vector.Batch) (err error) {
	if m.onProbe == nil {
		return nil
	}
	m.passed, err = m.onProbe.Select(b, m.passed[:0])
	next := 0
	for row := range m.ids {
		if next < len(m.passed) && int(m.passed[next]) == row {
			next++
		} else {
			m.ids[row] = absent
		}
	}
	return err
}

func (m *matcher) findLimits(b *vector.Batch) error {
	if m.ranges == nil {
		return nil
	}
	values, err := m.boundExprs.eval(b)
	m.ranged = err == nil
	if err != nil && m.join.Nearest {
		return err
	}
	// After an error, all the rows of a key are tested. The residual fails again, if the row at fault has a pair.
	for i := 0; m.ranged && i < len(values.Columns); i++ {
		m.limits[i] = sized(m.limits[i], b.Len)
		m.ranges.scales[i].limits(m.limits[i], values.Columns[i], m.ids)
	}
	return nil
}

// candidates returns the first so many indexed rows that a row with a key may match. They are valid until the next call.
func (m *matcher) candidates(row, most int) []int32 {
	start, end := m.starts[m.ids[row]], m.starts[m.ids[row]+1]
	if m.ranged {
		end = m.ranges.prefixEnd(start, end, m.limits[0][row])
		switch {
		case m.join.Nearest:
			start = max(start, end-1)
		case m.ranges.second != nil:
			m.within = m.ranges.appendWithin(m.within[:0], m.members, start, end, m.limits[1][row], most)
			return m.within
		}
	}
	rows := m.members[start:end]
	return rows[:min(most, len(rows))]
}

// pairing tells eachPair which pairs to make.
type pairing struct {
	// pad pairs a row that has no candidate with the row of NULLs. There must be no residual.
	pad bool
	// skip, if set, tells which indexed rows are of no more interest.
	skip func(row int32) bool
	// use is called whenever left and right hold some pairs that match.
	use func() error
}

// eachPair goes through the matches of the batch that was looked up, a batch of pairs at a time.
func (m *matcher) eachPair(b *vector.Batch, p pairing) error {
	if m.members == nil {
		m.pairOnce(p.pad)
		return m.flush(b, p.use)
	}
	padding := []int32{int32(m.count)}
	for row, id := range m.ids {
		var partners []int32
		if id != absent {
			partners = m.candidates(row, math.MaxInt)
		}
		if len(partners) == 0 && p.pad {
			partners = padding
		}
		for _, partner := range partners {
			if p.skip != nil && p.skip(partner) {
				continue
			}
			m.left = append(m.left, int32(row))
			m.right = append(m.right, partner)
			if len(m.left) < vector.BatchRows {
				continue
			}
			if err := m.flush(b, p.use); err != nil {
				return err
			}
		}
	}
	return m.flush(b, p.use)
}

func (m *matcher) pairOnce(pad bool) {
	left, right := sized(m.left, len(m.ids)), sized(m.right, len(m.ids))
	padding := uint32(m.count)
	always := bit(pad)
	n := 0
	for row, id := range m.ids {
		left[n] = int32(row)
		right[n] = int32(min(id, padding))
		n += bit(id != absent) | always
	}
	m.left, m.right = left[:n], right[:n]
}

// flush tests the pairs so far, has those that match used, and forgets them.
func (m *matcher) flush(b *vector.Batch, use func() error) error {
	left, right := m.left, m.right
	err := m.ctx.Err()
	for from, to := 0, 0; from < len(left) && err == nil; from = to {
		to = from + min(len(b.Fitting(left[from:])), len(m.rows.Fitting(right[from:])))
		m.left, m.right = left[from:to], right[from:to]
		err = m.useMatching(b, use)
	}
	m.left, m.right = left[:0], right[:0]
	return err
}

func (m *matcher) useMatching(b *vector.Batch, use func() error) error {
	err := m.ctx.Err()
	if err == nil && m.residual != nil {
		m.passed, err = m.residual.Select(m.operands.of(m, b, m.members == nil), m.passed[:0])
		for i, at := range m.passed {
			m.left[i], m.right[i] = m.left[at], m.right[at]
		}
		m.left, m.right = m.left[:len(m.passed)], m.right[:len(m.passed)]
	}
	if err == nil && len(m.left) > 0 {
		err = use()
	}
	return err
}

// findMatched sets found for each row of b that has a match, and clears it for the others.
func (m *matcher) findMatched(b *vector.Batch, found []bool) error {
	if err := m.lookUp(b); err != nil {
		return err
	}
	if m.residual == nil {
		for row, id := range m.ids {
			found[row] = id != absent
		}
		return nil
	}
	clear(found)
	note := func() error {
		for _, row := range m.left {
			found[row] = true
		}
		return nil
	}
	if m.members == nil {
		return m.eachPair(b, pairing{use: note})
	}
	m.unsolved = m.unsolved[:0]
	for row, id := range m.ids {
		if id != absent {
			m.unsolved = append(m.unsolved, int32(row))
		}
	}
	// One match is enough, so each round tries a few times more candidates of the rows that still lack one.
	for from, to := 0, 2; len(m.unsolved) > 0; from, to = to, 4*to {
		if err := m.tryCandidates(b, from, to, note); err != nil {
			return err
		}
		m.unsolved = slices.DeleteFunc(m.unsolved, func(row int32) bool { return found[row] })
	}
	return nil
}

// tryCandidates tests some candidates of each unsolved row, and drops the rows that have no more.
func (m *matcher) tryCandidates(b *vector.Batch, from, to int, use func() error) error {
	remaining := m.unsolved[:0]
	for _, row := range m.unsolved {
		partners := m.candidates(int(row), to)
		if len(partners) == to {
			remaining = append(remaining, row)
		}
		for _, partner := range partners[from:] {
			m.left = append(m.left, row)
			m.right = append(m.right, partner)
			if len(m.left) < vector.BatchRows {
				continue
			}
			if err := m.flush(b, use); err != nil {
				return err
			}
		}
	}
	m.unsolved = remaining
	return m.flush(b, use)
}

// pairColumns gathers some columns of both sides for a matcher's pairs.
type pairColumns struct {
	from   []int // a probing column, or the complement of an indexed one
	copies []*vector.Vector
	batch  vector.Batch
}

func newPairColumns(j *optimize.Join, ids []int) *pairColumns {
	c := &pairColumns{}
	probing := j.Probe.Columns()
	both := slices.Concat(probing, j.Build.Columns())
	for _, id := range ids {
		at := plan.IndexOf(both, id)
		c.copies = append(c.copies, vector.New(both[at].Type))
		if at >= len(probing) {
			at = ^(at - len(probing))
		}
		c.from = append(c.from, at)
	}
	c.batch.Columns = make([]*vector.Vector, len(ids))
	return c
}

// of's result is valid until the next call. once promises that no probing row is in two pairs.
func (c *pairColumns) of(m *matcher, b *vector.Batch, once bool) *vector.Batch {
	c.batch.Len = len(m.left)
	for i, from := range c.from {
		v := c.copies[i]
		v.Reset()
		switch {
		case from < 0 && m.isNumbered[^from]:
			takeNumbered(v, m.rows.Columns[^from].Dict, m.right)
		case from < 0:
			v.AppendRows(m.rows.Columns[^from], m.right)
		case once && len(m.left) == b.Len:
			v = b.Columns[from]
		default:
			v.AppendRows(b.Columns[from], m.left)
		}
		c.batch.Columns[i] = v
	}
	return &c.batch
}

// takeNumbered gives an empty vector some rows of a column whose codes are their numbers.
func takeNumbered(v *vector.Vector, dict *vector.Dict, rows []int32) {
	v.Len, v.Dict, v.Codes = len(rows), dict, sized(v.Codes, len(rows))
	codes := v.Codes[:len(rows)]
	for i, row := range rows {
		codes[i] = uint32(row)
	}
}
