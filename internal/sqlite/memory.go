package sqlite

import (
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

const (
	pointerSize = int(unsafe.Sizeof(uintptr(0)))
	// transient makes SQLite copy a text or blob before the call returns.
	transient = ^uintptr(0)
)

var (
	errNoMemory = errors.New("sqlite: out of memory")
	errTooBig   = errors.New("sqlite: string or blob too big")
)

// at views the library's memory at p as a T.
func at[T any](p uintptr) *T { return *(**T)(unsafe.Pointer(&p)) }

// view views the library's memory at p as n values of T.
func view[T any](p uintptr, n int) []T {
	if n == 0 {
		return nil
	}
	return unsafe.Slice(at[T](p), n)
}

// callback gives the library's pointer to a declared function. It must not be a closure.
func callback[F any](f F) uintptr { return *(*uintptr)(unsafe.Pointer(&f)) }

// allocate returns a zeroed T in the library's memory, or 0.
func allocate[T any](tls *libc.TLS) uintptr {
	var zero T
	p := lib.Xsqlite3_malloc(tls, int32(unsafe.Sizeof(zero)))
	if p != 0 {
		*at[T](p) = zero
	}
	return p
}

// cString copies s, terminated, to memory that sqlite3_free releases. It returns 0 when there is none.
func cString(tls *libc.TLS, s string) uintptr {
	p := lib.Xsqlite3_malloc64(tls, uint64(len(s))+1)
	if p != 0 {
		b := view[byte](p, len(s)+1)
		b[copy(b, s)] = 0
	}
	return p
}

// scratch is a reusable buffer in the library's memory through which Go text reaches it.
type scratch struct {
	p    uintptr
	size int
}

// hold copies s to the buffer and terminates it. The pointer is valid until the next call, and is not 0 for
// empty text, which SQLite would take for NULL.
func hold[S string | []byte](tls *libc.TLS, b *scratch, s S) (uintptr, error) {
	if len(s) >= b.size {
		if len(s) >= math.MaxInt32/2 {
			return 0, errTooBig
		}
		b.free(tls)
		size := max(256, len(s)+len(s)/4+1)
		if b.p = lib.Xsqlite3_malloc(tls, int32(size)); b.p == 0 {
			return 0, errNoMemory
		}
		b.size = size
	}
	dst := view[byte](b.p, len(s)+1)
	dst[copy(dst, s)] = 0
	return b.p, nil
}

func (b *scratch) free(tls *libc.TLS) {
	lib.Xsqlite3_free(tls, b.p)
	*b = scratch{}
}

const handlesPerChunk = 64

// handles gives Go objects numbers that the library can keep. Looking one up takes no lock: chunks never
// move, and a slot is used only by the connection that filled it.
type handles[T any] struct {
	chunks atomic.Pointer[[]*[handlesPerChunk]*T]
	mu     sync.Mutex
	issued uintptr
	free   []uintptr
}

// add returns a number for v, never 0.
func (h *handles[T]) add(v *T) uintptr {
	h.mu.Lock()
	defer h.mu.Unlock()
	var id uintptr
	if n := len(h.free); n > 0 {
		id, h.free = h.free[n-1], h.free[:n-1]
	} else {
		h.issued++
		id = h.issued
		var chunks []*[handlesPerChunk]*T
		if p := h.chunks.Load(); p != nil {
			chunks = *p
		}
		if int(id/handlesPerChunk) == len(chunks) {
			chunks = append(chunks, new([handlesPerChunk]*T))
			h.chunks.Store(&chunks)
		}
	}
	*h.slot(id) = v
	return id
}

func (h *handles[T]) slot(id uintptr) **T {
	return &(*h.chunks.Load())[id/handlesPerChunk][id%handlesPerChunk]
}

func (h *handles[T]) get(id uintptr) *T { return *h.slot(id) }

// take returns the object and retires its number.
func (h *handles[T]) take(id uintptr) *T {
	h.mu.Lock()
	defer h.mu.Unlock()
	slot := h.slot(id)
	v := *slot
	*slot = nil
	h.free = append(h.free, id)
	return v
}
