package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"aromba/internal/author"
	"aromba/internal/layout"
	"aromba/internal/wire"
)

func devCommand() *cli.Command {
	return &cli.Command{
		Name:      "dev",
		Usage:     "build a skill on every save and repeat the last call, showing each request and its verdict",
		ArgsUsage: "[DIR] [TOOL [JSON]]",
		Description: example(`aromba skill dev . hello '{"name": "Ada"}'`) +
			"\nType TOOL [JSON] for another call, /run CHORE [name=value...] for a dry run, or Enter to repeat.",
		Flags:                     []cli.Flag{setFlag()},
		DisableSliceFlagSeparator: true,
		Action:                    develop,
	}
}

// A sitting is one run of "aromba skill dev".
type sitting struct {
	*studio
	command *cli.Command
	source  author.Source
	// life outlasts a round of work, which the next save cuts short.
	life context.Context
	// built is what is installed, and line is the last call, as it would be typed.
	built *author.Built
	line  string
}

func develop(ctx context.Context, command *cli.Command) error {
	words, folder := command.Args().Slice(), "."
	if len(words) > 0 {
		_, notHere := author.Open(".")
		if _, notThere := author.Open(words[0]); notThere == nil || notHere != nil || isPath(words[0]) {
			folder, words = words[0], words[1:]
		}
	}
	if len(words) > 2 {
		return misusef(command, "it takes %s", command.ArgsUsage)
	} else if len(words) == 2 && !isInput([]byte(words[1])) {
		return misusef(command, notInput)
	}
	source, err := author.Open(folder)
	if err != nil {
		return err
	}
	return interruptible(ctx, func(ctx context.Context) error {
		saves, err := source.Watch(ctx)
		if err != nil {
			return err
		}
		studio, err := openStudio(ctx, command)
		if err != nil {
			return err
		}
		defer studio.close()
		note("Watching %s. Type TOOL [JSON] for a call, or /run CHORE for a dry run. Ctrl-C leaves.", source.Folder)
		s := &sitting{studio: studio, command: command, source: source, life: ctx, built: &author.Built{}, line: strings.Join(words, " ")}
		return s.serve(saves, typedLines())
	})
}

// typedLines ends with standard input, unless nothing was ever there, as for a job in the background.
func typedLines() <-chan string {
	lines := make(chan string)
	go func() {
		used := isTerminal(os.Stdin)
		for reader := bufio.NewReader(os.Stdin); ; used = true {
			line, err := readLine(reader)
			if err != nil {
				break
			}
			lines <- strings.TrimSpace(line)
		}
		if used {
			close(lines)
		}
	}()
	return lines
}

func (s *sitting) serve(saves <-chan struct{}, lines <-chan string) error {
	for work := s.rebuild; ; {
		round, stop := context.WithCancel(s.life)
		done := make(chan error)
		go func() { done <- work(round) }()
		var err error
		select {
		case <-saves:
			stop()
			<-done
			work = s.rebuild
			continue
		case err = <-done:
			stop()
		}
		if s.life.Err() != nil {
			return nil
		} else if errors.Is(err, wire.ErrDown) && !s.running() {
			return errors.New("the private instance has stopped; run this again")
		}
		s.report(err)
		note("Waiting for a save or a call.")
		select {
		case <-s.life.Done():
			return nil
		case <-saves:
			work = s.rebuild
		case line, open := <-lines:
			if !open || line == "/quit" || line == "/exit" {
				return nil
			}
			s.line = cmp.Or(line, s.line)
			work = s.repeat
		}
	}
}

func (s *sitting) report(err error) {
	if err != nil {
		note("aromba: %v", s.explain(err))
	}
}

// rebuild answers from the new module first, and only then lists its tools, which takes as long again.
func (s *sitting) rebuild(ctx context.Context) error {
	began, first := time.Now(), s.built.Contents == nil
	sketch, err := s.source.Sketch(ctx, s.built)
	if err != nil {
		return err
	}
	note("\nBuilt in %.1f s.", time.Since(began).Seconds())
	if err := s.load(sketch); err != nil {
		return err
	}
	// A call that does not fit the old list of tools may fit the new one.
	var misfit error
	if err := s.repeat(ctx); !first && (errors.Is(err, wire.Invalid) || errors.Is(err, wire.Missing)) {
		misfit = err
	} else if ctx.Err() == nil {
		s.report(err)
	}
	finished, err := s.source.Finish(ctx, sketch)
	if err != nil {
		return err
	} else if maps.EqualFunc(finished.Files, sketch.Files, bytes.Equal) {
		return misfit
	}
	note("Its tools have changed.")
	if err := s.load(finished); err != nil {
		return err
	}
	return s.repeat(ctx)
}

func (s *sitting) load(built *author.Built) error {
	if err := s.install(s.life, s.source, built); err != nil {
		return err
	}
	last := s.built
	s.built = built
	if last.Contents == nil || offerOf(last) != offerOf(built) {
		note("%s", offerOf(built))
	}
	if !bytes.Equal(last.Files[layout.SkillManifest], built.Files[layout.SkillManifest]) {
		s.report(s.configure(s.life, built.Manifest))
	}
	return nil
}

// repeat makes the last call.
func (s *sitting) repeat(ctx context.Context) error {
	tool, input, _ := strings.Cut(strings.Replace(s.line, "\t", " ", 1), " ")
	// As it would be quoted for a shell, too.
	input = strings.Trim(input, " '")
	switch {
	case tool == "":
		return nil
	case s.name == "":
		return errors.New("the skill has not been built yet; mend it and save")
	case tool == "/run":
		return s.rehearse(ctx, strings.Fields(input))
	case !isInput([]byte(input)):
		return errors.New(notInput)
	}
	answer, err := s.call(ctx, wire.ToolCall{Skill: s.name, Tool: tool, Input: json.RawMessage(input), Trace: true})
	if err != nil {
		return err
	}
	return cmp.Or(answer.show(s.command, true), s.showCards(ctx, unanswered))
}

func (s *sitting) rehearse(ctx context.Context, words []string) error {
	if len(words) == 0 || s.built.Chores[words[0]] == nil {
		return errors.New("name one of the skill's chores after /run")
	}
	values, err := wire.Values(words[1:])
	if err != nil {
		return err
	}
	card, err := follow(ctx, s.owner, wire.ProposeChore, wire.ChoreRun{Name: words[0], Values: values, DryRun: true})
	if err == nil {
		s.screen.fromWarden(card.Text)
	}
	return err
}
