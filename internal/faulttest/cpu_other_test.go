//go:build !unix

package faulttest

import "time"

// cpuTime is not measured here.
func cpuTime() time.Duration { return 0 }
