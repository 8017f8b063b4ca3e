package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"aromba/internal/layout"
	"aromba/internal/wire"
)

const leastWait, mostWait = 100 * time.Millisecond, 10 * time.Minute

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name:        "doctor",
		Usage:       "check that all is well, and say how to fix what is not; the output is safe to paste into a bug report",
		Description: example("sudo aromba doctor"),
		Flags: []cli.Flag{jsonFlag(),
			&cli.DurationFlag{Name: "wait", Value: 15 * time.Second, Usage: "for how `LONG` a process or the model may not answer"}},
		Action: doctor,
	}
}

func doctor(ctx context.Context, command *cli.Command) error {
	wait := command.Duration("wait")
	if wait < leastWait || wait > mostWait {
		return misusef(command, "--wait takes from %v to %.0fm", leastWait, mostWait.Minutes())
	}
	examined := make(chan wire.Checkup, 1)
	go func() { examined <- examine(ctx, command, wait) }()
	var checkup wire.Checkup
	select {
	case checkup = <-examined:
	case <-time.After(3*wait + 5*time.Second):
		checkup = onlyFinding("home", "It cannot be looked into. Its disk or mount may hang.", "dmesg | tail")
	}
	title := strings.Join([]string{"Aromba " + checkup.Version, checkup.System, checkup.Home}, "; ")
	lines := []string{strings.TrimRight(title, "; ") + "\n"}
	isWell := true
	for _, found := range checkup.Findings {
		level := string(found.Level)
		if found.Level == wire.Wrong {
			level = strings.ToUpper(level)
			isWell = false
		}
		lines = append(lines, fmt.Sprintf("%-7s %-9s %s", level, found.Check, found.Text))
		for _, fix := range found.Fix {
			lines = append(lines, fmt.Sprintf("%17s $ %s", "", fix))
		}
	}
	if isWell {
		return show(command, checkup, strings.Join(append(lines, "\nNothing is wrong."), "\n"))
	}
	next := "\nMake the first fix, and then run this again."
	if command.String("home") != "" {
		next += " The fixes need AROMBA_HOME exported."
	}
	return cmp.Or(show(command, checkup, strings.Join(append(lines, next), "\n")), errShown)
}

// examine drops the words of every error, since they could name a path.
func examine(ctx context.Context, command *cli.Command, wait time.Duration) (checkup wire.Checkup) {
	instance, err := findInstance(command)
	if err != nil {
		return onlyFinding("home", "There is none, since HOME is not set.", "aromba doctor --home DIR")
	}
	program, err := asOwner(ctx, instance.home, "doctor")
	var output []byte
	if err == nil {
		program.Stdin = strings.NewReader(wait.String())
		output, _ = program.Output()
	}
	if json.Unmarshal(output, &checkup) != nil {
		fix := "make build"
		if instance.home == layout.Installed {
			fix = "./aromba install --yes # in a fresh copy of the release"
		}
		return onlyFinding("programs", "aromba-warden is missing from beside this program, or cannot be run.", fix)
	}
	return checkup
}

func onlyFinding(check, text, fix string) wire.Checkup {
	return wire.Checkup{Version: wire.Version, Findings: []wire.Diagnosis{{Check: check, Level: wire.Wrong, Text: text, Fix: []string{fix}}}}
}
