package policy

import (
	"slices"
	"strings"
)

// broadTests are the words of find that still leave it nearly every file.
var broadTests = strings.Fields(`-type -depth -xdev -mount -mindepth -maxdepth -follow -noleaf -true -a -and
	-print -print0 -printf -ls -delete`)

// find follows -exec and -delete, and prints a stand-in for what each starting point would yield.
func (s *shell) find(args []string, _ string) string {
	for len(args) > 0 && slices.Contains([]string{"-H", "-L", "-P", "--"}, args[0]) {
		args = args[1:]
	}
	var starts []string
	for ; len(args) > 0 && !strings.HasPrefix(args[0], "-") && args[0] != "(" && args[0] != "!"; args = args[1:] {
		s.checkWord(args[0], true)
		starts = append(starts, args[0])
	}
	if len(starts) == 0 {
		starts = []string{"."}
	}

	var commands [][]string
	found, negated := everything, false
	for ; len(args) > 0; args = args[1:] {
		word, value := args[0], reading{operands: args}.operand(1)
		switch word {
		case "-exec", "-execdir", "-ok", "-okdir":
			end := 1
			for end < len(args) && args[end] != ";" && (args[end] != "+" || args[end-1] != "{}") {
				end++
			}
			commands = append(commands, args[1:end])
			args = args[min(end, len(args)-1):]
		case "-delete":
			commands = append(commands, []string{"rm", "{}"})
		case "-fprint", "-fprint0", "-fprintf", "-fls":
			s.checkWrite(value)
		case "!", "-not", "-prune":
			negated = true
		case "-name", "-iname":
			if value != "*" {
				found = unknown + "/" + value
			}
		default:
			if found == everything && len(word) > 2 && word[0] == '-' && !slices.Contains(broadTests, word) {
				found = unknown + "/" + unknown
			}
		}
	}
	if negated && found != everything {
		found = unknown + "/" + unknown
	}

	for i, start := range starts {
		if !s.spend(len(found)) {
			return ""
		}
		starts[i] = start + "/" + found
	}
	output := strings.Join(starts, "\n") + "\n"
	if len(commands) > 0 {
		output = ""
	}
	for _, command := range commands {
		output += s.runEach(command, "{}", starts)
	}
	return output
}
