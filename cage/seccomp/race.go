//go:build race

package seccomp

import "golang.org/x/sys/unix"

// The race detector links the C library, which then makes the threads. It falls back to clone, whose
// flags a filter can read, only if clone3 seems not to exist. No release is built this way.
func init() {
	detectorRules = append(all(allow, unix.SYS_RSEQ, unix.SYS_SET_ROBUST_LIST, unix.SYS_BRK),
		rule{unix.SYS_CLONE3, nil, unix.SECCOMP_RET_ERRNO | action(unix.ENOSYS)})
}
