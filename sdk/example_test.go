package sdk_test

import (
	"fmt"

	"aromba/sdk"
	"aromba/sdk/sdktest"
)

type countInput struct {
	Word string `json:"word" help:"The word to look for"`
}

func countBans(server *sdk.Server, input countInput) (string, error) {
	lines, err := server.Read("/var/log/fail2ban.log", sdk.Filter{Contains: input.Word})
	return fmt.Sprintf("%d lines say %s", lines.Lines, input.Word), err
}

// A skill registers its tools in an init function, and its tests call them on a canned machine.
func Example() {
	sdk.Tool("bans", "Counts lines in fail2ban's log", countBans)

	var machine sdktest.Machine
	machine.File("/var/log/fail2ban.log", "Ban 192.0.2.1\nBan 192.0.2.2\n")
	fmt.Println(machine.Tool("bans", `{"word": "Ban"}`, nil))
	// Output: 2 lines say Ban <nil>
}

func ExampleCommand() {
	sdk.Command(sdk.Chat{Name: "active", Usage: "UNIT", Summary: "Says whether a unit runs"},
		func(server *sdk.Server, words []string) (string, error) {
			if len(words) != 1 {
				return "Name one unit, as in /active nginx", nil
			}
			output, err := server.Run("systemctl", "is-active", "--", words[0])
			return words[0] + " is " + output.Text, err
		})

	var machine sdktest.Machine
	machine.Prints("systemctl is-active", "active")
	fmt.Println(machine.Chat("/active nginx"))
	// Output: nginx is active <nil>
}
