package exec

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/icelite/icelite/internal/base/memory"
	"github.com/icelite/icelite/internal/data/spill"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/plan"
)

// A bucketer sets the bucket of each of b's rows. It serves one goroutine.
type bucketer func(b *vector.Batch, buckets []uint32) error

// store takes rows from several workers. It keeps them in memory until there is no room, and then all of them on disk.
type store struct {
	run     *run
	columns []plan.Column
	buckets int
	// newBucketer is nil for one bucket.
	newBucketer func() bucketer
	// onlyMemory makes it fail with [errNoRoom] instead. It then also keeps what gathering the rows takes, and perRow for each.
	onlyMemory bool
	perRow     int64

	spilling atomic.Bool
	file     func() (*memory.File, error)
	// chunkBytes bounds a chunk.
	chunkBytes int64
	writers    []*storeWriter
}

// newStore returns a store of one bucket, whose rows last until r is closed.
func (r *run) newStore(columns []plan.Column) *store {
	const leastChunkBytes = 256
	s := &store{run: r, columns: columns, buckets: 1}
	s.chunkBytes = min(max(r.room()/int64(4*r.workers), leastChunkBytes), vector.BatchBytes)
	s.file = sync.OnceValues(func() (*memory.File, error) {
		file, err := r.account.NewFile()
		r.atClose(file.Close)
		return file, err
	})
	return s
}

// newBuckets returns a store of several buckets.
func (r *run) newBuckets(columns []plan.Column, buckets int, newBucketer func() bucketer) *store {
	s := r.newStore(columns)
	s.buckets = buckets
	s.newBucketer = newBucketer
	// Each chunk lists its buckets, which should cost less than its rows.
	s.chunkBytes = max(s.chunkBytes, 64*int64(buckets))
	return s
}

// storeRows returns all of a pipeline's rows, in order.
func (r *run) storeRows(p pipeline, columns []plan.Column) (stored, error) {
	if s, ok := p.asStored(); ok {
		return s, nil
	}
	return r.newStore(columns).fill(p)
}

// storeAll returns all the rows of an optimised plan, in order.
func (r *run) storeAll(n plan.Node) (stored, error) {
	p, done, err := r.consume(n, nil)
	defer done()
	if err != nil {
		return stored{}, err
	}
	return r.newStore(n.Columns()).fill(p)
}

// collect returns all of a pipeline's rows as one batch, and keeps perRow for each beside it, or fails with [errNoRoom].
func (r *run) collect(p pipeline, columns []plan.Column, perRow int64) (*vector.Batch, error) {
	if s, ok := p.asStored(); ok {
		return r.load(s, perRow)
	}
	owner := r.child()
	s := owner.newStore(columns)
	s.onlyMemory = true
	s.perRow = perRow
	rows, err := s.fill(p)
	if err != nil {
		owner.close()
		return nil, err
	}
	size := rows.measure()
	if err := r.checkNumbering(rows, size); err != nil {
		owner.close()
		return nil, err
	}
	// The copy takes the place of the chunks.
	defer owner.release(size.bytes)
	if len(rows.chunks) == 1 {
		return rows.chunks[0].rows, nil
	}
	return r.gather(rows)
}

func (s *store) fill(p pipeline) (stored, error) {
	err := s.run.do(p, job{newWorker: func() worker { return s.newWriter().work }})
	if err != nil {
		return stored{}, err
	}
	return s.finish()
}

// finish returns what the writers were given.
func (s *store) finish() (stored, error) {
	all := stored{columns: s.columns, end: s.buckets}
	for _, w := range s.writers {
		if err := w.flush(); err != nil {
			return all, err
		}
	}
	// Any of those chunks may have been the first without room.
	for _, w := range s.writers {
		if err := errors.Join(w.followSpill(), w.flush()); err != nil {
			return all, err
		}
		s.run.release(w.buffers)
		all.chunks = append(all.chunks, w.chunks...)
	}
	s.writers = nil
	slices.SortStableFunc(all.chunks, func(a, b *chunk) int { return a.task - b.task })
	return all, nil
}

// storeWriter copies one worker's rows into chunks.
type storeWriter struct {
	reader
	*store
	chunks []*chunk
	task   int
	// pending is the rows of the next chunk.
	pending      *vector.Batch
	pendingBytes int64

	// kept is the memory of its chunks, and dicts is the dictionary of each column that was counted last.
	kept  int64
	dicts []*vector.Dict
	// spills is set once it has written those chunks out. buffers is what it holds from then on.
	spills  bool
	buffers int64

	bucketer bucketer
	bucketOf []uint32
	encoder  spill.Encoder
}

// newWriter is not safe for concurrent use.
func (s *store) newWriter() *storeWriter {
	w := &storeWriter{store: s, pending: newBatch(s.columns), dicts: make([]*vector.Dict, len(s.columns))}
	w.sink = w.add
	if s.newBucketer != nil {
		w.bucketer = s.newBucketer()
	}
	s.writers = append(s.writers, w)
	return w
}

func (w *storeWriter) work(ctx context.Context, t *task) error {
	if err := w.begin(t.number); err != nil {
		return err
	}
	if err := w.read(ctx, t); err != nil {
		return err
	}
	return w.flush()
}

// begin says which task the next rows are from.
func (w *storeWriter) begin(task int) error {
	if task == w.task {
		return nil
	}
	err := w.flush()
	w.task = task
	return err
}

// chunkRows bounds a chunk. One with many buckets is larger, so that each bucket's part is worth reading.
func (w *storeWriter) chunkRows() int {
	switch {
	case w.buckets == 1:
		return vector.BatchRows << bit(w.spills)
	case w.spills:
		return 2 * splitRows
	}
	return 32 * vector.BatchRows
}

func (w *storeWriter) add(b *vector.Batch) error {
	if err := w.followSpill(); err != nil {
		return err
	}
	bytes := b.FullBytes()
	if bytes > w.chunkBytes && b.Len > 1 {
		var half vector.View
		if err := w.add(half.Of(b, 0, b.Len/2)); err != nil {
			return err
		}
		return w.add(half.Of(b, b.Len/2, b.Len))
	}
	if w.pending.Len+b.Len > w.chunkRows() || w.pendingBytes+bytes > w.chunkBytes {
		if err := w.flush(); err != nil {
			return err
		}
	}
	w.pending.AppendRows(b, nil)
	w.pendingBytes += bytes
	return nil
}

// followSpill writes the chunks out, once any writer has found no room.
func (w *storeWriter) followSpill() error {
	if w.spills || !w.spilling.Load() {
		return nil
	}
	if err := w.flush(); err != nil {
		return err
	}
	w.spills = true
	w.run.release(w.kept)
	// There is the pending chunk, and its bytes.
	if err := w.run.hold(2 * w.chunkBytes); err != nil {
		return err
	}
	w.buffers = 2 * w.chunkBytes
	chunks, task := w.chunks, w.task
	w.chunks = nil
	for _, c := range chunks {
		if err := errors.Join(w.run.ctx.Err(), w.begin(c.task), w.add(c.rows)); err != nil {
			return err
		}
		c.rows = nil
	}
	return w.begin(task)
}

func (w *storeWriter) flush() error {
	b := w.pending
	if b.Len == 0 {
		return nil
	}
	c := &chunk{task: w.task, starts: []int32{0, int32(b.Len)}, bytes: w.pendingBytes}
	w.chunks = append(w.chunks, c)
	w.pendingBytes = 0
	var order []int32
	if w.bucketer != nil {
		w.bucketOf = sized(w.bucketOf, b.Len)
		if err := w.bucketer(b, w.bucketOf); err != nil {
			return err
		}
		c.starts, order = groupRows(w.bucketOf, w.buckets)
	}
	if w.spills {
		return w.write(c, order)
	}
	return w.keep(c, order)
}

func (w *storeWriter) keep(c *chunk, order []int32) error {
	if order == nil {
		c.rows = w.pending
		w.pending = newBatch(w.columns)
		if c.rows.Len > vector.BatchRows/2 {
			for i, v := range w.pending.Columns {
				stored{chunks: []*chunk{c}}.reserve(v, i, vector.BatchRows)
			}
		}
	} else {
		c.rows = pickRows(w.pending, order)
		w.pending.Reset()
	}
	for _, v := range c.rows.Columns {
		// A whole batch of neighbouring strings is a page that is kept whole.
		if v.Len < vector.BatchRows || !v.IsPacked() {
			v.Detach(0)
		}
	}
	c.bytes = c.rows.Bytes()
	bytes := c.bytes + w.newDictBytes(c.rows) + c.ownBytes()
	if w.onlyMemory {
		bytes += c.bytes + w.perRow*int64(c.rows.Len)
	}
	switch err := w.run.keep(bytes); {
	case errors.Is(err, errNoRoom) && !w.onlyMemory:
		w.spilling.Store(true)
	case err != nil:
		return err
	default:
		w.kept += bytes
	}
	return nil
}

// ownBytes is the memory that a chunk takes beside its rows.
func (c *chunk) ownBytes() int64 { return int64(128 + 4*len(c.starts) + 8*len(c.offsets)) }

// newDictBytes is the size of the dictionaries that b keeps in memory, and the chunk before it does not.
func (w *storeWriter) newDictBytes(b *vector.Batch) (bytes int64) {
	for i, v := range b.Columns {
		if v.Dict != nil && v.Dict != w.dicts[i] {
			w.dicts[i] = v.Dict
			bytes += (&vector.Vector{Strings: v.Dict.Values}).Bytes()
		}
	}
	return bytes
}

func (w *storeWriter) write(c *chunk, order []int32) (err error) {
	e := &w.encoder
	e.Bytes = e.Bytes[:0]
	c.offsets = make([]int64, w.buckets+1)
	if order == nil {
		order = countUp(nil, 0, w.pending.Len)
	}
	for b := range w.buckets {
		if rows := order[c.starts[b]:c.starts[b+1]]; len(rows) > 0 {
			e.Add(w.pending, rows)
		}
		c.offsets[b+1] = int64(len(e.Bytes))
	}
	w.pending.Reset()
	if c.file, err = w.file(); err != nil {
		return err
	}
	start, err := c.file.Append(e.Bytes)
	if err != nil {
		return err
	}
	for b := range c.offsets {
		c.offsets[b] += start
	}
	return w.run.hold(c.ownBytes())
}
