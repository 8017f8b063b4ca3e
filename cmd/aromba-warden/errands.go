package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/warden"
	"aromba/warden/backup"
	"aromba/warden/install"
)

// errands is what the terminal has done on a home that need not be running. A backup travels on
// standard input or output, and an answer is JSON.
var errands = map[string]func(context.Context, layout.Home) error{
	"backup":  func(ctx context.Context, home layout.Home) error { return warden.BackUp(ctx, home, os.Stdout) },
	"doctor":  examine,
	"inspect": func(context.Context, layout.Home) error { return answer(backup.Inspect(os.Stdin)) },
	"journal": addLine,
	"restore": func(ctx context.Context, home layout.Home) error {
		return answer(warden.Restore(ctx, home, os.Stdin, true))
	},
	"restore-without-chat": func(ctx context.Context, home layout.Home) error {
		return answer(warden.Restore(ctx, home, os.Stdin, false))
	},
}

// addLine reads the line from standard input.
func addLine(ctx context.Context, home layout.Home) error {
	var line wire.RootsLine
	if err := json.NewDecoder(os.Stdin).Decode(&line); err != nil {
		return err
	}
	return warden.AddRootsLine(ctx, home, line)
}

// examine reads from standard input for how long a process may not answer.
func examine(ctx context.Context, home layout.Home) error {
	release, err := layout.ThisRelease()
	if err != nil {
		return err
	}
	patient, wait := warden.AsPatient(home, release), ""
	fmt.Scan(&wait)
	if patient.Wait, err = time.ParseDuration(wait); err != nil {
		return err
	}
	patient.Units = install.Units()
	return answer(patient.Examine(ctx), nil)
}

func answer(data any, err error) error {
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(data)
}
