// Workload is the skill that the call benchmarks run: JSON in, one request, a regular expression
// for each line of the reply, JSON out.
package main

import (
	"aromba/cmd/bench/workload/tally"
	"aromba/sdk"
)

func count(server *sdk.Server, input tally.Input) (tally.Result, error) {
	log, err := server.Read(input.Path, sdk.Filter{})
	return tally.Count(log.Text), err
}

func init() { sdk.Tool("tally", "Counts the statuses in an access log", count) }

func main() { sdk.Main() }
