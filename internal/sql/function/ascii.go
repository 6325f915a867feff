package function

import (
	endian "encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"
)

// This file and [Index] take text eight bytes at a time, in a word. ones and highs have the low and high bit of each byte.
const ones, highs = 0x0101010101010101, 0x8080808080808080

func firstWord(s string) uint64 { return endian.LittleEndian.Uint64([]byte(s[:8])) }

// IsASCII reports whether all of a text is ASCII.
func IsASCII(s string) bool {
	var all uint64
	if len(s) < 8 {
		for i := range len(s) {
			all |= uint64(s[i])
		}
		return all&highs == 0
	}
	all = firstWord(s[len(s)-8:])
	for ; len(s) > 32; s = s[32:] {
		all |= firstWord(s) | firstWord(s[8:]) | firstWord(s[16:]) | firstWord(s[24:])
	}
	for ; len(s) > 8; s = s[8:] {
		all |= firstWord(s)
	}
	return all&highs == 0
}

// CountCharacters is [utf8.RuneCountInString].
func CountCharacters(s string) int64 {
	if IsASCII(s) {
		return int64(len(s))
	}
	count := 0
	for len(s) >= 8 {
		// This is 8 if the word is all ASCII.
		plain := bits.TrailingZeros64(firstWord(s)&highs) / 8
		count += plain
		s = s[plain:]
		for s != "" && s[0] >= utf8.RuneSelf {
			_, width := utf8.DecodeRuneInString(s)
			count++
			s = s[width:]
		}
	}
	return int64(count + utf8.RuneCountInString(s))
}

// AppendOtherCase appends ASCII text, with the 26 letters that begin with first in the other case.
func AppendOtherCase(b []byte, s string, first byte) []byte {
	b = slices.Grow(b, len(s))
	const letters, caseBit = 26, 0x20
	// Adding these sets a byte's high bit from the first letter on, and after the last.
	from, past := ones*uint64(0x80-first), ones*uint64(0x80-first-letters)
	for ; len(s) >= 8; s = s[8:] {
		w := firstWord(s)
		isLetter := (w + from) &^ (w + past) & highs
		b = endian.LittleEndian.AppendUint64(b, w^(isLetter/(0x80/caseBit)))
	}
	for i := range len(s) {
		b = append(b, s[i]^byte(caseBit*Bit(s[i]-first < letters)))
	}
	return b
}

// Prefix returns a text's first eight bytes as a number. Texts with different prefixes are in the order of those.
func Prefix(s string) uint64 {
	if len(s) >= 8 {
		return bits.ReverseBytes64(firstWord(s))
	}
	var prefix uint64
	for i := range len(s) {
		prefix |= uint64(s[i]) << (56 - 8*i)
	}
	return prefix
}
