package process

import (
	"os"
	"syscall"
)

// Forwarded lists the signals that a supervisor passes on.
var Forwarded = []os.Signal{os.Interrupt}

// Shell returns the arguments that run script through a POSIX shell on PATH.
func Shell(script string) []string { return []string{"sh", "-c", script} }

func groupAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// Windows has no signal for a group, so only the program itself is ended.
func terminateGroup(leader *os.Process) { killGroup(leader) }
func killGroup(leader *os.Process)      { _ = leader.Kill() }

func exitCode(state *os.ProcessState) int { return state.ExitCode() }
