package parquet

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestJoinStrings(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var page []byte
		var want []string
		var extents []int64
		for range r.IntN(20) {
			s := strings.Repeat(string(rune('a'+len(want))), []int{0, 1, 15, 63, 64, 65, 200}[r.IntN(7)])
			page = append(page, "####"[:r.IntN(5)]...)
			want, extents, page = append(want, s), append(extents, extent(len(page), len(s))), append(page, s...)
		}
		got := make([]string, len(want))
		joined := joinStrings(got, text(page), extents)
		clear(page) // the next page takes its place
		if !slices.Equal(got, want) || joined != strings.Join(want, "") {
			t.Fatalf("got %q in %q, want %q", got, joined, want)
		}
	}
}
