package chat

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"aromba/internal/wire"
	"aromba/manifests"
)

// These commands only ask the Warden for a card. It shows that to the owner itself, so their own
// answer is empty.

func propose[Arguments any](e exchange, request wire.Request[Arguments, wire.Step], arguments Arguments) (string, error) {
	_, err := request.Send(e.ctx, e.Warden, arguments)
	if errors.Is(err, wire.Denied) {
		return "", nil // the Warden has said why
	}
	return "", err
}

func (e exchange) chores(words []string) (string, error) {
	if len(words) == 0 {
		chores, err := wire.Chores.Send(e.ctx, e.Warden, wire.None{})
		var lines []string
		for _, chore := range chores {
			lines = append(lines, chore.String())
		}
		return strings.Join(append(lines, "Green ones run by themselves, yellow ones once you turn them on, and red ones ask each time.\n/run NAME rehearses one, and asks before it runs."), "\n\n"), err
	}
	position := strings.ToLower(words[0])
	if position != "on" && position != "off" || len(words) < 2 {
		return "", errors.New("send /chores alone for the list, or like this: /chores on rotated-logs days=60")
	}
	ask := wire.ChoreSwitch{Name: strings.ToLower(words[1]), On: position == "on"}
	if words = words[2:]; len(words) > 0 && !strings.Contains(words[0], "=") {
		ask.Colour, words = words[0], words[1:]
	}
	var err error
	if ask.Values, err = wire.Values(words); err != nil {
		return "", err
	}
	return propose(e, wire.ProposeSwitch, ask)
}

func (e exchange) run(words []string) (string, error) {
	rest := slices.DeleteFunc(slices.Clone(words), isDryRun)
	if len(rest) == 0 {
		return "Send /run and a chore's name; /chores lists them. Or send a command, after the paths that it may change:\n/run touches=/srv/shop/cache rm -r /srv/shop/cache/*", nil
	}
	e.message.Working("asking the Warden")
	name, rest := strings.ToLower(rest[0]), rest[1:]
	if len(rest) == 1 && !strings.Contains(rest[0], "=") {
		rest = []string{e.onlyParameter(name) + rest[0]}
	}
	if values, err := wire.Values(rest); err == nil && manifests.CheckName(name) == nil {
		return propose(e, wire.ProposeChore, wire.ChoreRun{Name: name, Values: values, DryRun: slices.ContainsFunc(words, isDryRun)})
	}
	return propose(e, wire.ProposeCommand, oneOff(e.rest))
}

// isDryRun also takes the long dash that phones make of two hyphens.
func isDryRun(word string) bool {
	return strings.EqualFold(word, "--dry-run") || strings.EqualFold(word, "—dry-run")
}

// onlyParameter returns "unit=" for a chore that has only that, and nothing for any other name.
func (e exchange) onlyParameter(name string) string {
	chores, _ := wire.Chores.Send(e.ctx, e.Warden, wire.None{})
	for _, chore := range chores {
		if chore.Name == name && len(chore.Values) == 1 {
			return slices.Collect(maps.Keys(chore.Values))[0] + "="
		}
	}
	return ""
}

// oneOff takes what a command needs from before it, and leaves the command exactly as typed.
func oneOff(text string) (ask wire.OneOff) {
	for ask.Command = text; ; {
		word, rest, _ := strings.Cut(ask.Command, " ")
		switch key, value, _ := strings.Cut(word, "="); strings.ToLower(key) {
		case "touches":
			ask.Touches = append(ask.Touches, strings.Split(value, ",")...)
		case "reads":
			ask.Reads = append(ask.Reads, strings.Split(value, ",")...)
		case "network":
			ask.Network = strings.EqualFold(value, "yes")
		default:
			if !isDryRun(word) {
				return ask
			}
			ask.DryRun = true
		}
		ask.Command = strings.TrimSpace(rest)
	}
}

func (e exchange) undo(words []string) (string, error) {
	var ask wire.RunNumber
	if len(words) > 0 {
		if ask.Run, _ = strconv.Atoi(words[0]); ask.Run < 1 || len(words) > 1 {
			return "", errors.New("send /undo alone for the last run, or with a run's number")
		}
	}
	return propose(e, wire.ProposeUndo, ask)
}

func (e exchange) resume([]string) (string, error) {
	return propose(e, wire.ProposeResume, wire.None{})
}

func (e exchange) update([]string) (string, error) { return propose(e, wire.Update, wire.UpdateWish{}) }

func (e exchange) security([]string) (string, error) { return propose(e, wire.Security, wire.None{}) }
