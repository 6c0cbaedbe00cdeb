//go:build unix

// Package filelock keeps a file for one process, until that closes it or dies.
package filelock

import (
	"errors"
	"os"
	"syscall"
)

// HeldElsewhere takes the lock unless another has it. On a file system without
// locks, nobody has it.
func HeldElsewhere(file *os.File) bool { return errors.Is(lock(file), syscall.EWOULDBLOCK) }

// Take reports whether it took the lock.
func Take(file *os.File) bool { return lock(file) == nil }

func lock(file *os.File) error { return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }

// CloseAfter keeps the file's lock while it is renamed or replaced.
func CloseAfter(file *os.File, rename func() error) error { return errors.Join(rename(), file.Close()) }
