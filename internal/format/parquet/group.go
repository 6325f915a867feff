package parquet

import (
	"context"
	"errors"
	"sync"

	"github.com/icelite/icelite/internal/base/cache"
	"github.com/icelite/icelite/internal/data/types"
)

// Span is the rows From up to To of a row group.
type Span struct{ From, To int64 }

// Group is a row group as one query reads it. The scans of its parts share its page tables and dictionaries.
type Group struct {
	*RowGroup
	Number  int
	file    *File
	streams []stream // by column.slot
	bytes   int64
	// whole is set if one scan should fetch all of it. Without an offset index, finding any of its pages takes fetching
	// those before, and only a group too large to hold is worth fetching twice.
	whole bool
	// hasLongRows is set if its pages may be large. Each part of the group would stream such a page from its start.
	hasLongRows bool
}

// longRowBytes is the stored size from which the thousand values that a writer may put in a page make it large.
const longRowBytes = 8 << 10

// Group returns row group i. All columns must have been chosen.
func (f *File) Group(i int) *Group {
	g := &Group{RowGroup: &f.Groups[i], Number: i, file: f, streams: make([]stream, len(f.leaves))}
	for slot, c := range f.leaves {
		s := &g.streams[slot]
		s.column, s.chunk, s.file = c, &g.Chunks[c.Leaf], f
		g.bytes += s.chunk.Length
		g.hasLongRows = g.hasLongRows || s.isLarge(s.chunk.Length) && s.chunk.Length/longRowBytes > g.Rows
		g.whole = g.whole || f.remote && s.chunk.OffsetIndex.Length == 0
	}
	g.whole = g.whole && g.bytes <= 2*f.account.LargestPage()
	return g
}

// Cost tells how much there is to read in the chosen columns, and whether the group may be read in parts.
func (g *Group) Cost() (storedBytes int64, divisible bool) {
	return g.bytes, !g.whole && !g.hasLongRows
}

// ReadsManyLongRows reports whether the rows are long, and those of the spans more than a large page has.
func (g Narrowed) ReadsManyLongRows() bool {
	var rowBytes, rows int64
	for i := range g.streams {
		rowBytes = max(rowBytes, g.streams[i].chunk.plainBytes/g.Rows)
	}
	for _, span := range g.Spans {
		rows += span.To - span.From
	}
	return rowBytes > longRowBytes && rows > g.file.account.LargestPage()/rowBytes
}

// FinelyDivisible reports whether small parts cost hardly more to read than large ones: the file is local, and has the
// offset indexes of a writer that keeps its pages short.
func (g *Group) FinelyDivisible() bool {
	for i := range g.streams {
		if g.streams[i].chunk.OffsetIndex.Length == 0 {
			return false
		}
	}
	return !g.file.remote
}

// Release drops the dictionaries that the cache does not keep. A later scan would read them again.
func (g *Group) Release() {
	for i := range g.streams {
		s := &g.streams[i]
		s.dictMu.Lock()
		s.dict = nil
		s.dictMu.Unlock()
	}
}

// stream is a chunk as it is read as some type.
type stream struct {
	*column
	chunk *Chunk
	file  *File

	tableMu, dictMu sync.Mutex
	table           *pageTable
	dict            *dictionary
}

type tableKey struct {
	file uint64
	// The leaf counts because nothing stops a damaged footer from giving two chunks one offset.
	offset, rows int64
	leaf         int
}

// partKey identifies a decoded page, dictionary or column index. It is plain memory, which is quick to hash.
type partKey struct {
	file   uint64
	offset int64
	// reading has the leaf and all of the column's type that decoding depends on.
	reading uint64
}

// The kinds of part.
const (
	dataPart = iota
	dictionaryPart
	indexPart
)

func (s *stream) tableKey() tableKey {
	return tableKey{s.file.id, s.chunk.Offset, s.chunk.rows, s.Leaf}
}

func (s *stream) key(part uint64, offset int64) partKey {
	reading := uint64(s.Leaf)<<32 | uint64(s.as.Kind)<<24 | uint64(s.as.Scale)<<16 | uint64(s.as.Precision)<<8 | part<<1
	reading |= uint64(types.BoolValue(s.plain).Int) << 7
	return partKey{s.file.id, offset, reading | uint64(types.BoolValue(s.levels).Int)}
}

// knownTable returns the page table if that takes no reading or waiting, and otherwise nil.
func (s *stream) knownTable() *pageTable {
	if s.tableMu.TryLock() {
		t := s.table
		s.tableMu.Unlock()
		if t != nil {
			return t
		}
	}
	t, _ := cache.Find[*pageTable](s.file.cache, s.tableKey())
	return t
}

func (s *stream) loadTable(ctx context.Context, f *fetcher) (t *pageTable, err error) {
	s.tableMu.Lock()
	defer s.tableMu.Unlock()
	if s.table != nil {
		return s.table, nil
	}
	s.table, err = cache.Get(ctx, s.file.cache, s.tableKey(), func(ctx context.Context) (t *pageTable, _ int64, err error) {
		if s.chunk.OffsetIndex.Length > 0 {
			err = f.use(ctx, s.chunk.OffsetIndex, func(data []byte) error {
				t = parseOffsetIndex(data, s.chunk)
				return nil
			})
		}
		if t == nil && err == nil {
			t, err = walkPages(ctx, f, s.column, s.chunk)
		}
		if err != nil {
			return nil, 0, err
		}
		return t, t.size(), nil
	})
	return s.table, err
}

// hasDictionary reports whether the dictionary is known to be in memory.
func (s *stream) hasDictionary(at Range) bool {
	if s.dictMu.TryLock() {
		has := s.dict != nil
		s.dictMu.Unlock()
		if has {
			return true
		}
	}
	_, ok := cache.Find[*dictionary](s.file.cache, s.key(dictionaryPart, at.Offset))
	return ok
}

func (s *stream) loadDictionary(ctx context.Context, f *fetcher, at Range) (_ *dictionary, err error) {
	s.dictMu.Lock()
	defer s.dictMu.Unlock()
	key := s.key(dictionaryPart, at.Offset)
	if s.dict == nil {
		s.dict, _ = cache.Find[*dictionary](s.file.cache, key)
	}
	if s.dict != nil {
		return s.dict, nil
	}
	if at.Length == 0 {
		return nil, errors.New("its column has no dictionary")
	}
	if s.isLarge(at.Length) {
		return nil, errLarge
	}
	load := func(ctx context.Context) (dict *dictionary, _ int64, err error) {
		err = f.use(ctx, at, func(stored []byte) error {
			h, err := parseHeader(stored)
			if err == nil {
				d := decoderFrom(&dictionaryDecoders, s.column)
				defer d.release()
				d.mostBytes = s.mostBytes()
				dict, err = d.decodeDictionary(&h, stored, s.chunk)
			}
			return err
		})
		if err != nil {
			return nil, 0, pageError(s.column, at.Offset, err)
		}
		return dict, dict.bytes, nil
	}
	if cache.Admits(s.file.cache, key, 2*at.Length, s.file.reader()) {
		s.dict, err = cache.GetColumn(ctx, s.file.cache, key, load)
	} else {
		s.dict, _, err = load(ctx)
	}
	return s.dict, err
}
