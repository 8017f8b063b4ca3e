package abilities

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"aromba/internal/testbed/edge"
)

func TestEdges(t *testing.T) {
	edge.Try(t, maxSchedule, "100 bytes", func(size int) error { return edge.Of(cronLine(fmt.Sprintf("%*s", size, "every Sunday at 3"))) })
	edge.Try(t, maxPath, "120 bytes", func(size int) error {
		return admit([]string{"a.test:443"}, &url.URL{Scheme: "https", Host: "a.test", Path: strings.Repeat("/abcdefghi", 20)[:size]})
	})
}
