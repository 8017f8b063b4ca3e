//go:build system

package main

import (
	"testing"

	"aromba/internal/testbed"
)

// An appHost is a throwaway Debian with Aromba installed, and all that hosting needs.
type appHost struct {
	*testbed.Booted
	t testing.TB
}

func bootAppHost(t testing.TB) appHost {
	t.Helper()
	root := testbed.Boot(t, testbed.New(t).Release, testbed.HostingPackages...).Bare()
	root.Install("")
	return appHost{root, t}
}

// For returns the same host for a subtest to use.
func (h appHost) For(t testing.TB) appHost { return appHost{h.Booted.For(t), t} }
