package main

import (
	"errors"
	"fmt"
	"strings"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

// unavailable says why a part of the machine cannot be asked. That is an answer, not a fault:
// many servers have no Docker, and some no systemd.
type unavailable string

func (u unavailable) Error() string { return string(u) }

const (
	noSystemd    unavailable = "systemd is not running here, so there are no services to show."
	noJournal    unavailable = "There is no system journal here."
	noDocker     unavailable = "Docker is not installed here."
	dockerIsDown unavailable = "Docker is not running here."
	shutSystemd  unavailable = "systemd does not answer this user. Start Aromba with sudo to see services."
	shutJournal  unavailable = "This user may not read the system journal. Start Aromba with sudo to see it."
	shutDocker   unavailable = "This user may not ask Docker. Start Aromba with sudo to see containers."
)

var notInstalled = map[string]unavailable{
	"systemctl":   noSystemd,
	"journalctl":  noJournal,
	"timedatectl": noSystemd,
	"docker":      noDocker,
	"ps":          "ps is not installed here. It comes with the package procps.",
	"ss":          "ss is not installed here. It comes with the package iproute2.",
}

// complaints are what programs print, in lower case, when they have nothing to talk to.
// Their exit statuses do not tell these cases from others.
var complaints = []struct {
	program, words string
	means          unavailable
}{
	{"systemctl", "not been booted with systemd", noSystemd},
	{"systemctl", "failed to connect to", shutSystemd},
	{"systemctl", "running in chroot", noSystemd},
	{"timedatectl", "not been booted with systemd", noSystemd},
	{"timedatectl", "failed to connect to", shutSystemd},
	{"journalctl", "no journal files were opened", shutJournal},
	{"journalctl", "not seeing messages from other users", shutJournal},
	{"journalctl", "no journal files were found", noJournal},
	{"docker", "permission denied", shutDocker},
	{"docker", "cannot connect to the docker daemon", dockerIsDown},
	{"docker", "failed to connect to the docker api", dockerIsDown},
}

// run returns the lines of a command's output that filter picks. A command that printed some is
// taken at its word whatever its status: df fails over one unreadable mount, and systemctl over
// a stopped unit.
func run(server *sdk.Server, filter sdk.Filter, command ...string) (sdk.Output, error) {
	program := command[0]
	output, err := server.RunFiltered(filter, command...)
	if reason, known := notInstalled[program]; known && errors.Is(err, sdk.ErrMissing) {
		return output, reason
	}
	if err != nil {
		return output, err
	}
	stderr := strings.ToLower(output.Stderr)
	for _, complaint := range complaints {
		if complaint.program == program && strings.Contains(stderr, complaint.words) {
			return output, complaint.means
		}
	}
	if output.Status != 0 && output.Text == "" {
		return output, failure(program, output.Status, output.Stderr)
	}
	return output, nil
}

func failure(program string, status int, message string) error {
	return fmt.Errorf("%s failed with status %d: %s", program, status, shorten(strings.Join(strings.Fields(message), " "), ""))
}

// printed returns all that a command printed.
func printed(server *sdk.Server, command ...string) (string, error) {
	output, err := run(server, sdk.Filter{}, command...)
	return output.Text, err
}

// isName reports whether text can only be taken as the name of a unit or a container, and never
// as a flag, a path or a wildcard.
func isName(text string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return text != "" && len(text) <= 255 && strings.Contains(letters, text[:1]) && strings.Trim(text, letters+`_.:@\-`) == ""
}

// scan reads the first words that a command prints.
func scan(server *sdk.Server, command []string, into ...any) error {
	text, err := printed(server, command...)
	if err != nil {
		return err
	}
	if _, err := fmt.Sscan(text, into...); err != nil {
		return fmt.Errorf("%s printed %q", strings.Join(command, " "), phrase.Cut(text, 80))
	}
	return nil
}

// unlessAbsent drops the error for a part that this machine lacks, or that is closed to its user.
func unlessAbsent(err error) error {
	if _, absent := errors.AsType[unavailable](err); absent {
		return nil
	}
	return err
}

// closedToUser reports whether a file is missing, or shut to the ordinary user who started Aromba.
func closedToUser(err error) bool {
	return errors.Is(err, sdk.ErrMissing) || errors.Is(err, sdk.ErrRefused) && strings.Contains(err.Error(), "your user may not read")
}
