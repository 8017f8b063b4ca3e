package main

import (
	"fmt"
	"testing"

	"aromba/internal/testbed/edge"
	"aromba/sdk/sdktest"
)

func TestEdges(t *testing.T) {
	var machine sdktest.Machine
	machine.File("/var/log/a.log", "a\n")
	machine.Log("/var/log/a.log")
	edge.Try(t, mostGroups, "1 to 1000", func(size int) error {
		return edge.Of(machine.Tool("top", fmt.Sprintf(`{"path": "/var/log/a.log", "limit": %d}`, size), nil))
	})
}
