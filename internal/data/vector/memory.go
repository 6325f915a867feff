package vector

import (
	"strings"
	"unsafe"
)

// Bytes is the memory that a batch's rows take.
func (b *Batch) Bytes() (bytes int64) {
	for _, v := range b.Columns {
		bytes += v.Bytes()
	}
	return bytes
}

// Bytes is the memory that a vector's rows take.
func (v *Vector) Bytes() int64 {
	bytes := int64(len(v.Nulls) + 8*(len(v.Ints)+len(v.Floats)) + 16*(len(v.Wides)+len(v.Strings)) + 4*len(v.Offsets))
	if v.Dict != nil {
		bytes += 16 * int64(v.Len) // joined to rows of another dictionary, it becomes strings
	}
	for _, child := range v.Children {
		bytes += child.Bytes()
	}
	return bytes + int64(textBytes(v.Strings))
}

func textBytes(texts []string) (n int) {
	for _, s := range texts {
		n += len(s)
	}
	return n
}

// Detach copies the strings of v's rows from the given one on, so that they do not keep whole pages in memory.
// It returns the bytes that it copied.
func (v *Vector) Detach(from int) (bytes int64) {
	if len(v.Strings) > from {
		var all strings.Builder
		all.Grow(textBytes(v.Strings[from:]))
		for i, s := range v.Strings[from:] {
			all.WriteString(s)
			v.Strings[from+i] = all.String()[all.Len()-len(s):]
		}
		bytes = int64(all.Len())
	}
	if len(v.Offsets) > 0 {
		from = int(v.Offsets[from])
	}
	for _, child := range v.Children {
		bytes += child.Detach(from)
	}
	return bytes
}

// IsPacked reports whether a primitive vector's strings lie end to end, so that they keep little other text in memory.
func (v *Vector) IsPacked() bool {
	var end uintptr
	for _, s := range v.Strings {
		if s == "" {
			continue
		}
		start := uintptr(unsafe.Pointer(unsafe.StringData(s)))
		if end != 0 && start != end {
			return false
		}
		end = start + uintptr(len(s))
	}
	return len(v.Children) == 0
}
