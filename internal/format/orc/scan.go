package orc

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/icelite/icelite/internal/base/cache"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
)

// Scan reads some columns in some row groups of a stripe. One goroutine uses it, and must close it.
type Scan struct {
	*Stripe
	// ctx is that of the one call in which the scan lives.
	ctx     context.Context
	groups  []int
	readers []columnReader
	layout  *layout
	streams []*stream
	// fetched is the parts of a remote file that the scan needs, once any was missed.
	fetched    Fetched
	hasFetched bool
	lengths    []int64
	// room is the bytes that strings and list elements may yet take in the rows being decoded.
	room int64
	// discards is set while rows are passed over, whose strings are not kept.
	discards bool
	// err is the first fault. Decoders go on after one, but do no more work.
	err error
}

type columnReader struct {
	*Column
	// root reads the column, through the structs around it; leaf is the column's own.
	root, leaf *decoder
	// at is the row that the streams are at.
	at int64
	// held has the rows from heldFrom up to heldTo, which are often asked for again.
	held             *group
	heldFrom, heldTo int64
	// inRuns is set once a group was too large to hold. The column is then decoded a run at a time.
	inRuns  bool
	scratch group
}

// group is a column's values in one row group. In the cache a primitive's have no pointers for the collector to follow.
type group struct {
	values *vector.Vector
	// coded says that values has Codes, but not their dictionary.
	coded bool
	// ends, if set, stands for values.Strings: it has where each ends in values.Text, after a 0.
	ends []uint32
}

type groupKey struct {
	file          uint64
	stripe, group int
	signature     string
}

func (s *Scan) groupKey(r *columnReader, number int) groupKey {
	return groupKey{file: s.file.id, stripe: s.number, group: number, signature: r.signature}
}

// Scan starts reading the given row groups, which are in order. A column that will not be read may be nil.
func (s *Stripe) Scan(ctx context.Context, columns []*Column, groups []int) *Scan {
	scan := &Scan{Stripe: s, ctx: ctx, groups: groups, readers: make([]columnReader, len(columns))}
	for i, c := range columns {
		scan.readers[i].Column = c
	}
	return scan
}

// Close frees the buffers.
func (s *Scan) Close() {
	for _, st := range s.streams {
		st.release()
	}
	for _, r := range s.readers {
		if r.scratch.values != nil {
			vector.Put(r.scratch.values)
		}
	}
}

func (s *Scan) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// Read sets v to the selected rows of a column. They count from the stripe's start, and are in one row group.
// [vector.ErrOversize] asks for a shorter run.
func (s *Scan) Read(column int, sel *vector.Selection, v *vector.Vector) error {
	r := &s.readers[column]
	if err := s.hold(r, sel.From, sel.From+int64(sel.Span)); err != nil {
		return err
	}
	g := r.held
	from := int(sel.From - r.heldFrom)
	to := from + sel.Span
	v.Reset()
	if v.Type.Class() == types.Nested {
		rows := slices.Clone(sel.Rows())
		for i := range rows {
			rows[i] += int32(from)
		}
		v.AppendRows(g.values, rows)
		return nil
	}
	v.Len = sel.Len
	v.Nulls = pick(v.Nulls, g.values.Nulls, from, sel)
	v.Ints = pick(v.Ints, g.values.Ints, from, sel)
	v.Floats = pick(v.Floats, g.values.Floats, from, sel)
	v.Wides = pick(v.Wides, g.values.Wides, from, sel)
	v.Codes = pick(v.Codes, g.values.Codes, from, sel)
	v.Strings = pick(v.Strings, g.values.Strings, from, sel)
	if g == &r.scratch && g.values.Text != "" && sel.All() {
		// Strings that lie end to end become an Arrow array without a copy. Those of the cache are not the vector's own.
		start := totalLength(g.values.Strings[:from])
		v.Text = g.values.Text[start : start+totalLength(v.Strings)]
	}
	if g.ends != nil {
		ends := g.ends[from : to+1]
		for _, row := range sel.Rows() {
			v.Strings = append(v.Strings, g.values.Text[ends[row]:ends[row+1]])
		}
	}
	if g.coded && s.open(r) {
		v.Dict = r.leaf.dictionary(v.Type)
	}
	return s.err
}

func totalLength(texts []string) (total int) {
	for _, text := range texts {
		total += len(text)
	}
	return total
}

// hold makes a reader hold some rows: with the rest of their group, unless that is too large.
func (s *Scan) hold(r *columnReader, from, to int64) error {
	if r.held != nil && r.heldFrom <= from && to <= r.heldTo {
		return s.err
	}
	if !r.inRuns {
		number := int(from / s.GroupRows)
		r.heldFrom, r.heldTo = s.GroupStart(number), s.GroupStart(number+1)
		r.held = s.load(r, number)
		r.inRuns = s.wasOversize(r)
	}
	if r.inRuns {
		r.heldFrom, r.heldTo = from, to
		r.held = s.decode(r, from, to, vector.BatchBytes)
		if s.wasOversize(r) {
			return vector.ErrOversize
		}
	}
	return s.err
}

// wasOversize reports whether decoding stopped for want of room, and then leaves the reader ready to start again.
func (s *Scan) wasOversize(r *columnReader) bool {
	if !errors.Is(s.err, vector.ErrOversize) {
		return false
	}
	s.err = nil
	s.restart(r)
	return true
}

// restart drops a column's decoders. New ones start at the stripe's first row.
func (s *Scan) restart(r *columnReader) {
	for d := range r.root.all {
		for _, p := range d.parts {
			p.stream.release()
		}
	}
	r.held, r.root, r.leaf = nil, nil, nil
	r.at = 0
}

// take counts bytes against the room, and reports whether they fit.
func (s *Scan) take(bytes int64) bool {
	s.room -= bytes
	if s.room < 0 {
		s.fail(vector.ErrOversize)
	}
	return s.err == nil
}

// pick appends the selected ones of values[from:], if there are any values.
func pick[T any](dst, values []T, from int, sel *vector.Selection) []T {
	if len(values) == 0 {
		return dst
	}
	values = values[from : from+sel.Span]
	if sel.All() {
		return append(dst, values...)
	}
	dst, out := extend(dst, sel.Len)
	for i, row := range sel.Rows() {
		out[i] = values[row]
	}
	return dst
}

// load returns a group from the cache, or decodes it.
func (s *Scan) load(r *columnReader, number int) *group {
	c := s.file.cache
	from, to := s.GroupStart(number), s.GroupStart(number+1)
	if r.signature == "" || !c.KeepsColumns() {
		return s.decode(r, from, to, s.file.account.LargestPage())
	}
	key := s.groupKey(r, number)
	if g, ok := cache.Find[*group](c, key); ok {
		return g
	}
	g := s.decode(r, from, to, s.file.account.LargestPage())
	if s.err != nil {
		return nil
	}
	if size := g.size(); cache.Admits(c, key, size, s.file.reader()) {
		_, err := cache.GetColumn(s.ctx, c, key, func(context.Context) (*group, int64, error) { return g.clone(), size, nil })
		s.fail(err)
	}
	return g
}

// size is about the memory that a clone takes.
func (g *group) size() int64 {
	v := g.values
	switch {
	case g.coded:
		return int64(512 + len(v.Nulls) + 4*v.Len)
	case v.Type.Class() == types.Strings:
		return int64(512 + len(v.Nulls) + 4*v.Len + len(v.Text))
	}
	return 512 + v.Bytes()
}

// clone returns a copy for the cache.
func (g *group) clone() *group {
	v := g.values
	kept := &group{values: vector.New(v.Type), coded: g.coded}
	if v.Type.Class() != types.Strings {
		kept.values.AppendRows(v, nil)
		kept.values.Detach(0)
		return kept
	}
	kept.values.Nulls = slices.Clone(v.Nulls)
	kept.values.Codes = slices.Clone(v.Codes)
	if g.coded {
		return kept
	}
	kept.ends = make([]uint32, v.Len+1)
	for i, s := range v.Strings {
		kept.ends[i+1] = kept.ends[i] + uint32(len(s))
	}
	kept.values.Text = v.Text
	if int(kept.ends[v.Len]) != len(v.Text) { // padding was trimmed
		kept.values.Text = strings.Join(v.Strings, "")
	}
	return kept
}

// open makes a column's decoders, and reports whether all is well.
func (s *Scan) open(r *columnReader) bool {
	if s.layout == nil && s.err == nil {
		s.layout, s.err = s.Stripe.layout(s.ctx)
	}
	if r.root == nil && s.err == nil {
		r.leaf = s.newDecoder(r.field)
		r.root = s.withinStructs(r.leaf)
	}
	return s.err == nil
}

// decode returns some rows of a group in the reader's own memory. Unless they are one row, they must fit in room.
func (s *Scan) decode(r *columnReader, from, to, room int64) *group {
	if from < r.at { // a shorter run starts inside one that was decoded, and a longer one is then wanted
		s.restart(r)
	}
	if !s.open(r) {
		return nil
	}
	if r.scratch.values == nil {
		r.scratch.values = vector.Get(r.field.Type)
	}
	if number := int(from / s.GroupRows); r.at < s.GroupStart(number) {
		s.seek(r, number)
	}
	s.room = math.MaxInt64
	s.discards = true
	for r.at < from && s.err == nil {
		s.advance(r, min(from-r.at, to-from))
	}
	s.discards = false
	if to-from > 1 {
		s.room = room
	}
	s.advance(r, to-from)
	r.scratch.coded = r.scratch.values.Dict != nil
	return &r.scratch
}

// advance decodes the next rows into the reader's own memory.
func (s *Scan) advance(r *columnReader, rows int64) {
	s.fail(s.ctx.Err())
	r.root.read(r.scratch.values, int(rows))
	r.at += rows
}

// seek moves a column's streams on to a later group, if all of them have an index.
func (s *Scan) seek(r *columnReader, number int) {
	for d := range r.root.all {
		if s.positions(d, number) == nil {
			return
		}
	}
	for d := range r.root.all {
		c := s.positions(d, number)
		if c == nil {
			return
		}
		for _, p := range d.parts {
			p.reader.seek(c)
		}
		if c.overrun {
			s.fail(errPosition)
		}
	}
	r.at = s.GroupStart(number)
}

// positions returns where a decoder's streams are at the start of a group, or nil if no index says.
func (s *Scan) positions(d *decoder, number int) *cursor {
	index, err := s.rowIndex(s.ctx, s.layout, d.node)
	s.fail(err)
	if err != nil || number >= len(index) {
		return nil
	}
	return &cursor{positions: index[number].positions}
}
