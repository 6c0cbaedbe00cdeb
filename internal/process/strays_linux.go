package process

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// maxSweeps bounds the chase of a process that forks while it is being killed.
const maxSweeps = 20

func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }

// KillStrays kills the processes that have tag in their environment. It finds
// what left its process group, as a daemon does. The tag must be a random text
// that only the caller's own children were given.
func KillStrays(tag string) {
	for range maxSweeps {
		paths, _ := filepath.Glob("/proc/[0-9]*/environ")
		killed := false
		for _, path := range paths {
			// A process that has gone, or is another user's, cannot be read.
			if environ, _ := os.ReadFile(path); bytes.Contains(environ, []byte(tag)) {
				pid, err := strconv.Atoi(filepath.Base(filepath.Dir(path)))
				killed = err == nil && syscall.Kill(pid, syscall.SIGKILL) == nil || killed
			}
		}
		if !killed {
			return
		}
	}
}
