package policy

import (
	"errors"
	"strings"
	"testing"

	"aromba/internal/testbed/edge"
)

func TestEdges(t *testing.T) {
	check := func(line string) error {
		if verdict := New(nil).Check(line); verdict.Decision == Deny {
			return errors.New(verdict.Reason)
		}
		return nil
	}
	edge.Try(t, MaxLength, "too long", func(size int) error { return check("echo " + edge.Letters(size-5)) })
	edge.Try(t, MaxNesting, "too deeply", func(size int) error {
		return check(strings.Repeat("{ ", size-1) + "true" + strings.Repeat("; }", size-1))
	})
}
