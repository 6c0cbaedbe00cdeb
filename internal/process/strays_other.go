//go:build !linux

package process

import "syscall"

func dieWithParent(*syscall.SysProcAttr) {}

// KillStrays does nothing here: only Linux shows other processes' environments.
func KillStrays(string) {}
