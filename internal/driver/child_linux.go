package driver

import "syscall"

// childAttributes makes a child end with whet, even if whet is killed outright.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
