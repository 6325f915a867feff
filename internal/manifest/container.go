package manifest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"
	"unsafe"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
)

// Limits on one manifest or manifest list. Writers aim at 8 MB a manifest.
const (
	MaxBytes   = 1 << 30 // decompressed
	MaxEntries = 1 << 22
)

const (
	avroMagic      = "Obj\x01"
	encryptedMagic = "AGS1"
	syncSize       = 16
)

// unsupported names a feature that the file needs. Every other decoding error means that the file is corrupt.
type unsupported string

func (u unsupported) Error() string { return string(u) }

var errTooLarge = unsupported("a manifest of more than 1 GiB or 4,194,304 entries")

// container is an Avro object container file, decompressed.
type container struct {
	header    map[string]string
	body      string // the records of every block, end to end
	count     int
	lastBlock int // the decompressed size of the last block
}

// openContainer checks the framing of an Avro file and decompresses it. The result shares no memory with data.
func openContainer(data []byte) (*container, error) {
	if bytes.HasPrefix(data, []byte(encryptedMagic)) {
		return nil, errEncrypted
	}
	if !bytes.HasPrefix(data, []byte(avroMagic)) {
		return nil, errors.New("it is not an Avro file")
	}
	c := cursor{data: unsafe.String(unsafe.SliceData(data), len(data)), at: len(avroMagic)}
	file := &container{header: map[string]string{}}
	for n := c.block(); n > 0; n = c.block() {
		for ; n > 0 && c.err == nil; n-- {
			key, value := c.text(), c.text()
			if key == "avro.schema" || key == "avro.codec" || key == "partition-spec-id" {
				file.header[string([]byte(key))] = string([]byte(value))
			}
		}
	}
	marker := c.take(syncSize)
	if c.err != nil {
		return nil, c.err
	}

	z := inflaters.Get().(*inflater)
	defer z.release()
	for c.at < len(c.data) {
		count, size := c.varint(), c.varint()
		start := c.at
		c.take(size)
		end := c.at
		if c.take(syncSize) != marker && c.err == nil {
			c.fail("a block does not end with the file's sync marker")
		}
		if c.err != nil {
			return nil, c.err
		}
		before := len(z.out)
		if err := z.add(file.header["avro.codec"], data[start:end]); err != nil {
			return nil, err
		}
		file.lastBlock = len(z.out) - before
		if count < 0 || count > int64(file.lastBlock) {
			return nil, fmt.Errorf("a block of %d bytes claims %d records", file.lastBlock, count)
		}
		if file.count += int(count); file.count > MaxEntries || len(z.out) > MaxBytes {
			return nil, errTooLarge
		}
	}
	file.body = string(z.out)
	return file, nil
}

// inflater decompresses blocks. Its tables and buffer cost more to set up than a small manifest does to decode.
type inflater struct {
	out   []byte
	in    bytes.Reader
	flate io.ReadCloser
	zstd  *zstd.Decoder
}

var inflaters = sync.Pool{New: func() any { return new(inflater) }}

func (z *inflater) release() {
	z.in.Reset(nil)
	if z.out = z.out[:0]; cap(z.out) <= 64<<20 {
		inflaters.Put(z)
	}
}

// add appends the decompressed block to z.out.
func (z *inflater) add(codec string, block []byte) (err error) {
	z.in.Reset(block)
	switch codec {
	case "", "null":
		z.out = append(z.out, block...)
		return nil
	case "deflate":
		if z.flate == nil {
			z.flate = flate.NewReader(&z.in)
		} else if err := z.flate.(flate.Resetter).Reset(&z.in, nil); err != nil {
			return err
		}
		return z.drain(z.flate)
	case "zstandard":
		if z.zstd == nil {
			// With a concurrency of 1 the decoder starts no goroutine, so it needs no Close.
			z.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
			if err != nil {
				return err
			}
		}
		if err := z.zstd.Reset(&z.in); err != nil {
			return err
		}
		return z.drain(z.zstd)
	case "snappy":
		return z.unsnap(block)
	}
	return unsupported(fmt.Sprintf("the Avro codec %q", codec))
}

func (z *inflater) drain(r io.Reader) error {
	buffer := bytes.NewBuffer(z.out)
	_, err := buffer.ReadFrom(io.LimitReader(r, MaxBytes+1-int64(len(z.out))))
	z.out = buffer.Bytes()
	return err
}

func (z *inflater) unsnap(block []byte) error {
	const checksumSize, greatestRatio = 4, 32
	body := block[:max(len(block)-checksumSize, 0)]
	size, err := snappy.DecodedLen(body)
	if err != nil || size > greatestRatio*len(body) {
		return snappy.ErrCorrupt
	}
	start := len(z.out)
	z.out = slices.Grow(z.out, size)[:start+size]
	if _, err := snappy.Decode(z.out[start:], body); err != nil {
		return err
	}
	if crc32.ChecksumIEEE(z.out[start:]) != binary.BigEndian.Uint32(block[len(body):]) {
		return errors.New("a block fails its checksum")
	}
	return nil
}
