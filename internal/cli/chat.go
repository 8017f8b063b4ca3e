package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func chatCommand() *cli.Command {
	return &cli.Command{
		Name:         "chat",
		Usage:        "talk to Aromba, or send it one message; without a terminal, a message a line until input ends",
		ArgsUsage:    "[MESSAGE]",
		Description:  example("aromba chat", "aromba chat /disk /var"),
		StopOnNthArg: new(1),
		Flags: []cli.Flag{&cli.StringFlag{Name: "voice", TakesFile: true,
			Usage: "begin with the voice note in `FILE`, which is Ogg Opus; needs the voice skill"}},
		Action: withInstance(chat),
	}
}

// A session has two links: the Worker's for talk, and the Warden's for cards.
type session struct {
	owner
	// mutex is held except while the owner is typing.
	mutex sync.Mutex
	// current is the card that a typed choice answers. No other takes its place while the owner may
	// be reading it: those wait their turn.
	current       wire.Card
	next, waiting []wire.Card
	// mayGoOn is set once a card that the assistant proposed has been answered here.
	mayGoOn bool
}

func chat(ctx context.Context, command *cli.Command, instance *instance) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	s := &session{owner: owner{instance, openScreen()}}
	s.mutex.Lock()
	message := strings.TrimSpace(strings.Join(command.Args().Slice(), " "))
	stays := s.screen.interactive() && message == ""
	if stays {
		fmt.Fprint(s.screen, "Try /disk or /status. /help lists the commands, and Ctrl-D leaves.\n\n")
		go s.watchWarden(ctx)
		go s.watchAlerts(ctx)
		go s.watchSequels(ctx)
	}
	err := s.fetchCards(ctx, wire.Fetch{Open: stays, First: true})
	if !stays {
		// Piped lines and arguments were written before anyone saw these cards, so none is an answer to them.
		s.current, s.waiting = wire.Card{}, nil
	}
	if err == nil && command.IsSet("voice") {
		err = s.speak(ctx, command.String("voice"))
	}
	if err == nil && message != "" {
		err = cmp.Or(s.handle(ctx, message), s.fetchCards(ctx, wire.Fetch{}))
	}
	for ; ; err = s.fetchCards(ctx, wire.Fetch{}) {
		if err != nil {
			return err
		} else if message != "" && s.current.No() < 0 { // no card asks for an answer
			return s.leave(ctx, stays)
		}
		s.mutex.Unlock()
		line, err := s.screen.readLine()
		s.mutex.Lock()
		if line = strings.TrimSpace(line); err == io.EOF || strings.EqualFold(line, "/quit") || strings.EqualFold(line, "/exit") {
			return s.leave(ctx, stays)
		}
		if err == nil {
			err = s.handle(ctx, line)
		}
		// Only the loss of the whole instance ends the chat.
		if errors.Is(err, wire.ErrDown) && !s.running() {
			return err
		} else if err != nil {
			fmt.Fprintf(s.screen, "That did not work: %s.\n\n", plain(s.explain(err).Error()))
		}
	}
}

// leave lets the assistant go on after its cards, unless the chat has been showing that as it came.
func (s *session) leave(ctx context.Context, hasWatched bool) error {
	if s.mayGoOn && !hasWatched {
		return s.goOn(ctx, wire.Sequel{Now: true})
	}
	return nil
}

var pinLike = regexp.MustCompile(`^[0-9]{4,6}$`)

func (s *session) handle(ctx context.Context, line string) error {
	switch choice := choiceFor(s.current, line); {
	case choice >= 0:
		next, err := s.choose(ctx, s.current, choice)
		// After a wrong PIN the card is still open.
		if !errors.Is(err, wire.Invalid) && !errors.Is(err, wire.Limit) {
			s.current = wire.Card{}
		}
		if err == nil {
			s.next = []wire.Card{next}
		}
		if next.Fate != nil {
			return s.tellFate(ctx, *next.Fate)
		}
		return err
	case pinLike.MatchString(line):
		return errors.New("those digits could be your PIN, so they were sent nowhere; choose from a card first, and give it when asked")
	case s.current.ID != "" && strings.EqualFold(line, "no"): // to a result's buttons
		line = ""
	case line == "" && len(s.waiting) == 0:
		return nil
	}
	// Whatever else is said, a later "yes" is not about this card.
	s.current = wire.Card{}
	switch strings.ToLower(line) {
	case "":
		return nil
	case "/approvers":
		return errors.New("approvers are named in a Telegram group, so send that there")
	case "/receipt":
		card, err := follow(ctx, s.owner, wire.Receipt, wire.None{})
		if err == nil {
			s.show(card)
			showToday(ctx, s.instance, s.screen)
		}
		return err
	case "/cards":
		s.waiting = nil
		err := s.fetchCards(ctx, wire.Fetch{Open: true})
		if err == nil && s.current.ID == "" {
			fmt.Fprint(s.screen, "No card is waiting for an answer.\n\n")
		}
		return err
	}
	if strings.EqualFold(strings.Fields(line)[0], "/panic") {
		return s.panic(ctx)
	}
	err := turn(ctx, s, wire.Say, wire.Said{Text: line}, wire.CommandIn(line) == "")
	if err == nil && !s.screen.interactive() {
		s.showUnheard(ctx)
	}
	return err
}

// fetchCards shows what the Warden has to say, but only one card with choices at a time.
func (s *session) fetchCards(ctx context.Context, fetch wire.Fetch) error {
	cards, err := wire.Cards.Send(ctx, s.warden, fetch)
	var later []wire.Card
	// What the last message led to comes before what was waiting already.
	for _, card := range slices.Concat(s.next, cards, s.waiting) {
		if len(card.Choices) > 0 && s.current.ID != "" {
			later = append(later, card)
			continue
		}
		s.show(card)
		if len(card.Choices) > 0 {
			s.current = card
		} else if card.Confirm {
			wire.ConfirmCard.Send(ctx, s.warden, wire.Pick{Card: card.ID})
		}
	}
	s.next, s.waiting = nil, later
	if len(later) > 0 && len(cards) > 0 {
		s.screen.fromWarden("Another card is waiting. Answer the one above, or press Enter to pass it by.")
	}
	return err
}

// panic goes to the Warden, since the Worker may be the reason for it. The Warden's notice is the answer.
func (s *session) panic(ctx context.Context) error {
	s.next, s.waiting = nil, nil
	_, err := wire.Panic.Send(ctx, s.warden, wire.None{})
	return err
}
