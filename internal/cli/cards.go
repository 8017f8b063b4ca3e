package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

// An owner is the person at the terminal, on the Warden's own link. Cards, choices and digits pass
// only here, never through the Worker.
type owner struct {
	*instance
	screen *screen
}

// follow makes a request that ends in a card, and shows its progress meanwhile.
func follow[Arguments any](ctx context.Context, o owner,
	request wire.Request[Arguments, wire.Step], arguments Arguments) (card wire.Card, err error) {
	defer o.screen.working("")
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	err = request.Stream(ctx, o.warden, arguments, func(step wire.Step, _ []byte) bool {
		o.screen.progress(oneLine(step.Progress))
		if step.Card != nil {
			card = *step.Card
		}
		return !step.Done
	})
	if ctx.Err() != nil {
		err = fmt.Errorf("%w; a run stops within a second, and can be undone", errInterrupted)
	}
	return card, err
}

// awaitRehearsals returns once the Warden has rehearsed all that was proposed.
func (o owner) awaitRehearsals(ctx context.Context) error {
	for {
		step, err := wire.Rehearsals.Send(ctx, o.warden, wire.Stop{})
		o.screen.progress(oneLine(step.Progress))
		if err != nil || step.Done {
			return err
		}
	}
}

// show prints a card with its choices, which Telegram would show as buttons.
func (o owner) show(card wire.Card) {
	var buttons []string
	for i, choice := range card.Choices {
		button := fmt.Sprintf("[%d] %s", i+1, choice.Label)
		if choice.NeedsPIN {
			button += " (PIN)"
		}
		buttons = append(buttons, button)
	}
	if len(buttons) > 0 && !card.SetsUpCode {
		card.Text += "\n\n" + strings.Join(buttons, "   ")
	}
	o.screen.fromWarden(card.Text)
}

// choiceFor returns the choice that a typed line means, or -1: its number, its label, or yes or no.
func choiceFor(card wire.Card, line string) int {
	switch line = strings.ToLower(strings.TrimSpace(line)); line {
	case "y", "yes":
		return card.Yes()
	case "n", "no":
		return card.No()
	}
	for i, choice := range card.Choices {
		label := strings.ToLower(choice.Label)
		if first, _, _ := strings.Cut(label, " "); slices.Contains([]string{strconv.Itoa(i + 1), label, first}, line) {
			return i
		}
	}
	return -1
}

// choose answers a card, and returns the card that tells how it went.
func (o owner) choose(ctx context.Context, card wire.Card, choice int) (next wire.Card, err error) {
	answer := wire.Answer{Pick: wire.Pick{Card: card.ID, Choice: choice}}
	if card.Choices[choice].NeedsPIN {
		if _, err := wire.PromptPIN.Send(ctx, o.warden, answer.Pick); err != nil {
			return next, err
		}
		if err := o.askDigits("PIN or code: ", func(digits string) (err error) {
			answer.Ticket, err = wire.TryPIN.Send(ctx, o.warden, wire.Digits{Pick: answer.Pick, Digits: digits})
			return err
		}); err != nil {
			return next, err
		}
	}
	if next, err = follow(ctx, o, wire.AnswerCard, answer); err == nil && next.SetsUpCode {
		return o.setUpCode(ctx, next)
	}
	return next, err
}

// decline closes a card that the owner did not get through, so that it cannot be answered later.
func (o owner) decline(ctx context.Context, card wire.Card) {
	wire.AnswerCard.Send(ctx, o.warden, wire.Answer{Pick: wire.Pick{Card: card.ID, Choice: card.No()}})
}

// askDigits asks again after wrong digits, if there is someone to ask.
func (o owner) askDigits(prompt string, try func(string) error) error {
	for {
		digits, err := o.screen.readSecret(prompt)
		if err == nil && digits == "" {
			err = errors.New("no digits were given, so nothing was done; type them when asked, or give them as a line of standard input")
		}
		if err == nil {
			err = try(strings.ReplaceAll(digits, " ", ""))
		}
		if !errors.Is(err, wire.Invalid) || !isTerminal(os.Stdin) {
			return err
		}
		fmt.Fprintln(os.Stderr, plain(err.Error()))
	}
}

func (o owner) setUpCode(ctx context.Context, card wire.Card) (saved wire.Card, err error) {
	pick := wire.Pick{Card: card.ID}
	_, address, err := wire.CodeKey.SendForText(ctx, o.warden, pick)
	if err != nil {
		return saved, err
	}
	o.show(card)
	if err := showCode(o.screen, string(address)); err != nil {
		return saved, err
	}
	if err = o.askDigits("The app's code: ", func(digits string) (err error) {
		saved, err = follow(ctx, o, wire.SaveCode, wire.Digits{Pick: pick, Digits: digits})
		return err
	}); err != nil {
		o.decline(ctx, card)
	}
	return saved, err
}

func yesToCardFlag() cli.Flag { return yesFlag("answer the card with yes; a PIN is still asked for") }

// settle takes a command's card to its end. If answer is not empty, it is the owner's already.
func settle[Arguments any](ctx context.Context, command *cli.Command, instance *instance,
	request wire.Request[Arguments, wire.Step], arguments Arguments, answer string) error {
	o := owner{instance, screenFor(command)}
	if answer == "" && command.Bool("yes") {
		answer = "yes"
	}
	card, err := follow(ctx, o, request, arguments)
	if err == nil && card.No() >= 0 {
		card, err = o.decide(ctx, card, answer)
	}
	if err != nil {
		return err
	}
	if command.Bool("json") {
		err = show(command, card, "")
	} else {
		if len(card.Choices) > 0 {
			card.Text += fmt.Sprintf("\n\"aromba undo %d\" takes it back.", card.Report.Run)
			if card.Report.Held > 0 {
				card.Text += fmt.Sprintf(" \"aromba undo %d --free\" frees what is held.", card.Report.Run)
			}
		}
		o.screen.fromWarden(card.Text)
	}
	if err == nil && card.Failed {
		return errShown
	}
	return err
}

// decide shows a question and has it answered. It leaves no card open.
func (o owner) decide(ctx context.Context, card wire.Card, answer string) (next wire.Card, err error) {
	o.show(card)
	choice := choiceFor(card, answer)
	if choice < 0 && answer != "" {
		choice = card.Yes()
	}
	for choice < 0 {
		line, err := o.screen.readLine()
		if choice = choiceFor(card, line); choice < 0 && (err != nil || !isTerminal(os.Stdin)) {
			o.decline(ctx, card)
			return next, errors.New("the card got no answer, so nothing was changed; add --yes to agree to it")
		} else if choice < 0 {
			fmt.Fprintln(o.screen, "Type yes, no, or a number.")
		}
	}
	if next, err = o.choose(ctx, card, choice); err != nil {
		o.decline(ctx, card)
	}
	next.Failed = next.Failed || choice == card.No()
	return next, err
}
