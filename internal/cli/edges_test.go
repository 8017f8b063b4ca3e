package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/urfave/cli/v3"

	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
	"aromba/manifests"
)

// piped returns a screen whose standard input is the line.
func piped(line string) *screen { return &screen{lines: bufio.NewReader(strings.NewReader(line))} }

func TestAPipedSecretAsWindowsSavesIt(t *testing.T) {
	if secret, err := piped("\ufeff a b \r\n\r\n").readPassword(""); secret != " a b " || err != nil {
		t.Errorf("got %q, %v", secret, err)
	}
	_, err := piped("\xff\xfea\x00b\x00\r\x00\n\x00").readPassword("")
	testbed.Has(t, fmt.Sprint(err), "save it as UTF-8")
}

func TestAPipedSecretKeepsACarriageReturnWithin(t *testing.T) {
	if secret, err := piped("a\rb\r\n").readPassword(""); secret != "a\rb" || err != nil {
		t.Errorf("a password became %q, %v", secret, err)
	}
	usual := os.Stdin
	t.Cleanup(func() { os.Stdin = usual })
	for _, end := range []string{"", "\n", "\r\n", "\r"} {
		file, err := os.Open(testbed.Write(t, t.TempDir(), "value", "a\rb\r\nc"+end))
		testbed.Must(t, err)
		os.Stdin = file
		if value, err := readValue(); value != "a\rb\nc" || err != nil {
			t.Errorf("an app's secret that ends in %q became %q, %v", end, value, err)
		}
		file.Close()
	}
}

func TestEdges(t *testing.T) {
	edge.Try(t, maxKey, "4096 bytes", func(size int) error { return edge.Of(readKey(piped(edge.Letters(size)), "")) })
	edge.Try(t, mostPassphrase, "10 to 1024", func(size int) error { return edge.Of(newPassphrase(piped(edge.Letters(size)))) })
	edge.Try(t, -leastPassphrase, "10 to 1024", func(size int) error { return edge.Of(newPassphrase(piped(edge.Letters(-size)))) })
	key := func(format string, value any) (err error) {
		command := keyCommand()
		command.Action = func(_ context.Context, command *cli.Command) error { err = edge.Of(chosenModel(command)); return nil }
		testbed.Must(t, command.Run(t.Context(), []string{"key", fmt.Sprintf(format, value)}))
		return err
	}
	edge.Try(t, maxModelText, "256 bytes", func(size int) error { return key("--model=%s", edge.Letters(size)) })
	edge.Try(t, mostWindow, "--window takes", func(size int) error { return key("--window=%d", size) })
	edge.Try(t, -leastWindow, "--window takes", func(size int) error { return key("--window=%d", -size) })
	edge.Try(t, int(mostTimeout.Seconds()), "--timeout takes", func(size int) error { return key("--timeout=%ds", size) })
	edge.Try(t, manifests.MaxSize, "64 KiB", func(size int) error { return edge.Of(piped(edge.Letters(size)).readPassword("")) })
}
