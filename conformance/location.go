package conformance

import (
	"fmt"
	"hash/crc32"
	"math/bits"
	"path/filepath"
	"strings"
)

// Iceberg's files name each other by absolute location, and most readers open nothing else. So the
// suite's tables record a placeholder, as plain bytes, and a copy swaps it for its real location.
// That location has the placeholder's length and CRC-32, so every size, offset and Parquet page
// checksum that the Java library wrote still holds.
const (
	locationLength = 160
	tablesPrefix   = "tables-"
	checksumDigits = 32
)

// nameCharacters mean the same in a file's name, a URI and JSON.
const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

func placeholder() string {
	const start = "file:///placeholder"
	return start + strings.Repeat("_", locationLength-len(start))
}

func fileURI(path string) string {
	return "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/")
}

// checkFolder reports why the tables cannot go under an absolute folder.
func checkFolder(dir string) error {
	if excess := len(fileURI(dir)+"/"+tablesPrefix) + checksumDigits - locationLength; excess > 0 {
		return fmt.Errorf("the path %s is %d bytes too long to record in the tables: choose a shorter one", dir, excess)
	}
	for _, r := range filepath.ToSlash(dir[len(filepath.VolumeName(dir)):]) {
		if !strings.ContainsRune(nameCharacters+"/~", r) {
			return fmt.Errorf("the path %s has %q, which readers spell differently in a URI: choose one of letters, digits and ._-~", dir, r)
		}
	}
	return nil
}

// tablesFolder names a folder in dir whose URI has the placeholder's length and checksum.
func tablesFolder(dir string) string {
	start := filepath.Join(dir, tablesPrefix)
	padding := locationLength - len(fileURI(start))
	uri := []byte(fileURI(start) + strings.Repeat("0", padding))
	digits := uri[len(uri)-checksumDigits:]
	base := crc32.ChecksumIEEE(uri)

	// A CRC is linear, so turning a 0 into a 1 has a fixed effect on it, and the effects of 32
	// neighbours are independent. Gaussian elimination finds the digits whose effects add up.
	type flip struct{ effect, digits uint32 }
	var pivots [32]flip
	reduce := func(f flip) flip {
		for f.effect != 0 && pivots[bits.Len32(f.effect)-1].effect != 0 {
			pivot := pivots[bits.Len32(f.effect)-1]
			f = flip{f.effect ^ pivot.effect, f.digits ^ pivot.digits}
		}
		return f
	}
	for i := range digits {
		digits[i] = '1'
		f := reduce(flip{crc32.ChecksumIEEE(uri) ^ base, 1 << i})
		pivots[bits.Len32(f.effect)-1] = f
		digits[i] = '0'
	}
	solution := reduce(flip{effect: crc32.ChecksumIEEE([]byte(placeholder())) ^ base}).digits
	for i := range digits {
		digits[i] += byte(solution >> i & 1)
	}
	return start + string(uri[len(uri)-padding:])
}
