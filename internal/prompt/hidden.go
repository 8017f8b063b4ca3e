// Package prompt reads secrets from a terminal.
package prompt

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"
)

// Hidden asks for a line, and does not show what is typed.
func Hidden(question string) (string, error) {
	fmt.Fprint(os.Stderr, question)
	defer fmt.Fprintln(os.Stderr)
	defer echoAtInterrupt()()
	typed, err := term.ReadPassword(syscall.Stdin)
	return string(typed), err
}

// echoAtInterrupt keeps Ctrl-C from ending the program with the terminal's echo still off. A parent
// that dies of the same Ctrl-C can cause a hang-up first.
func echoAtInterrupt() (stop func()) {
	shown, err := term.GetState(syscall.Stdin)
	if err != nil {
		return func() {}
	}
	interrupted, stopListening := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	keepOn := context.AfterFunc(interrupted, func() {
		term.Restore(syscall.Stdin, shown)
		fmt.Fprintln(os.Stderr)
		signal.Reset(os.Interrupt)
		syscall.Kill(os.Getpid(), syscall.SIGINT)
	})
	return func() {
		keepOn()
		stopListening()
	}
}
