package main

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"aromba/internal/testbed/edge"
	"aromba/sdk"
	"aromba/sdk/abi"
	"aromba/sdk/sdktest"
)

func TestEdges(t *testing.T) {
	var machine sdktest.Machine
	machine.File("/var/log/a.log", "a\n")
	machine.Log("/var/log/a.log")
	edge.Try(t, mostGroups, "1 to 1000", func(size int) error {
		return edge.Of(machine.Tool("top", fmt.Sprintf(`{"path": "/var/log/a.log", "limit": %d}`, size), nil))
	})
	edge.Try(t, mostShown, "1 more", func(size int) error {
		machine.Reply(abi.ScanRequest, "/var/log/a.log", sdk.Tally{Lines: 99, Groups: slices.Repeat([]sdk.Group{{Key: []string{"a"}, Count: 1}}, size)}, "")
		answer, err := machine.Tool("top", fmt.Sprintf(`{"path": "/var/log/a.log", "limit": %d}`, size), nil)
		return cmp.Or(err, edge.Says(answer, "1 more"))
	})
}
