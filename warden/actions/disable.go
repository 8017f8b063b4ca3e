package actions

import (
	"context"
	"fmt"
	"time"

	"aromba/internal/layout"
	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/warden/policy"
)

// DisableAromba keeps an install from starting at the next boot. It is no row of the table, so no chore can ask for it.
func DisableAromba(ctx context.Context, redactor *redact.Redactor) error {
	command := policy.Command{Name: "systemctl disable", Programs: []string{"/usr/bin/systemctl", "/bin/systemctl"}, Args: []string{"disable", layout.Service}, MergeErrors: true}
	exit, said, err := execute(ctx, command, 10*time.Second, wire.Filter{Tail: goodLines}, redactor)
	if err == nil && exit.Status != 0 {
		err = withLines(fmt.Errorf("%s failed with status %d", command.Name, exit.Status), said)
	}
	return err
}
