package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func chatCommand() *cli.Command {
	return &cli.Command{
		Name:        "chat",
		Usage:       "talk to Aromba; without a terminal, a message a line until input ends",
		Description: example("echo /disk | aromba chat"),
		Action:      withInstance(chat),
	}
}

// A session has two links: the Worker's for talk, and the Warden's for its own words.
type session struct {
	*instance
	screen screen
	// telling keeps the Warden's notices in order.
	telling sync.Mutex
}

func chat(ctx context.Context, _ *cli.Command, instance *instance) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	s := &session{instance: instance, screen: openScreen()}
	if err := s.showNotices(ctx); err != nil {
		return err
	}
	if s.screen.interactive() {
		fmt.Fprint(s.screen, "Try /disk or /status. /help lists the commands, and Ctrl-D leaves.\n\n")
		go s.watchWarden(ctx)
	}
	for {
		line, err := s.screen.readLine()
		if line = strings.TrimSpace(line); err == io.EOF || strings.EqualFold(line, "/quit") || strings.EqualFold(line, "/exit") {
			return nil
		}
		if err == nil && line != "" {
			err = s.say(ctx, line)
		}
		if err != nil {
			return err
		}
	}
}

// say shows the answer to one message. Only the loss of the whole instance ends the chat.
func (s *session) say(ctx context.Context, message string) error {
	turn, stop := ctx, func() {}
	if s.screen.interactive() {
		turn, stop = signal.NotifyContext(ctx, os.Interrupt)
	}
	defer stop()
	var answer string
	err := wire.Say.Stream(turn, s.worker, wire.Said{Text: message}, func(event wire.Event, _ []byte) bool {
		s.screen.working(oneLine(event.Working))
		answer = event.Text
		return !event.Done
	})
	s.screen.working("")
	switch {
	case turn.Err() != nil:
		answer = "Stopped."
	case errors.Is(err, wire.ErrDown) && !s.running():
		return err
	case err != nil:
		answer = "That did not work: " + s.explain(err).Error() + "."
	}
	fmt.Fprintf(s.screen, "%s\n\n", plain(strings.TrimRight(answer, "\n")))
	return s.showNotices(ctx)
}

func (s *session) watchWarden(ctx context.Context) {
	for {
		if _, err := wire.Notices.Send(ctx, s.warden, wire.Wait{Wait: true}); err != nil || s.showNotices(ctx) != nil {
			return
		}
	}
}

func (s *session) showNotices(ctx context.Context) error {
	s.telling.Lock()
	defer s.telling.Unlock()
	notices, err := wire.Notices.Send(ctx, s.warden, wire.Wait{})
	for _, notice := range notices {
		s.screen.fromWarden(fmt.Sprintf("Warden, %s: %s", notice.Time.Local().Format("15:04"), oneLine(notice.Text)))
	}
	return err
}
