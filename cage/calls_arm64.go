package cage

import "golang.org/x/sys/unix"

func (c *call) carryOutOlder(func(int) int) error { return unix.ENOSYS }
