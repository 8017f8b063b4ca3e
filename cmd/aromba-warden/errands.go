package main

import (
	"context"
	"encoding/json"
	"os"

	"aromba/internal/layout"
	"aromba/warden"
	"aromba/warden/backup"
)

// errands is what the terminal has done on a home that need not be running. A backup travels on
// standard input or output, and an answer is JSON.
var errands = map[string]func(context.Context, layout.Home) error{
	"backup":  func(ctx context.Context, home layout.Home) error { return backup.Pack(ctx, home, os.Stdout) },
	"inspect": func(context.Context, layout.Home) error { return answer(backup.Inspect(os.Stdin)) },
	"restore": func(ctx context.Context, home layout.Home) error {
		return answer(warden.Restore(ctx, home, os.Stdin, true))
	},
	"restore-without-chat": func(ctx context.Context, home layout.Home) error {
		return answer(warden.Restore(ctx, home, os.Stdin, false))
	},
}

func answer(data any, err error) error {
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(data)
}
