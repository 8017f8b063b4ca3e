package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/urfave/cli/v3"
	"mvdan.cc/sh/v3/syntax"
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

// say prints a command's answer.
func say(text string) error {
	_, err := fmt.Println(plain(strings.TrimRight(text, "\n")))
	return err
}

// show prints data if --json was given, and otherwise says text.
func show(command *cli.Command, data any, text string) error {
	if !command.Bool("json") {
		return say(text)
	}
	encoder := json.NewEncoder(command.Root().Writer)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(data)
}

// Times are shown in the terminal's zone, to the precision that each list needs.
func dayAndMinute(when time.Time) string  { return when.Local().Format("2 Jan 15:04") }
func dateAndMinute(when time.Time) string { return when.Local().Format("2006-01-02 15:04") }
func dateAndSecond(when time.Time) string { return when.Local().Format(time.DateTime) }

// errShown ends a command whose card has said what went wrong.
var errShown = errors.New("")

// note prints beside a command's answer.
func note(format string, values ...any) {
	fmt.Fprintln(os.Stderr, plain(fmt.Sprintf(format, values...)))
}

// shellWord quotes a path in a command that is printed to be pasted.
func shellWord(path string) string {
	quoted, _ := syntax.Quote(path, syntax.LangBash)
	return quoted
}

// columns lines up rows whose fields may be foreign text.
func columns(rows [][]string) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = oneLine(row[i])
		}
		fmt.Fprintln(table, strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	table.Flush()
	return text.String()
}
