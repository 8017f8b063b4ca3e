// The apps skill is the chat's view of the apps that Aromba hosts. docs/apps.md is its manual.
package main

import (
	"strings"
	"time"

	"aromba/sdk"
)

func init() {
	sdk.Tool("list", "Hosted apps, and how each is", list)
	sdk.Tool("diagnose", "One hosted app's faults, last changes and log", diagnose)
	sdk.Tool("propose", "Ask the owner to restart, apply or roll back a hosted app", propose)

	sdk.Command(sdk.Chat{Name: "apps", Usage: "[NAME] [restart|apply|rollback]", Summary: "The hosted apps, or one of them",
		Topics: strings.Fields("app deploy rollback hosted release")}, command)

	sdk.Watcher("apps", "Hosted apps that are down, or fail their health check", time.Minute, watch)
}

func main() { sdk.Main() }

func command(server *sdk.Server, words []string) (any, error) {
	switch words = strings.Fields(strings.ToLower(strings.Join(words, " "))); {
	case len(words) == 0:
		return list(server, struct{}{})
	case len(words) == 1:
		return diagnose(server, oneApp{words[0]})
	case len(words) == 2 && actionFor(words[1]) != "":
		return propose(server, wish{words[0], actionFor(words[1])})
	case len(words) == 2 && actionFor(words[0]) != "":
		return propose(server, wish{words[1], actionFor(words[0])})
	}
	return nil, sdk.Errorf(sdk.ErrInvalid, "write /apps, /apps NAME, or /apps NAME and one of restart, apply and rollback")
}

// actionFor also takes "start", which the alert for a stopped app advises.
func actionFor(word string) string {
	if word == "start" {
		return "restart"
	} else if chores[word] == "" {
		return ""
	}
	return word
}
