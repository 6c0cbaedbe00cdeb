// Package filelock keeps a file for one process, until that closes it or dies.
package filelock

import (
	"errors"
	"os"
)

// HeldElsewhere is always false: Windows refuses to rename a file that another
// process has open, which does the work of a lock.
func HeldElsewhere(*os.File) bool { return false }

// Take never takes a lock.
func Take(*os.File) bool { return false }

// CloseAfter has to close the file first.
func CloseAfter(file *os.File, rename func() error) error { return errors.Join(file.Close(), rename()) }
