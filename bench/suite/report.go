package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// report is the rows of the three tables.
type report struct{ targets, times, memory [][]string }

func (r *report) target(work, target, measured string, met bool) {
	verdict := "met"
	if !met {
		verdict = "**missed**"
	}
	r.targets = append(r.targets, []string{work, target, measured, verdict})
}

// faster records a target of so many times a peer's speed.
func (r *report) faster(work, peer string, target, ratio float64) {
	r.target(work, fmt.Sprintf("%g× %s", target, peer), times(ratio), ratio >= target)
}

// comparison is icelite's three ways against the best of a peer's, with an open handle and in a new process.
type comparison struct{ warm, uncached, fresh, peer, freshPeer result }

func (c comparison) warmRatio() float64     { return c.peer.time / c.warm.time }
func (c comparison) uncachedRatio() float64 { return c.peer.time / c.uncached.time }
func (c comparison) freshRatio() float64    { return c.freshPeer.time / c.fresh.time }

func fastest(results []result) result {
	return slices.MinFunc(results, func(a, b result) int { return cmp.Compare(a.time, b.time) })
}

func (r *report) time(work string, c comparison) {
	against := func(ours, theirs result) string {
		if ours.time == 0 {
			return ""
		}
		return fmt.Sprintf("%s (%s)", digits(ours.time), times(theirs.time/ours.time))
	}
	r.times = append(r.times, []string{
		work, against(c.warm, c.peer), against(c.uncached, c.peer), digits(c.peer.time),
		against(c.fresh, c.freshPeer), digits(c.freshPeer.time), strings.TrimSuffix(cmp.Or(c.peer.engine, c.freshPeer.engine), ", fresh"),
	})
}

func (r *report) peaks(work string, c comparison) {
	row := []string{work}
	for _, one := range []result{c.warm, c.uncached, c.peer, c.fresh, c.freshPeer} {
		row = append(row, digits(one.peak/(1<<20)))
	}
	r.memory = append(r.memory, row)
}

// digits shows about three significant digits, and nothing for what was not measured.
func digits(x float64) string {
	switch {
	case x == 0:
		return ""
	case x >= 100:
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.3g", x)
}

func times(ratio float64) string { return digits(ratio) + "×" }

func (r *report) print() {
	printTable("Targets", r.targets, "Work", "Target", "Measured", "")
	printTable("Median milliseconds (and speed against the peer)", r.times, "Work", "Warm", "Uncached", "Peer", "Fresh", "Peer, fresh", "Fastest peer")
	printTable("Peak resident MiB", r.memory, "Work", "Warm", "Uncached", "Peer", "Fresh", "Peer, fresh")
}

func printTable(title string, rows [][]string, header ...string) {
	if len(rows) == 0 {
		return
	}
	fmt.Printf("### %s\n\n| %s |\n|%s\n", title, strings.Join(header, " | "), strings.Repeat("---|", len(header)))
	for _, row := range rows {
		fmt.Printf("| %s |\n", strings.Join(row, " | "))
	}
	fmt.Println()
}
