package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
)

var errInterrupted = errors.New("interrupted")

// interruptible is untilInterrupted for work whose failure, after an interrupt, says nothing more.
func interruptible(ctx context.Context, work func(context.Context) error) error {
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	// Writing to a pipe whose reader has gone would end the process on the spot.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	err := work(ctx)
	if err != nil && ctx.Err() != nil {
		return errInterrupted
	}
	return err
}

// untilInterrupted lets a command tidy up after Ctrl-C, a kill or a lost SSH session.
func untilInterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}
