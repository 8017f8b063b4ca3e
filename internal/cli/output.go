package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/urfave/cli/v3"
)

// wardenMark begins each line that the Warden wrote itself. Nothing else can print it.
const wardenMark = '┃'

// plain keeps text from a log, a skill or a model from steering the terminal, or passing for the Warden's.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == wardenMark:
			return '|'
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control):
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// oneLine is plain for a field of a line.
func oneLine(text string) string {
	return strings.NewReplacer("\n", " ", "\t", " ").Replace(plain(text))
}

func jsonFlag() cli.Flag { return &cli.BoolFlag{Name: "json", Usage: "print JSON"} }

// show prints data if --json was given, and otherwise text.
func show(command *cli.Command, data any, text string) error {
	if !command.Bool("json") {
		_, err := fmt.Println(plain(strings.TrimRight(text, "\n")))
		return err
	}
	encoder := json.NewEncoder(command.Root().Writer)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(data)
}
