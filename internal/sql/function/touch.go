package function

// These load memory in loops so short that the cache misses overlap, for a longer loop that follows.
// The caller must store their results, or the compiler may drop the loads.

// Touch loads the start of each text.
func Touch(texts []string) (sum uint64) {
	for _, s := range texts {
		if s != "" {
			sum += uint64(s[0])
		}
	}
	return sum
}

// TouchRows loads both ends of some rows of a table that has so many words in each, unless the table is small.
func TouchRows(words []int64, width int, rows []uint32) (sum int64) {
	const cachedWords = 1 << 16
	if len(words) <= cachedWords {
		return 0
	}
	for _, row := range rows {
		first := int(row) * width
		sum += words[first] + words[first+width-1]
	}
	return sum
}
