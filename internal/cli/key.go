package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"aromba/internal/providers"
	"aromba/internal/wire"
)

const (
	// The least window holds the instructions and the tools, and little else.
	leastWindow, mostWindow = 4096, 2_000_000
	mostTimeout             = 20 * time.Minute
	maxKey, maxModelText    = 4096, 256
)

func providerNames() string {
	var names []string
	for _, provider := range providers.All {
		names = append(names, provider.Name)
	}
	return strings.Join(names, ", ")
}

func keyCommand() *cli.Command {
	return &cli.Command{
		Name:  "key",
		Usage: "set the model, and test it; its key is asked for, or read from standard input",
		Description: example("aromba key --provider anthropic",
			"aromba key --second --provider ollama --model qwen3",
			"aromba key --url https://llm.example.com/v1 --model small --window 16384"),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "provider", Value: providers.OpenAI, Usage: "`NAME`: " + providerNames() + "; openai is also any compatible server"},
			&cli.StringFlag{Name: "url", Usage: "the server's `ADDRESS`, if not the provider's own"},
			&cli.StringFlag{Name: "model", Usage: "the model's `NAME`, if not the provider's cheap one"},
			&cli.IntFlag{Name: "window", HideDefault: true, Usage: "how many `TOKENS` the model takes at once"},
			&cli.DurationFlag{Name: "timeout", HideDefault: true, Usage: "for how `LONG` the model may send nothing, such as 90s or 10m"},
			&cli.BoolFlag{Name: "second", Usage: "set the model that takes over when the first is down"},
			&cli.BoolFlag{Name: "remove", Usage: "forget both models and their keys, or with --second only that one"},
		},
		Action: withInstance(setKey),
	}
}

func setKey(ctx context.Context, command *cli.Command, instance *instance) (err error) {
	change := wire.ModelChange{Second: command.Bool("second")}
	if command.Bool("remove") {
		if err := saveModel(ctx, instance, wire.ModelChange{Second: true}); err != nil {
			return err
		} else if change.Second {
			return say("The second model and its key are forgotten.")
		} else if err := saveModel(ctx, instance, change); err != nil {
			return err
		}
		return say("The model and its key are forgotten.")
	}
	if change.Model, err = chosenModel(command); err != nil {
		return err
	}
	// Found out before the owner goes to fetch a key.
	if first, err := wire.GetModel.Send(ctx, instance.worker, wire.None{}); err != nil {
		return err
	} else if change.Second && first.URL == "" {
		return errors.New("there is no first model to take over from; run this without --second")
	}
	if change.Key, err = askKey(change.Model); err != nil {
		return err
	}
	return testAndSave(ctx, instance, change)
}

func chosenModel(command *cli.Command) (wire.Model, error) {
	provider, ok := providers.Named(command.String("provider"))
	if !ok {
		return wire.Model{}, misusef(command, "there is no provider %.40q: use one of %s, or --url for any server that speaks OpenAI's protocol",
			command.String("provider"), providerNames())
	}
	// People paste the whole endpoint as often as the bare host.
	url := strings.TrimRight(strings.TrimSpace(cmp.Or(command.String("url"), provider.URL)), "/")
	for _, endpoint := range []string{"/chat/completions", "/messages", "/api/chat"} {
		url = strings.TrimSuffix(url, endpoint)
	}
	provider = providers.Of(wire.Model{Provider: provider.Name, URL: url})
	if strings.HasPrefix(provider.URL, url+"/") {
		url = provider.URL
	} else if strings.Count(url, "/") == 2 {
		url += "/v1"
	}
	timeout := command.Duration("timeout")
	model := wire.Model{Provider: provider.Name, URL: url, Name: cmp.Or(strings.TrimSpace(command.String("model")), provider.Model),
		Window: command.Int("window"), Timeout: int(timeout.Seconds())}
	switch {
	case model.Name == "":
		return model, misusef(command, "name one of %s's models with --model", provider.Name)
	case len(model.Name) > maxModelText || len(url) > maxModelText:
		return model, misusef(command, "--model and --url take at most %d bytes each", maxModelText)
	case command.IsSet("window") && (model.Window < leastWindow || model.Window > mostWindow):
		return model, misusef(command, "--window takes from %d to %d tokens", leastWindow, mostWindow)
	case command.IsSet("timeout") && (timeout < time.Second || timeout > mostTimeout):
		return model, misusef(command, "--timeout takes from 1s to %.0fm", mostTimeout.Minutes())
	}
	return model, nil
}

func askKey(model wire.Model) (string, error) {
	prompt := "Key (it is not shown; Enter for none): "
	if model.Provider == providers.Ollama && strings.HasPrefix(model.URL, "http:") {
		return "", nil
	} else if providers.NeedsKey(model) {
		prompt = "Key (it is not shown): "
	}
	key, err := readKey(openScreen(), prompt)
	if err == nil && key == "" && providers.NeedsKey(model) {
		err = fmt.Errorf("no key was given, and %s needs one; run this again and paste it", model.Provider)
	}
	return key, err
}

// askKeysAgain asks for each key that the ladder removed.
func askKeysAgain(ctx context.Context, instance *instance) error {
	models, err := wire.GetModels.Send(ctx, instance.worker, wire.None{})
	if err != nil {
		return err
	}
	screen := openScreen()
	for i, model := range models {
		if !model.KeyGone {
			continue
		}
		model.KeyGone = false
		change := wire.ModelChange{ModelKey: wire.ModelKey{Model: model}, Second: i == 1}
		var failure error
		change.Key, failure = readKey(screen, fmt.Sprintf("Key for %s at %s (it is not shown; Enter to skip): ", model.Name, model.URL))
		if change.Key != "" {
			failure = testAndSave(ctx, instance, change)
		} else if failure == nil || errors.Is(failure, io.EOF) {
			failure = say(fmt.Sprintf("The assistant cannot use %s until it has its key. Commands and alerts work. "+
				"To give it later, run:\n  %s", model.Name, commandFor(change)))
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s still has no key: %w", model.Name, failure))
		}
	}
	return err
}

func commandFor(change wire.ModelChange) string {
	line := fmt.Sprintf("aromba key --provider %s --url %s --model %s", change.Provider, change.URL, change.Name)
	if change.Second {
		line += " --second"
	}
	return line
}

func testAndSave(ctx context.Context, instance *instance, change wire.ModelChange) error {
	trial, err := testModel(ctx, instance, change.ModelKey)
	if err != nil {
		return err
	}
	change.Window = cmp.Or(change.Window, trial.Window)
	if err := saveModel(ctx, instance, change); err != nil {
		return err
	}
	message := fmt.Sprintf("The assistant now uses %s at %s", change.Name, change.URL)
	if change.Second {
		message += " when its first model is down"
	}
	if trial.Trouble == "" {
		return say(message + ". It answered a test call. Ask it something in the chat.")
	}
	fmt.Fprintf(os.Stderr, "Saved, but the test call failed: %s.\n", trial.Trouble)
	return say(message + ".")
}

// testModel lists the host under a purpose of its own, so that the model in use keeps working whatever happens.
func testModel(ctx context.Context, instance *instance, model wire.ModelKey) (wire.Trial, error) {
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	if _, err := wire.AllowAddress.Send(ctx, instance.warden, wire.Address{Purpose: wire.ForModelTest, URL: model.URL}); err != nil {
		return wire.Trial{}, err
	}
	trial, err := wire.TestModel.Send(ctx, instance.worker, model)
	if err != nil {
		err = fmt.Errorf("nothing was changed: %w", err)
	}
	_, unlisting := wire.AllowAddress.Send(context.WithoutCancel(ctx), instance.warden, wire.Address{Purpose: wire.ForModelTest})
	return trial, cmp.Or(err, unlisting)
}

// saveModel gives the Warden the host, and the Worker the key.
func saveModel(ctx context.Context, instance *instance, change wire.ModelChange) error {
	address := wire.Address{Purpose: wire.ForModel, URL: change.URL}
	if change.Second {
		address.Purpose = wire.ForSecondModel
	}
	if _, err := wire.AllowAddress.Send(ctx, instance.warden, address); err != nil {
		return err
	}
	_, err := wire.SetModel.Send(ctx, instance.worker, change)
	return err
}

func readKey(screen *screen, prompt string) (string, error) {
	key, err := screen.readSecret(prompt)
	if len(key) > maxKey {
		return "", fmt.Errorf("that is over %d bytes, which no key is; paste the key alone", maxKey)
	} else if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' }) {
		return "", errors.New("that has spaces, quotes or other characters that no key has; paste the key alone")
	}
	return key, err
}
