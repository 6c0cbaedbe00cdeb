//go:build unix

package records

import (
	"errors"
	"os"
	"syscall"
)

// isLockedElsewhere takes the lock unless another has it. On a file system
// without locks, nobody has it.
func isLockedElsewhere(file *os.File) bool {
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// displace keeps the lock while the file is renamed.
func displace(file *os.File, to string) error {
	return errors.Join(os.Rename(file.Name(), to), file.Close())
}
