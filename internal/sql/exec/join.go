package exec

import (
	"errors"
	"slices"
	"sync/atomic"

	"github.com/icelite/icelite/internal/data/rowsource"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
	"github.com/icelite/icelite/internal/sql/optimize"
	"github.com/icelite/icelite/internal/sql/plan"
)

// hashJoin is what the workers of a join share.
type hashJoin struct {
	*optimize.Join
	index *joinIndex
	// matched marks the indexed rows that have found a partner. It is nil unless the join is flipped or full.
	matched []atomic.Bool
	// unknown is set if a marker may be NULL.
	unknown *unknownIndexes
}

func (r *run) join(n *optimize.Join, above hints) (pipeline, error) {
	toProbe, toBuild := above.across(n)
	build, done, err := r.consume(n.Build, toBuild)
	defer done()
	if err != nil {
		return nil, err
	}
	rows, err := r.collect(build, n.Build.Columns(), indexBytes(n.Match))
	if errors.Is(err, errNoRoom) {
		return r.joinInPieces(n, build, done, toProbe)
	}
	if err != nil {
		return nil, err
	}
	done()
	j, err := r.index(n, rows)
	if err != nil {
		return nil, err
	}
	if n.Kind == plan.NotIn && j.index.hasNullKey {
		return nil, nil
	}
	// In these joins, a probing row without a partner is of no use.
	if n.Flipped || n.Kind == plan.Inner || n.Kind == plan.Semi {
		if j.index.size == 0 {
			return j.leftovers(), nil
		}
		toProbe = append(toProbe, j.index.hints()...)
	}
	p, err := r.open(n.Probe, toProbe)
	if err != nil {
		return nil, err
	}
	p = p.then(func(next sink) (sink, error) {
		probe, err := j.newProber(next)
		return rightSized(probe), err
	})
	for _, seg := range p {
		seg.small = seg.small && j.index.members == nil
	}
	if j.matched == nil {
		return p, nil
	}
	return slices.Concat(resetting(func() { clear(j.matched) }), p, j.leftovers()), nil
}

func (r *run) index(n *optimize.Join, rows *vector.Batch) (_ *hashJoin, err error) {
	side := &buildSide{ctx: r.ctx, join: n, rows: rows, count: rows.Len, isNumbered: make([]bool, len(rows.Columns))}
	j := &hashJoin{Join: n}
	j.index, err = r.indexByUniqueKey(side)
	if err == nil && j.index == nil {
		j.index, err = r.newJoinIndex(side, n.Match, givesPairs(j.Kind) || n.Flipped)
	}
	if err == nil && n.Unknown != nil {
		j.unknown, err = r.newUnknownIndexes(side)
	}
	if err != nil {
		return nil, err
	}
	if n.Flipped || n.Kind == plan.Full {
		j.matched = make([]atomic.Bool, side.count+1)
	}
	if givesPairs(j.Kind) {
		side.prepareForGathering()
	}
	if j.pads() {
		appendNull(rows)
		clear(side.isNumbered)
	}
	return j, nil
}

func givesPairs(kind plan.JoinKind) bool {
	return kind == plan.Inner || kind == plan.Left || kind == plan.Full
}

// pads reports whether a probing row without a partner is paired with NULLs.
func (j *hashJoin) pads() bool { return j.Kind == plan.Full || j.Kind == plan.Left && !j.Flipped }

// prepareForGathering makes each string column its own dictionary. A grouping
// or a function further on then works once for each indexed row, and not for each pair.
func (side *buildSide) prepareForGathering() {
	var codes []uint32
	for i, v := range side.rows.Columns {
		if !hasNull(v) {
			v.Nulls = nil
		}
		if v.Type.Class() != types.Strings || v.Dict != nil || v.Len == 0 {
			continue
		}
		if codes == nil {
			codes = make([]uint32, v.Len)
			for row := range codes {
				codes[row] = uint32(row)
			}
		}
		side.isNumbered[i] = v.Nulls == nil
		*v = vector.Vector{Type: v.Type, Len: v.Len, Nulls: v.Nulls, Dict: &vector.Dict{Values: v.Strings}, Codes: codes}
	}
}

func appendNull(b *vector.Batch) {
	for _, v := range b.Columns {
		if v.Dict == nil {
			v.AppendScalar(types.Value{})
			continue
		}
		v.Nulls = append(function.Extended(v.Nulls, v.Len), true)
		v.Codes = append(v.Codes, 0)
		v.Len++
	}
	b.Len++
}

// leftovers gives, once all probing is done, the indexed rows that the join has yet to give.
func (j *hashJoin) leftovers() pipeline {
	switch {
	case j.matched == nil:
		return nil
	case j.Kind == plan.Mark:
		return pipeline{j.indexedRows(true), j.indexedRows(false)}
	}
	return pipeline{j.indexedRows(j.Kind == plan.Semi)}
}

// indexedRows gives the indexed rows that have found a partner, or those that have not.
func (j *hashJoin) indexedRows(matched bool) *segment {
	splits := func(yield func(rowsource.Split, error) bool) {
		if !yield(barrier{}, nil) {
			return
		}
		rows := []int32{}
		for row := range j.index.count {
			if j.matched[row].Load() == matched {
				rows = append(rows, int32(row))
			}
		}
		inMemory(j.index.rows, rows)[0].splits(yield)
	}
	pad := padded(j.Build.Columns(), j.Out)
	if at := plan.IndexOf(j.Out, j.Marker.ID); at >= 0 {
		pad.Exprs[at] = function.BoolConst(matched)
	}
	return &segment{splits: splits, stages: []stage{project(j.index.ctx, pad)}}
}

// prober is one worker's step through a join.
type prober struct {
	*hashJoin
	m     *matcher
	out   *pairColumns
	next  sink
	found []bool // by probing row
}

func (j *hashJoin) newProber(next sink) (sink, error) {
	m, err := j.index.newMatcher()
	if err != nil {
		return nil, err
	}
	p := &prober{hashJoin: j, m: m, next: next}
	switch {
	case j.Flipped && !givesPairs(j.Kind):
		return p.markPartners, nil
	case j.Kind == plan.Mark:
		return j.newMarker(m, next)
	}
	p.out = newPairColumns(j.Join, plan.IDs(j.Out))
	if givesPairs(j.Kind) {
		return p.pair, nil
	}
	return p.filter, nil
}

// filter passes on the rows that have a match, or for an anti join those that have none.
func (p *prober) filter(b *vector.Batch) error {
	p.found = sized(p.found, b.Len)
	if err := p.m.findMatched(b, p.found); err != nil {
		return err
	}
	return p.emitWhere(b, p.Kind == plan.Semi)
}

// emitWhere passes on, beside NULLs, the rows that have found a partner or those that have not.
func (p *prober) emitWhere(b *vector.Batch, found bool) (err error) {
	m := p.m
	rows := sized(m.left, b.Len)
	n := 0
	for row, f := range p.found {
		rows[n] = int32(row)
		n += bit(f == found)
	}
	m.left = rows[:n]
	if p.pads() {
		m.right = filled(m.right, n, int32(m.count))
	}
	if n > 0 {
		err = p.next(p.out.of(m, b, true))
	}
	m.left, m.right = m.left[:0], m.right[:0]
	return err
}

func (p *prober) pair(b *vector.Batch) error {
	m := p.m
	if err := m.lookUp(b); err != nil {
		return err
	}
	// Without a residual, the rows that lack a partner are known at once, and keep their places.
	padsLater := p.pads() && m.residual != nil
	if padsLater {
		p.found = filled(p.found, b.Len, false)
	}
	err := m.eachPair(b, pairing{pad: p.pads() && !padsLater, use: func() error {
		if p.matched != nil {
			p.mark(m.right...)
		}
		for i := 0; padsLater && i < len(m.left); i++ {
			p.found[m.left[i]] = true
		}
		return p.next(p.out.of(m, b, m.members == nil || p.Nearest))
	}})
	if err != nil || !padsLater {
		return err
	}
	return p.emitWhere(b, false)
}

// markPartners only notes which indexed rows have a match.
func (p *prober) markPartners(b *vector.Batch) error {
	m := p.m
	if err := m.lookUp(b); err != nil {
		return err
	}
	if m.residual != nil || m.members == nil {
		return m.eachPair(b, pairing{skip: p.isMatched, use: func() error {
			p.mark(m.right...)
			return nil
		}})
	}
	// Whoever marks a key's first row marks the rest.
	for _, id := range m.ids {
		if id != absent && !p.isMatched(m.members[m.starts[id]]) {
			p.mark(m.membersOf(id)...)
		}
	}
	return nil
}

func (j *hashJoin) isMatched(row int32) bool { return j.matched[row].Load() }

func (j *hashJoin) mark(rows ...int32) {
	for _, row := range rows {
		// Loading first leaves the cache line shared between workers.
		if !j.matched[row].Load() {
			j.matched[row].Store(true)
		}
	}
}
