//go:build unix

package process

import (
	"os"
	"syscall"
)

// Forwarded lists the signals that a supervisor passes on.
var Forwarded = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2}

// Shell returns the arguments that run script through the system's shell.
func Shell(script string) []string { return []string{"/bin/sh", "-c", script} }

// groupAttributes asks for a new session: a process group that also has no
// terminal to read from or be stopped by.
func groupAttributes() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setsid: true}
	dieWithParent(attributes)
	return attributes
}

func terminateGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGTERM) }
func killGroup(leader *os.Process)      { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
