// Package manual writes the man page and the shells' completions, from the tree of commands.
package manual

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/layout"
)

// Write puts them all into a release.
func Write(root *cli.Command, release layout.Release) error {
	for name, text := range map[string]string{
		layout.ManPage: page(root), layout.BashCompletion: bash(root), layout.ZshCompletion: zsh(root), layout.FishCompletion: fish(root),
	} {
		path := filepath.Join(release.Share(), name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// commands returns a command and all that are shown under it, each before its own.
func commands(command *cli.Command) []*cli.Command {
	all := []*cli.Command{command}
	for _, subcommand := range command.VisibleCommands() {
		all = append(all, commands(subcommand)...)
	}
	return all
}

type option struct {
	// value names what follows the option, if anything does.
	name, value, usage string
}

// options returns a command's own. Only the root's has --help, which like --home holds for all.
func options(command *cli.Command) (all []option) {
	for _, flag := range command.VisibleFlags() {
		name, described := flag.Names()[0], flag.(cli.DocGenerationFlag)
		if name == "help" && command != command.Root() {
			continue
		}
		each := option{name: "--" + name, usage: strings.ReplaceAll(described.GetUsage(), "`", "")}
		if quoted := strings.Split(described.GetUsage(), "`"); len(quoted) > 2 && described.TakesValue() {
			each.value = quoted[1]
		} else if described.TakesValue() {
			each.value = "VALUE"
		}
		all = append(all, each)
	}
	return all
}

// accepted adds the options that a command inherits.
func accepted(command *cli.Command) []option {
	all := options(command)
	for _, above := range command.Lineage()[1:] {
		all = append(all, slices.DeleteFunc(options(above), func(each option) bool { return each.name == "--version" })...)
	}
	return all
}
