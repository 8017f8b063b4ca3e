package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

// providers gives what --url and --model are unless told.
var providers = map[string]wire.Model{
	"openai": {URL: "https://api.openai.com/v1", Name: "gpt-5-mini"},
	"ollama": {URL: "http://127.0.0.1:11434/v1"},
}

func keyCommand() *cli.Command {
	return &cli.Command{
		Name:  "key",
		Usage: "set the model; its key is asked for, or read from standard input",
		Description: example("aromba key --provider ollama --model qwen3\n" +
			"         aromba key --url https://openrouter.ai/api/v1 --model openai/gpt-5-mini"),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "provider", Value: "openai", Usage: "`NAME`: openai (and any compatible server) or ollama"},
			&cli.StringFlag{Name: "url", Usage: "the server's `ADDRESS`, if not the provider's own"},
			&cli.StringFlag{Name: "model", Usage: "the model's `NAME`"},
			&cli.BoolFlag{Name: "remove", Usage: "forget the model and its key"},
		},
		Action: withInstance(setKey),
	}
}

func setKey(ctx context.Context, command *cli.Command, instance *instance) (err error) {
	var model wire.ModelKey
	message := "The model and its key are forgotten."
	if !command.Bool("remove") {
		if model.Model, err = chosenModel(command); err != nil {
			return err
		}
		// Found out before the owner goes to fetch a key.
		if _, err := wire.GetModel.Send(ctx, instance.worker, wire.None{}); err != nil {
			return err
		}
		if model.Key, err = askKey(model.Model); err != nil {
			return err
		}
		message = fmt.Sprintf("The assistant now uses %s at %s. Ask it something in the chat.", model.Name, model.URL)
	}
	// The Warden gets the host, and the Worker the key.
	if _, err := wire.AllowAddress.Send(ctx, instance.warden, wire.Address{Purpose: wire.ForModel, URL: model.URL}); err != nil {
		return err
	}
	if _, err := wire.SetModel.Send(ctx, instance.worker, model); err != nil {
		return err
	}
	return show(command, nil, message)
}

func chosenModel(command *cli.Command) (wire.Model, error) {
	provider := strings.ToLower(command.String("provider"))
	usual, ok := providers[provider]
	if !ok {
		return usual, misusef(command, "there is no provider %q: use %s, with --url for any server that speaks OpenAI's protocol",
			provider, strings.Join(slices.Sorted(maps.Keys(providers)), " or "))
	}
	// People paste the whole endpoint as often as the bare host.
	url := strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(cmp.Or(command.String("url"), usual.URL)), "/"), "/chat/completions")
	if strings.Count(url, "/") == 2 {
		url += "/v1"
	}
	model := wire.Model{Provider: provider, URL: url, Name: cmp.Or(strings.TrimSpace(command.String("model")), usual.Name)}
	if model.Name == "" {
		return model, misusef(command, "name one of %s's models with --model", provider)
	}
	return model, nil
}

func askKey(model wire.Model) (string, error) {
	ownServer := model.URL != providers["openai"].URL
	prompt := "Key (it is not shown): "
	if model.Provider == "ollama" {
		return "", nil
	} else if ownServer {
		prompt = "Key (it is not shown; Enter for none): "
	}
	key, err := openScreen().readSecret(prompt)
	switch {
	case err != nil:
		return "", err
	case key == "" && !ownServer:
		return "", errors.New("no key was given, and OpenAI needs one; run this again and paste it")
	case len(key) > 4096 || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' }):
		return "", errors.New("that has spaces, quotes or other characters that no key has; paste the key alone")
	}
	return key, nil
}
