package manual

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"
)

// The completions are tables, and Tab never runs aromba. The library's script for bash evaluates
// the line so far, so that a Tab after "aromba undo >" would undo.

const bashScript = `_aromba_offers() {
	case $1 in
%s	*) return 1 ;;
	esac
}

_aromba() {
	local command=aromba word commands options valued
	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		_aromba_offers "$command $word" && command+=" $word"
	done
	_aromba_offers "$command"
	[[ $2 == -* ]] && commands=$options
	[[ " $valued " == *" $3 "* ]] && commands=
	mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$2")
}

complete -o default -F _aromba aromba
`

func bash(root *cli.Command) string {
	return fmt.Sprintf(bashScript, cases(root, `commands="%s" options="%s" valued="%s"`, func(name, _ string) string { return name }))
}

const zshScript = `#compdef aromba

_aromba_offers() {
	case $1 in
%s	*) return 1 ;;
	esac
}

local command=aromba word
local -a subcommands flags valued
for word in ${words[2,CURRENT-1]}; do
	_aromba_offers "$command $word" && command+=" $word"
done
_aromba_offers "$command"
if (( ${valued[(Ie)${words[CURRENT-1]}]} )); then
	_files
elif [[ $PREFIX == -* ]]; then
	_describe option flags
else
	_describe command subcommands || _files
fi
`

func zsh(root *cli.Command) string {
	described := func(name, usage string) string { return quote(name + ":" + usage) }
	return fmt.Sprintf(zshScript, cases(root, "subcommands=(%s) flags=(%s) valued=(%s)", described))
}

// cases returns a shell's case for each command. Its format takes three lists: the subcommands,
// the options, and the names of those options that a value follows.
func cases(root *cli.Command, format string, offer func(name, usage string) string) string {
	var text strings.Builder
	for _, command := range commands(root) {
		var subcommands, options, valued []string
		for _, subcommand := range command.VisibleCommands() {
			subcommands = append(subcommands, offer(subcommand.Name, subcommand.Usage))
		}
		for _, option := range accepted(command) {
			options = append(options, offer(option.name, option.usage))
			if option.value != "" {
				valued = append(valued, option.name)
			}
		}
		fmt.Fprintf(&text, "\t%s) "+format+" ;;\n", quote(command.FullName()),
			strings.Join(subcommands, " "), strings.Join(options, " "), strings.Join(valued, " "))
	}
	return text.String()
}

const fishScript = `function __aromba_at
	set -l command aromba
	for word in (commandline -opc)[2..-1]
		contains -- "$command $word" %s; and set command "$command $word"
	end
	test "$command" = "$argv"
end

%s`

func fish(root *cli.Command) string {
	var names []string
	var text strings.Builder
	for _, command := range commands(root) {
		names = append(names, quote(command.FullName()))
		complete := "complete -c aromba -n " + quote("__aromba_at "+command.FullName())
		for _, subcommand := range command.VisibleCommands() {
			fmt.Fprintf(&text, "%s -f -a %s -d %s\n", complete, subcommand.Name, quote(subcommand.Usage))
		}
		for _, option := range accepted(command) {
			fmt.Fprintf(&text, "%s -l %s -d %s", complete, option.name[2:], quote(option.usage))
			if option.value != "" {
				text.WriteString(" -r")
			}
			text.WriteString("\n")
		}
	}
	return fmt.Sprintf(fishScript, strings.Join(names, " "), &text)
}

// quote suits all three shells.
func quote(text string) string {
	return "'" + strings.NewReplacer("'", `'\''`, `\`, `'\\'`).Replace(text) + "'"
}
