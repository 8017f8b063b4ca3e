package survey

import (
	"strings"
	"testing"
)

// nginx escapes quotes, so nothing that a visitor chooses passes for a status.
func FuzzAVisitorCannotPassAFailureForTraffic(f *testing.F) {
	f.Add("ann", `/a" 200 1`, "x")
	f.Fuzz(func(t *testing.T, user, path, agent string) {
		escape := strings.NewReplacer(`"`, `\x22`).Replace
		line := func(status string) string {
			return `192.0.2.1 - ` + escape(user) + ` [10/Oct/2026:13:55:36 -0700] "GET ` + escape(path) + ` HTTP/1.1" ` + status + ` 1 "-" "` + escape(agent) + `"`
		}
		if _, counts := servedAt(line("404")); counts {
			t.Errorf("%s counts", line("404"))
		}
		if at, counts := servedAt(line("200")); counts && at.Unix() != 1791665736 {
			t.Errorf("%s was at %v", line("200"), at)
		}
	})
}
