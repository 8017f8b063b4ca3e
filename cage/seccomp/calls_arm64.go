package seccomp

import "golang.org/x/sys/unix"

const architecture = unix.AUDIT_ARCH_AARCH64

var olderWorkerCalls []uint32

func olderChoreRules() []rule { return nil }
