package main

import (
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
)

// progress draws a bar on a terminal once a statement has run for a while. Elsewhere it draws nothing.
type progress struct {
	done, total atomic.Int64
	// stop erases the bar. It may be called again.
	stop func()
}

const (
	progressDelay = 500 * time.Millisecond
	progressEvery = 100 * time.Millisecond
)

func startProgress(w io.Writer) *progress {
	p := &progress{stop: func() {}}
	if isTerminal(w) {
		var drawing sync.WaitGroup
		stopped := make(chan struct{})
		p.stop = sync.OnceFunc(func() {
			close(stopped)
			drawing.Wait()
		})
		drawing.Go(func() { p.draw(w, stopped) })
	}
	return p
}

// update may be called from any goroutine.
func (p *progress) update(done, total int64) {
	p.done.Store(done)
	p.total.Store(total)
}

func (p *progress) draw(w io.Writer, stopped <-chan struct{}) {
	// The total grows as files are planned, so the bar counts thousandths. Failing to draw stops nothing.
	const full = 1000
	var bar *progressbar.ProgressBar
	for wait := progressDelay; ; wait = progressEvery {
		select {
		case <-stopped:
			if bar != nil {
				_ = bar.Clear()
			}
			return
		case <-time.After(wait):
		}
		total := p.total.Load()
		if total == 0 {
			continue
		}
		if bar == nil {
			bar = progressbar.NewOptions(full, progressbar.OptionSetWriter(w), progressbar.OptionSetWidth(30),
				progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(true))
		}
		_ = bar.Set(min(full-1, int(full*float64(p.done.Load())/float64(total))))
		_ = bar.RenderBlank() // Set draws only when the percentage changes, and the clock must run
	}
}
