//go:build unix

package local

import "syscall"

// ownGroup also takes the terminal away, so that no login script can read from it.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
