//go:build unix

package conformance

import (
	"os/exec"
	"syscall"
)

// ownGroup lets killGroup reach what a reader starts, such as Spark's JVM.
func ownGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func killGroup(cmd *exec.Cmd) { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
