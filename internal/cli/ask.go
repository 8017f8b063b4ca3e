package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/prompt"
	"aromba/manifests"
)

// readSecret prompts for a secret without showing it, or reads it as a line of standard input.
func (s *screen) readSecret(question string) (string, error) {
	secret, err := s.readPassword(question)
	return strings.TrimSpace(secret), err
}

// readPassword is readSecret for what may begin or end with a space.
func (s *screen) readPassword(question string) (string, error) {
	if !isTerminal(os.Stdin) {
		line, err := readLine(s.lines)
		if err != nil && err != io.EOF {
			return "", err
		}
		// Half of a line in UTF-16 would become a password that nobody can type.
		if line, err = manifests.TextWithReturns([]byte(line)); err != nil {
			return "", fmt.Errorf("the line on standard input: %w", err)
		}
		return line, nil
	}
	return prompt.Hidden(question)
}

// readNewSecret has a person type it twice, unless it does not fit and will be refused anyway.
func (s *screen) readNewSecret(question string, fits func(string) bool) (string, error) {
	secret, err := s.readSecret(question)
	if err == nil && fits(secret) {
		err = repeats(s.readSecret, "Again: ", secret, "the two differ, so nothing was changed; try again")
	}
	return secret, err
}

// repeats has a new secret typed once more, if there is a person to mistype it.
func repeats(read func(string) (string, error), question, secret, otherwise string) error {
	if !isTerminal(os.Stdin) {
		return nil
	}
	if again, err := read(question); err != nil || again != secret {
		return errors.Join(err, errors.New(otherwise))
	}
	return nil
}

// confirm asks until it gets a yes or a no. Enter alone gives the usual answer, and the end of input is no.
func (s *screen) confirm(question string, usual bool) bool {
	choices := "[y/N]"
	if usual {
		choices = "[Y/n]"
	}
	for {
		fmt.Fprintln(s, question, choices)
		line, err := s.readLine()
		switch line = strings.ToLower(strings.TrimSpace(line)); {
		case err != nil || slices.Contains([]string{"n", "no"}, line):
			return false
		case line == "":
			return usual
		case slices.Contains([]string{"y", "yes"}, line):
			return true
		}
	}
}

// yesFlag says in its usage what is agreed to.
func yesFlag(usage string) cli.Flag {
	return &cli.BoolFlag{Name: "yes", Aliases: []string{"y"}, Usage: usage}
}

// agrees is false where there is neither --yes nor anyone to ask.
func agrees(command *cli.Command, question string, usual bool) bool {
	screen := openScreen()
	return command.Bool("yes") || screen.interactive() && screen.confirm(question, usual)
}
