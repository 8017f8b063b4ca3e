// Package tally is the work that both sides of the call benchmarks do.
package tally

import (
	"regexp"
	"strconv"
	"strings"
)

// Input names an access log.
type Input struct {
	Path string `json:"path"`
}

// Result sums up an access log.
type Result struct {
	Lines    int            `json:"lines"`
	Bytes    int            `json:"bytes"`
	Statuses map[string]int `json:"statuses"`
}

var request = regexp.MustCompile(`"(?:GET|POST) (\S+) HTTP/1\.[01]" (\d{3}) (\d+)`)

// Count matches a regular expression against each line.
func Count(log string) Result {
	result := Result{Statuses: map[string]int{}}
	for line := range strings.Lines(log) {
		if match := request.FindStringSubmatch(line); match != nil {
			bytes, _ := strconv.Atoi(match[3])
			result.Lines++
			result.Bytes += bytes
			result.Statuses[match[2]]++
		}
	}
	return result
}
