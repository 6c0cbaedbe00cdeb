package records

import (
	"errors"
	"os"
)

// Windows refuses to rename a file that another run has open, which does the
// work of a lock.
func isLockedElsewhere(*os.File) bool { return false }

func displace(file *os.File, to string) error {
	return errors.Join(file.Close(), os.Rename(file.Name(), to))
}
