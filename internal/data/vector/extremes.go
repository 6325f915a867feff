package vector

// Extremes returns the lowest and highest of some integers, of which there must be one.
func Extremes(s []int64) (lowest, highest int64) {
	lowest, highest = s[0], s[0]
	// Reducing four at a time shortens the chain of steps that wait for each other.
	for ; len(s) >= 4; s = s[4:] {
		lowest = min(lowest, min(min(s[0], s[1]), min(s[2], s[3])))
		highest = max(highest, max(max(s[0], s[1]), max(s[2], s[3])))
	}
	for _, v := range s {
		lowest, highest = min(lowest, v), max(highest, v)
	}
	return lowest, highest
}
