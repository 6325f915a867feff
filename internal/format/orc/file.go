// Package orc decodes ORC data files into vectors.
//
// A file is a row of stripes. In a stripe, each column is a few streams of run-length encoded values, and an index has
// the statistics and stream positions of each row group, usually 10,000 rows. The row group is the unit here: it is
// what is skipped, decoded and cached. A stripe with no index is decoded in groups too, but only from its start.
package orc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/icelite/icelite/internal/base/cache"
	"github.com/icelite/icelite/internal/base/errs"
	"github.com/icelite/icelite/internal/base/memory"
	"github.com/icelite/icelite/internal/base/parallel"
	"github.com/icelite/icelite/storage"
)

const (
	// maxMetadataBytes bounds a footer or an index, once it is decompressed.
	maxMetadataBytes = 256 << 20
	maxStripeRows    = 1 << 32
	// usualGroupRows is how many rows are decoded at once where there is no index, or its groups exceed maxGroupRows.
	usualGroupRows = 10_000
	maxGroupRows   = 1 << 18
)

// Location says where a file is, and tells it apart from others that had its path.
type Location struct {
	Path, Scope string
	// Size is only a hint.
	Size int64
}

// File is a file as one query reads it. It is safe for concurrent use.
type File struct {
	*Footer
	store storage.Store
	cache *cache.Cache
	// account is that of the statement that reads the file.
	account *memory.Account
	path    string
	remote  bool
	// tail is what was read with the footer, if that was not cached. It is all of a small file.
	tail window
}

// Footer is what the end of a file says of it. It is immutable.
type Footer struct {
	Root    *Node
	HasIDs  bool
	Stripes []StripeInfo

	// id stands for the file in the keys of its parts.
	id        uint64
	columns   int
	codec     codec
	chunkSize int
	groupRows int64 // 0 if there is no index
	// writer is the code of an implementation, and writerVersion tells which of its faults had been fixed.
	writer, writerVersion uint64
}

// StripeInfo says where a stripe is.
type StripeInfo struct {
	FirstRow, Rows      int64
	index, data, footer extent
	stats               [][]byte // each column's, encoded
}

// extent is a range of a file's bytes.
type extent struct{ offset, length int64 }

func (e extent) end() int64 { return e.offset + e.length }

// window is bytes of a file that are in memory.
type window struct {
	offset int64
	data   []byte
}

// from returns what the window has from the start of e on, if it has all of e.
func (w window) from(e extent) ([]byte, bool) {
	if e.offset < w.offset || e.end() > w.offset+int64(len(w.data)) {
		return nil, false
	}
	return w.data[e.offset-w.offset:], true
}

var lastFileID atomic.Uint64

// Open reads a file's footer, unless c has it.
func Open(ctx context.Context, store storage.Store, at Location, c *cache.Cache) (f *File, err error) {
	f = &File{store: store, cache: c, account: memory.From(ctx), path: at.Path, remote: storage.IsRemote(at.Path)}
	f.Footer, err = cache.Get(ctx, c, at, func(ctx context.Context) (*Footer, int64, error) {
		return f.readFooter(ctx, at.Size)
	})
	return f, err
}

func (f *File) read(ctx context.Context, e extent) ([]byte, error) {
	if data, ok := f.tail.from(e); ok {
		return data[:e.length], nil
	}
	data := make([]byte, e.length)
	return data, f.readAt(ctx, data, e.offset)
}

func (f *File) readAt(ctx context.Context, data []byte, offset int64) error {
	if len(data) == 0 {
		return nil
	}
	if err := f.store.ReadAt(ctx, f.path, data, offset); err != nil {
		return errs.StoreError{Err: err}
	}
	return nil
}

func (f *File) readFooter(ctx context.Context, sizeHint int64) (*Footer, int64, error) {
	guess := int64(32 << 10)
	if f.remote {
		guess = 1 << 20 // a second request costs about as much time
	}
	tail, size, err := f.store.ReadTail(parallel.WithSize(ctx, sizeHint), f.path, guess)
	if err != nil {
		return nil, 0, errs.StoreError{Err: err}
	}
	f.tail = window{offset: size - int64(len(tail)), data: tail}
	footer := &Footer{id: lastFileID.Add(1)}
	statsAt, footerAt, err := footer.parsePostscript(tail, size)
	if err != nil {
		return nil, 0, err
	}
	both, err := f.read(ctx, extent{offset: statsAt.offset, length: statsAt.length + footerAt.length})
	if err != nil {
		return nil, 0, err
	}
	message, err := footer.inflate(both[statsAt.length:])
	if err != nil {
		return nil, 0, err
	}
	if err := footer.parse(message, statsAt.offset); err != nil {
		return nil, 0, err
	}
	stats, err := footer.inflate(both[:statsAt.length])
	if err != nil {
		return nil, 0, err
	}
	var p parser
	weight := len(f.path) + len(stats) + 256*(footer.columns+len(footer.Stripes))
	if stripes := p.repeated(stats, 1); len(stripes) == len(footer.Stripes) {
		for i, stripe := range stripes {
			footer.Stripes[i].stats = p.repeated(stripe, 1)
			weight += 24 * len(footer.Stripes[i].stats)
		}
	}
	return footer, int64(weight), p.err
}

var errNotORC = errors.New("it does not end as an ORC file does, so it may be cut short")

// parsePostscript returns where the stripes' statistics and the footer are.
func (f *Footer) parsePostscript(tail []byte, size int64) (stats, footer extent, err error) {
	if bytes.HasPrefix(tail, []byte("AGS1")) && int64(len(tail)) == size {
		return stats, footer, errs.Feature("encryption")
	}
	last := len(tail) - 1
	if last < 0 || int(tail[last]) > last {
		return stats, footer, errNotORC
	}
	postscript := tail[last-int(tail[last]) : last]
	var p parser
	var compression uint64
	var version []uint64
	var magic string
	f.chunkSize = 256 << 10
	for field, v := range p.fields(postscript) {
		switch field {
		case 1:
			footer.length = v.size()
		case 2:
			compression = v.number
		case 3:
			f.chunkSize = int(min(v.number, maxChunkSize))
		case 4:
			version = p.appendNumbers(version, v)
		case 5:
			stats.length = v.size()
		case 6:
			f.writerVersion = v.number
		case 8000:
			magic = string(v.bytes)
		}
	}
	footer.offset = size - 1 - int64(len(postscript)) - footer.length
	stats.offset = footer.offset - stats.length
	switch {
	case p.err != nil || magic != "ORC" || stats.offset < 0:
		return stats, footer, errNotORC
	case len(version) > 0 && version[0] > 0:
		return stats, footer, errs.Feature(fmt.Sprintf("ORC format version %d", version[0]))
	case stats.length+footer.length > maxMetadataBytes:
		return stats, footer, errLargeMetadata
	}
	f.codec, err = codecOf(compression)
	return stats, footer, err
}

var errLargeMetadata = errs.Feature("an ORC footer or index of more than 256 MiB")

// parse reads the footer of a file whose stripes end before the given offset.
func (f *Footer) parse(message []byte, end int64) error {
	var p parser
	var schema [][]byte
	var claimed, rows int64
	for field, v := range p.fields(message) {
		switch field {
		case 3:
			s := parseStripeInfo(&p, v.bytes)
			if s.footer.end() > end || s.Rows > maxStripeRows || s.footer.length > maxMetadataBytes {
				return errors.New("a stripe lies outside the file")
			}
			s.FirstRow = rows
			rows += s.Rows
			f.Stripes = append(f.Stripes, s)
		case 4:
			schema = append(schema, v.bytes)
		case 6:
			claimed = v.size()
		case 8:
			if v.number <= maxGroupRows {
				f.groupRows = v.size()
			}
		case 9:
			f.writer = v.number
		case 10:
			// Without the key, an encrypted column reads as masked values.
			if len(p.repeated(v.bytes, 3)) > 0 {
				return errs.Feature("ORC column encryption")
			}
		}
	}
	if p.err != nil {
		return p.err
	}
	if claimed != rows {
		return fmt.Errorf("it claims %d rows, and its stripes have %d", claimed, rows)
	}
	return f.parseSchema(schema)
}

func parseStripeInfo(p *parser, message []byte) (s StripeInfo) {
	for field, v := range p.fields(message) {
		switch field {
		case 1:
			s.index.offset = v.size()
		case 2:
			s.index.length = v.size()
		case 3:
			s.data.length = v.size()
		case 4:
			s.footer.length = v.size()
		case 5:
			s.Rows = v.size()
		}
	}
	s.data.offset = s.index.end()
	s.footer.offset = s.data.end()
	return s
}

// inflate returns a copy of a whole section of metadata, decompressed.
func (f *Footer) inflate(stored []byte) (out []byte, err error) {
	if f.codec == nil {
		return bytes.Clone(stored), nil
	}
	for len(stored) > 0 {
		if len(stored) < chunkHeaderSize || chunkLength(stored) > len(stored) {
			return nil, errMetadata
		}
		n := chunkLength(stored)
		if out, err = f.appendChunk(out, stored[:n]); err != nil {
			return nil, err
		}
		if len(out) > maxMetadataBytes {
			return nil, errLargeMetadata
		}
		stored = stored[n:]
	}
	return bytes.Clone(out), nil // out has much spare room, which the cache would keep
}

// chunkLength returns the length, with its header, of the chunk that starts b.
func chunkLength(b []byte) int {
	return chunkHeaderSize + (int(b[0])|int(b[1])<<8|int(b[2])<<16)>>1
}

func (f *Footer) appendChunk(out, chunk []byte) ([]byte, error) {
	if original := chunk[0]&1 == 1; original {
		return append(out, chunk[chunkHeaderSize:]...), nil
	}
	return f.codec.expand(out, chunk[chunkHeaderSize:], f.chunkSize)
}

func (f *File) reader() cache.Reader { return cache.Reader{Statement: f.account, Remote: f.remote} }
