package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/providers"
	"aromba/internal/wire"
)

// A guide leads the owner of a new install through the commands that set it up.
type guide struct {
	command  *cli.Command
	screen   *screen
	instance *instance
}

// A step is one of those commands.
type step struct {
	name string
	// words are its command line. asked is set if a flag calls for it, and done if it is not needed.
	words       []string
	asked, done bool
	question    string
	// choose, if set, asks for more words.
	choose func() []string
	// without says what does not work if it is left out.
	without string
}

func (g guide) skips(name string) bool { return slices.Contains(g.command.StringSlice("skip"), name) }

func (g guide) mayAsk() bool {
	return g.screen.interactive() && !g.screen.left && !g.command.Bool("yes")
}

// passOn returns those of some flags that were given.
func (g guide) passOn(names ...string) (words []string) {
	for _, name := range names {
		if g.command.IsSet(name) {
			words = append(words, fmt.Sprintf("--%s=%v", name, g.command.Value(name)))
		}
	}
	return words
}

// checkFlags finds a misuse before anything is changed.
func (g guide) checkFlags() error {
	for _, name := range g.command.StringSlice("skip") {
		if !slices.Contains(skippable, name) {
			return misusef(g.command, "there is no step %.40q to skip: use %s", name, strings.Join(skippable, ", "))
		}
	}
	if _, known := providers.Named(cmp.Or(g.command.String("provider"), providers.OpenAI)); !known {
		return misusef(g.command, "there is no provider %.40q: use one of %s", g.command.String("provider"), providerNames())
	} else if g.command.IsSet("relay") && len(g.passOn("telegram", "telegram-url")) > 0 {
		return misusef(g.command, "give only one of --telegram and --relay")
	}
	return nil
}

func (g guide) steps(status wire.WardenStatus, model wire.Model) []step {
	modelFlags, pairFlags := g.passOn("provider", "url", "model"), g.passOn("relay", "telegram-url")
	pairs := len(pairFlags) > 0 || g.command.Bool("telegram")
	if !g.command.IsSet("relay") {
		pairFlags = append(pairFlags, "--telegram")
	}
	isCut := status.Ladder.Step == wire.Cut
	return []step{{
		name: "resume", words: []string{"resume"}, asked: g.command.Bool("resume") && isCut, done: !isCut,
		question: fmt.Sprintf("Aromba stands at Cut. %s Resume now?", oneLine(status.Ladder.Why)),
		without:  `Aromba stands at Cut, so nothing is watched, and no chore runs. "aromba resume" ends that.`,
	}, {
		name: "pin", words: []string{"pin"}, asked: g.command.Bool("pin"), done: status.PIN,
		question: "A PIN approves what cannot be undone. Set one now?",
		without:  `There is no PIN, so what cannot be undone is refused, such as an upgrade or a reboot, and no skill can be installed. "aromba pin" sets one.`,
	}, {
		name: "telegram", words: append([]string{"pair"}, pairFlags...), asked: pairs, done: status.Pairing.Owner != "",
		question: "Aromba sends its alerts and questions to a Telegram chat. Pair with one now?",
		without:  `No Telegram chat is paired, so you see alerts only in "aromba chat". "aromba pair --telegram" pairs one.`,
	}, {
		name: "model", words: append([]string{"key"}, modelFlags...), asked: len(modelFlags) > 0, done: model.URL != "",
		question: "A model answers questions in your own words. Set one now?", choose: g.chooseModel,
		without: `No model is set, so only commands such as /disk are answered. "aromba key" sets one.`,
	}}
}

func (g guide) chooseModel() (words []string) {
	ask := func(question string) string {
		if !g.mayAsk() {
			return ""
		}
		fmt.Fprintln(g.screen, question)
		line, _ := g.screen.readLine()
		return strings.TrimSpace(line)
	}
	question := fmt.Sprintf("Which provider: %s? Or give a compatible server's address. [%s]", providerNames(), providers.OpenAI)
	answer := cmp.Or(ask(question), providers.OpenAI)
	if strings.Contains(answer, "://") {
		return []string{"--url=" + answer, "--model=" + ask("Which model?")}
	}
	words = []string{"--provider=" + strings.ToLower(answer)}
	if provider, known := providers.Named(strings.ToLower(answer)); known && provider.Model == "" {
		words = append(words, "--model="+ask("Which model?"))
	}
	return words
}

// setUp says what now guards the server, takes each step, and ends with what was left out.
func (g guide) setUp(ctx context.Context) (err error) {
	status, err := wire.Status.Send(ctx, g.instance.warden, wire.None{})
	if err != nil {
		return err
	}
	model, err := wire.GetModel.Send(ctx, g.instance.worker, wire.None{})
	if err != nil {
		return err
	}
	fmt.Printf("%s\n\n", plain(strings.Join(describeGuards(status), "\n")))
	var left []string
	for _, step := range g.steps(status, model) {
		switch taken := !g.skips(step.name) && g.take(step); {
		case taken:
			continue
		case step.asked && !g.skips(step.name):
			err = errShown
		}
		if !step.done {
			left = append(left, step.without)
		}
	}
	fmt.Println(strings.Join(append(left, `"aromba chat" talks to it here. Try /disk.`), "\n"))
	return err
}

// take reports whether a step's command has run and succeeded. That shows its own failure.
func (g guide) take(step step) bool {
	run := func(more ...string) bool {
		defer fmt.Println()
		return Main(slices.Concat([]string{"aromba"}, step.words, more)) == done
	}
	if step.asked {
		return run()
	}
	for question := step.question; !step.done && g.mayAsk() && g.screen.confirm(question, true); question = "Try again?" {
		var more []string
		if step.choose != nil {
			more = step.choose()
		}
		if g.mayAsk() && run(more...) {
			return true
		}
	}
	return false
}

func describeGuards(status wire.WardenStatus) []string {
	lines := []string{fmt.Sprintf(`Fences: %d. Nothing in Aromba reads or changes a fenced path. "aromba fence" lists them, and adds one.`, status.Fences)}
	if status.DecoysFault == "" {
		lines = append(lines, "Decoys are planted: made-up secrets in a home, under /etc and in /var/www. "+
			"If Aromba ever opens one, it stops itself. You may leave them in backups.")
	}
	if status.Probation.On {
		lines = append(lines, status.Probation.String()+` So it watches, alerts and clears caches, `+
			`but holds back any other fix, even one that you approve. "aromba probation end" ends it now.`)
	}
	return append(lines, status.Gaps()...)
}
