package abilities

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"aromba/internal/wire"
	"aromba/worker/assistant"
)

const undecided = "The owner is being shown a card, and nothing changes without their yes. Tell them briefly why you propose it."

func propose[Arguments any](ctx context.Context, a *abilities, turn *assistant.Turn, request wire.Request[Arguments, wire.Step], arguments Arguments) error {
	if !a.cards.Take(turn, maxCards) {
		return usedUp(maxCards, "cards")
	}
	_, err := request.Send(ctx, a.warden, arguments)
	if errors.Is(err, wire.Refused) {
		return fmt.Errorf("no card was sent, and the owner has not been shown why: %w", err)
	}
	return err
}

// noSequel is for a card that repairs nothing, so that no turn is spent on checking it.
func noSequel(ctx context.Context) context.Context { return wire.WithMarker(ctx, nil) }

func (a *abilities) proposeChore(ctx context.Context, turn *assistant.Turn, input struct {
	Name   string
	Values []string
}) (string, error) {
	if input.Name == "" {
		return a.listChores(ctx)
	}
	values, err := wire.Values(input.Values)
	if err == nil {
		err = propose(ctx, a, turn, wire.ProposeChore, wire.ChoreRun{Name: strings.ToLower(input.Name), Values: values})
	}
	if errors.Is(err, wire.Missing) {
		err = fmt.Errorf("%w. With no name, this tool lists the chores", err)
	}
	return undecided, err
}

func (a *abilities) listChores(ctx context.Context) (string, error) {
	chores, err := wire.Chores.Send(ctx, a.warden, wire.None{})
	lines := []string{`Give values like ["days=30"]; one shown as ? is needed. The owner turns a chore's schedule on with /chores on NAME.`}
	for _, chore := range chores {
		// What a model once wrote may have been dictated to it, and must not speak to it again.
		if chore.Author == "assistant" {
			chore.Summary = "written by you; it changes " + strings.Join(append(chore.Touches, "nothing else"), ", ")
		}
		if chore.Fault == "" {
			lines = append(lines, chore.String())
		}
	}
	return strings.Join(lines, "\n"), err
}

func (a *abilities) proposeCommand(ctx context.Context, turn *assistant.Turn, input struct {
	Command        string
	Touches, Reads []string
}) (string, error) {
	return undecided + " A command that cannot work in a cage is shown as text instead, for them to run by SSH.",
		propose(ctx, a, turn, wire.ProposeCommand, wire.OneOff{Command: input.Command, Touches: input.Touches, Reads: input.Reads})
}

func (a *abilities) proposeNewChore(ctx context.Context, turn *assistant.Turn, input newChore) (string, error) {
	file, err := input.file()
	if err == nil {
		err = propose(noSequel(ctx), a, turn, wire.SaveChore, wire.Script{Script: file})
	}
	if err != nil {
		return "", fmt.Errorf("%w.\n%s", err, scriptGuide)
	}
	return undecided + " Once they have saved it, a second card lets them turn its schedule on, if it has one.", nil
}

// proposeFence takes only the owner's own path. A fence over a log would blind Aromba until the terminal lifts it.
func (a *abilities) proposeFence(ctx context.Context, turn *assistant.Turn, input wire.Path) (string, error) {
	if typed, _ := sortWords(turn); !names(typed, input.Path) {
		return "", errors.New("the owner has not named that full path; show it to them, and tell them to send /fence and the path")
	}
	return undecided, propose(noSequel(ctx), a, turn, wire.ProposeFence, input)
}

// names reports whether text has a path whole, and not as a part of a longer one.
func names(text, name string) bool {
	const around = `\s"'` + "`" + `“”‘’(),;:!?`
	whole, err := regexp.Compile(`(^|[` + around + `])` + regexp.QuoteMeta(path.Clean(name)) + `/?\.?($|[` + around + `])`)
	return err == nil && path.IsAbs(name) && whole.MatchString(text)
}
