package shown

import (
	"context"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v3"
	"mvdan.cc/sh/v3/syntax"
)

// A Parser judges a program's arguments with its own flags, and runs nothing.
type Parser func(arguments []string) error

// Commands checks every use of a program in the manual and in messages.
func Commands(t *testing.T, program string, parse Parser) {
	checked, faults := 0, map[string]error{}
	for _, sample := range append(Manual(t), messages(t)...) {
		for _, arguments := range sample.uses(t, program) {
			line := strings.Join(arguments, " ")
			if _, known := faults[line]; !known {
				faults[line] = parse(arguments)
			}
			// A sentence may name a command or a flag without all that it needs.
			if err := faults[line]; err != nil && (sample.Language != "" || !leftOut.MatchString(err.Error())) {
				t.Errorf("%s: %s %s: %v", sample.Where, program, line, err)
			}
			checked++
		}
	}
	t.Log(checked, "uses of", program)
	if checked == 0 {
		t.Errorf("nothing shows %s", program)
	}
}

var leftOut = regexp.MustCompile(`flag needs an argument|Required flag|invalid value "([A-Z]+|%.*)"|it takes [A-Zr]|a version is`)

// Example checks that a command's help has an example of that command, and that each parses.
func Example(t *testing.T, name, help string, parse Parser) {
	_, examples, _ := strings.Cut(help, "Example: ")
	words, found := strings.Fields(name), false
	for line := range strings.Lines(examples) {
		if !strings.Contains(line, words[0]+" ") {
			continue
		}
		for _, arguments := range (Sample{Where: name, Language: "sh", Text: line}).uses(t, words[0]) {
			found = found || slices.Equal(arguments[:min(len(arguments), len(words)-1)], words[1:])
			if err := parse(arguments); err != nil {
				t.Errorf("the help of %s shows %q: %v", name, line, err)
			}
		}
	}
	if !found {
		t.Errorf("the help of %s has no example of it", name)
	}
}

// Tree is Commands, and Example for each command, for a program that has a tree of them. prepare adds its checks of arguments.
func Tree(t *testing.T, build func() *cli.Command, prepare func(*cli.Command)) {
	parse := func(arguments []string) error {
		root := build()
		root.Writer, root.ErrWriter = io.Discard, io.Discard
		root.Walk(func(command *cli.Command) error {
			command.Action = func(context.Context, *cli.Command) error { return nil }
			return nil
		})
		prepare(root)
		return root.Run(t.Context(), append([]string{root.Name}, arguments...))
	}
	var check func(name string, command *cli.Command)
	check = func(name string, command *cli.Command) {
		Example(t, name, command.Description, parse)
		for _, subcommand := range command.Commands {
			check(name+" "+subcommand.Name, subcommand)
		}
	}
	root := build()
	check(root.Name, root)
	Commands(t, root.Name, parse)
}

// uses returns the arguments of each run of a program, also behind sudo or ssh.
func (s Sample) uses(t testing.TB, program string) (all [][]string) {
	if !strings.Contains(s.Text, program+" ") {
		return nil
	}
	for _, words := range s.calls(t) {
		at := slices.IndexFunc(words, func(word string) bool { return path.Base(strings.TrimPrefix(word, "ExecStart=")) == program })
		if at == 0 || at > 0 && slices.Contains([]string{"sudo", "ssh"}, words[0]) {
			all = append(all, words[at+1:])
		}
	}
	return all
}

// open begins what a mention leaves to the reader or to a format.
var open = regexp.MustCompile(` (\[|\.\.\.|…|%[sv\[]|\{\{|\S+\||[|<>&]).*`)

func (s Sample) calls(t testing.TB) (calls [][]string) {
	if s.Language == "" || s.Language == "ini" {
		for line := range strings.Lines(s.Text) {
			calls = append(calls, strings.Fields(open.ReplaceAllString(line, "")))
		}
		return calls
	}
	script, file := s.shell(t)
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			var words []string
			for _, word := range call.Args {
				words = append(words, strings.Trim(script[word.Pos().Offset():word.End().Offset()], `'"`))
			}
			calls = append(calls, words)
		}
	}
	return calls
}

// Lines returns a block's lines of shell, without their comments.
func (s Sample) Lines(t testing.TB) (lines []string) {
	script, file := s.shell(t)
	for _, statement := range file.Stmts {
		lines = append(lines, script[statement.Pos().Offset():statement.End().Offset()])
	}
	return lines
}

// Runs reports whether a line of shell runs a program.
func Runs(t testing.TB, line, program string) bool {
	return len(Sample{Language: "sh", Text: line}.uses(t, program)) > 0
}

// shell parses what a block has for a shell, which for most languages is nothing.
func (s Sample) shell(t testing.TB) (script string, file *syntax.File) {
	switch s.Language {
	case "sh":
		script = s.Text
	case "console":
		script = strings.Join(regexp.MustCompile(`(?m)^\$ (.*\\\n)*.*`).FindAllString(s.Text, -1), "\n")
		script = strings.ReplaceAll("\n"+script, "\n$ ", "\n")
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), s.Where)
	if err != nil {
		t.Fatal(err)
	}
	return script, file
}
