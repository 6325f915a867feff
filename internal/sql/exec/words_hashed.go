package exec

import (
	"slices"

	"github.com/icelite/icelite/internal/sql/function"
)

// lookUpHashed sets l.ids through the index.
func (t *wordTable) lookUpHashed(l *lookup, in [][]int64, add bool) {
	l.part = sized(l.part, len(in))
	for from := 0; from < len(l.ids); from += lookupRows {
		ids := l.ids[from:min(from+lookupRows, len(l.ids))]
		for w, xs := range in {
			l.part[w] = xs[from:]
		}
		if !l.comesInRuns(len(ids)) {
			t.lookUpPart(l, ids, add)
			continue
		}
		numbers := l.shortenRuns(ids)
		t.lookUpPart(l, numbers, add)
		for i, run := range ids {
			ids[i] = numbers[run]
		}
	}
}

func (t *wordTable) lookUpPart(l *lookup, ids []uint32, add bool) {
	t.index.guess(l, ids, hashWords(l, l.part, len(ids)))
	t.check(l, ids)
	t.settle(l, ids, add)
	for i := range ids {
		ids[i]--
	}
}

// comesInRuns reports whether, by a sample, so many of l.part's n tuples repeat the one before that they are best left out.
func (l *lookup) comesInRuns(n int) bool {
	const sample = 32
	if n < 4*sample {
		return false
	}
	repeats := 0
	for _, change := range l.changes(sample) {
		repeats += bit(change == 0)
	}
	return repeats >= sample/3
}

// changes is 0 for each of l.part's first n tuples that repeats the one before.
func (l *lookup) changes(n int) []uint64 {
	l.errors = sized(l.errors, n)
	changes := l.errors[:n]
	clear(changes)
	for _, xs := range l.part {
		before := ^xs[0]
		for i, x := range xs[:n] {
			changes[i] |= uint64(x ^ before)
			before = x
		}
	}
	return changes
}

// shortenRuns leaves in l.part only the first of each run of equal tuples, and sets each row's run.
// It returns room for a number for each run.
func (l *lookup) shortenRuns(runOf []uint32) []uint32 {
	count := 0
	for i, change := range l.changes(len(runOf)) {
		count += bit(change != 0)
		runOf[i] = uint32(count - 1)
	}
	l.firsts = sized(l.firsts, count*len(l.part))
	for w, xs := range l.part {
		firsts := slices.Clip(l.firsts[w*count : (w+1)*count])
		for i, x := range xs[:len(runOf)] {
			firsts[runOf[i]] = x
		}
		l.part[w] = firsts
	}
	l.guesses = sized(l.guesses, count)
	return l.guesses
}

// hashWords returns the hashes of n tuples.
func hashWords(l *lookup, in [][]int64, n int) []uint64 {
	l.hashes = sized(l.hashes, n)
	hashes := l.hashes
	last := len(in) - 1
	if last == 0 {
		for i, x := range in[0][:len(hashes)] {
			hashes[i] = mix(uint64(x))
		}
		return hashes
	}
	for i, x := range in[0][:len(hashes)] {
		hashes[i] = stir(seed, uint64(x))
	}
	for _, xs := range in[1:last] {
		for i, x := range xs[:len(hashes)] {
			hashes[i] = stir(hashes[i], uint64(x))
		}
	}
	for i, x := range in[last][:len(hashes)] {
		hashes[i] = finishHash(stir(hashes[i], uint64(x)))
	}
	return hashes
}

// check compares the guesses with l.part.
func (t *wordTable) check(l *lookup, guesses []uint32) {
	l.errors = sized(l.errors, len(guesses))
	errors, width := l.errors[:len(guesses)], len(l.part)
	clear(errors)
	l.touched = uint64(function.TouchRows(t.tuples, width, guesses))
	for w, xs := range l.part {
		xs, words := xs[:len(guesses)], t.tuples[w:]
		for i, guess := range guesses {
			errors[i] |= uint64(words[int(guess)*width] ^ xs[i])
		}
	}
}

// settle puts right the guesses that are wrong.
func (t *wordTable) settle(l *lookup, guesses []uint32, add bool) {
	rows := l.unsettled(guesses, add)
	in, count := l.part, t.count
	if add {
		t.setCount(count + len(rows))
	}
	tuples := t.tuples
	for _, row := range rows {
		number, free := t.index.search(l.hashes[row], func(number uint32) bool {
			tuple := tuples[int(number)*len(in):][:len(in)]
			for w, xs := range in {
				if tuple[w] != xs[row] {
					return false
				}
			}
			return true
		})
		if number == 0 && add {
			count++
			number = uint32(count)
			free.put(l.hashes[row], number)
			tuple := tuples[count*len(in):][:len(in)]
			for w, xs := range in {
				tuple[w] = xs[row]
			}
		}
		guesses[row] = number
	}
	if add {
		t.setCount(count)
	}
}
