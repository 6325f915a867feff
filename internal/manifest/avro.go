package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

type avroKind uint8

const (
	avroNull avroKind = iota
	avroBoolean
	avroLong // int, long and enum share one encoding
	avroFloat
	avroDouble
	avroBytes // bytes and string too
	avroFixed
	avroRecord
	avroArray
	avroMap
	avroUnion
)

var avroPrimitives = map[string]avroKind{
	"null": avroNull, "boolean": avroBoolean, "int": avroLong, "long": avroLong,
	"float": avroFloat, "double": avroDouble, "bytes": avroBytes, "string": avroBytes,
}

// Named types let a short schema describe a huge or deep one, so both are bounded as if written out.
const (
	maxSchemaNodes = 1 << 14
	maxSchemaDepth = 32
)

// node is an Avro type, reduced to what decoding needs.
type node struct {
	kind     avroKind
	logical  string
	size     int64   // of a fixed
	fields   []field // of a record
	items    *node   // of an array or map
	branches []*node // of a union
	weight   int     // how many nodes it has, written out
}

type field struct {
	name string
	id   int // -1 if the schema has none
	role int // the id that the specification gives the field, or -1 if it is not one of the specification's
	*node
}

func parseSchema(text string) (*node, error) {
	var schema any
	if err := json.Unmarshal([]byte(text), &schema); err != nil {
		return nil, fmt.Errorf("its Avro schema is not JSON: %w", err)
	}
	n, err := schemaParser{}.parse(schema, 0)
	if err == nil && n.kind != avroRecord {
		err = errors.New("its Avro schema is not a record")
	}
	return n, err
}

// schemaParser holds the named types seen so far. A name enters once its type is complete, which rules out recursion.
type schemaParser map[string]*node

func (p schemaParser) parse(schema any, depth int) (*node, error) {
	if depth > maxSchemaDepth {
		return nil, errors.New("its Avro schema is nested too deeply")
	}
	n := &node{weight: 1}
	var err error
	child := func(schema any) *node {
		if err != nil {
			return nil
		}
		var c *node
		if c, err = p.parse(schema, depth+1); err == nil {
			if n.weight += c.weight; n.weight > maxSchemaNodes {
				err = errors.New("its Avro schema is too large")
			}
		}
		return c
	}
	switch s := schema.(type) {
	case string:
		if kind, ok := avroPrimitives[s]; ok {
			n.kind = kind
		} else if n = p[shortName(s)]; n == nil {
			err = fmt.Errorf("its Avro schema names an unknown type %q", s)
		}
	case []any:
		n.kind = avroUnion
		for _, branch := range s {
			n.branches = append(n.branches, child(branch))
		}
	case map[string]any:
		switch kind, _ := s["type"].(string); kind {
		case "record":
			n.kind = avroRecord
			list, _ := s["fields"].([]any)
			for _, item := range list {
				f, _ := item.(map[string]any)
				n.fields = append(n.fields, newField(f, child(f["type"])))
			}
		case "array":
			n.kind, n.items = avroArray, child(s["items"])
		case "map":
			n.kind, n.items = avroMap, child(s["values"])
		case "enum":
			n.kind = avroLong
		case "fixed":
			size, _ := s["size"].(float64)
			n.kind, n.size = avroFixed, int64(size)
		default:
			if inner := child(s["type"]); err == nil {
				*n = *inner
			}
		}
		if logical, ok := s["logicalType"].(string); ok {
			n.logical = logical
		}
		if name, ok := s["name"].(string); ok {
			p[shortName(name)] = n
		}
	default:
		err = errors.New("its Avro schema has a field without a type")
	}
	return n, err
}

func shortName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// newField finds a field's role by its name, and failing that by its id: writers omit or misnumber ids more often than they rename.
func newField(attributes map[string]any, n *node) field {
	f := field{id: -1, node: n}
	f.name, _ = attributes["name"].(string)
	if id, ok := attributes["field-id"].(float64); ok {
		f.id = int(id)
	}
	var known bool
	if f.role, known = roles[f.name]; !known {
		f.role = f.id
	}
	return f
}

// cursor reads Avro's binary encoding. After its first error it reads only zeros, so callers check err once a record.
type cursor struct {
	data string
	at   int
	err  error
}

func (c *cursor) fail(why string) {
	if c.err == nil {
		c.err = errors.New(why)
	}
	c.at = len(c.data)
}

func (c *cursor) varint() int64 {
	var u uint64
	for i, shift := c.at, 0; i < len(c.data) && shift < 64; i, shift = i+1, shift+7 {
		b := c.data[i]
		u |= uint64(b&0x7f) << shift
		if b < 0x80 {
			c.at = i + 1
			return int64(u>>1) ^ -int64(u&1)
		}
	}
	c.fail("it ends in the middle of a number")
	return 0
}

func (c *cursor) take(n int64) string {
	if uint64(n) > uint64(len(c.data)-c.at) {
		c.fail("it ends in the middle of a value")
		return ""
	}
	c.at += int(n)
	return c.data[c.at-int(n) : c.at]
}

func (c *cursor) text() string { return c.take(c.varint()) }

// block reads the header of an array's or map's next block and returns how many items it has; 0 ends the array.
func (c *cursor) block() int {
	n := c.varint()
	if n < 0 {
		n = -n
		c.varint()
	}
	if uint64(n) > uint64(len(c.data)-c.at) {
		c.fail("an array is longer than the file")
		return 0
	}
	return int(n)
}

// resolve reads which branch of a union follows. It returns nil for a null.
func (c *cursor) resolve(n *node) *node {
	for n.kind == avroUnion {
		i := c.varint()
		if uint64(i) >= uint64(len(n.branches)) {
			c.fail("a union has no such branch")
			return nil
		}
		n = n.branches[i]
	}
	if n.kind == avroNull {
		return nil
	}
	return n
}

// is reports whether n is of the kind that its field must have, and fails the read otherwise.
func (c *cursor) is(n *node, kind avroKind) bool {
	if n.kind != kind {
		c.fail("a field has the wrong Avro type")
	}
	return n.kind == kind
}

func (c *cursor) long(n *node) int64 {
	c.is(n, avroLong)
	return c.varint()
}

func (c *cursor) boolean(n *node) bool {
	return c.is(n, avroBoolean) && c.take(1) != "\x00"
}

func (c *cursor) bytes(n *node) string {
	if n.kind == avroFixed {
		return c.take(n.size)
	}
	c.is(n, avroBytes)
	return c.text()
}

// each calls read for every item of an array that is not null.
func (c *cursor) each(array *node, read func(item *node)) {
	if !c.is(array, avroArray) {
		return
	}
	for n := c.block(); n > 0; n = c.block() {
		for ; n > 0 && c.err == nil; n-- {
			start := c.at
			if item := c.resolve(array.items); item != nil {
				read(item)
			}
			if c.at == start {
				c.fail("an array's items take no space")
			}
		}
	}
}

func (c *cursor) skip(n *node) {
	switch n.kind {
	case avroNull:
	case avroBoolean:
		c.take(1)
	case avroLong:
		c.varint()
	case avroFloat:
		c.take(4)
	case avroDouble:
		c.take(8)
	case avroBytes, avroFixed:
		c.bytes(n)
	case avroRecord:
		for i := range n.fields {
			c.skip(n.fields[i].node)
		}
	case avroArray:
		c.each(n, c.skip)
	case avroMap:
		for count := c.block(); count > 0; count = c.block() {
			for ; count > 0 && c.err == nil; count-- {
				c.text()
				c.skip(n.items)
			}
		}
	case avroUnion:
		if n = c.resolve(n); n != nil {
			c.skip(n)
		}
	}
}
