// The logs skill counts the lines of a log: a web server's requests, and any log's errors. The Warden
// does the counting, so a log may be of any size. docs/logs.md is its manual.
package main

import (
	"strings"

	"aromba/sdk"
)

// Every word of a tool's summary and schema is sent to the model with every question.
func init() {
	sdk.Tool("top", "Count web requests; status can be 5xx", top)
	sdk.Tool("errors", "Count a log's errors, or failed logins by address", groupErrors)

	sdk.Command(sdk.Chat{Name: "traffic", Usage: "[status|address|…] [5xx] [1h] [LOG]", Summary: "The commonest requests to the web server",
		Topics: strings.Fields("traffic request visitor hits popular 404 5xx crawler referrer")}, trafficCommand)
	sdk.Command(sdk.Chat{Name: "errors", Usage: "[LOG] [address] [1h] [words]", Summary: "The commonest errors in a log",
		Topics: strings.Fields("error attack brute login")}, errorsCommand)
}

func main() { sdk.Main() }
