package policy

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"aromba/manifests"
)

// imitate does what the few programs do whose effect or output is plain from their arguments.
func (s *shell) imitate(program string, args []string, input string) (output string, known bool) {
	r := skim(args, "", false)
	switch program {
	case "cd", "pushd":
		s.folder = s.resolve(append(r.operands, s.variables["HOME"])[0])
		if r.operand(0) == "-" {
			s.folder = "/" + unknown
		}
		return "", true
	case "read", "mapfile", "readarray":
		for _, name := range r.operands {
			line, _, _ := strings.Cut(input, "\n")
			s.variables[name] = line + marksIn(input)
			if line == "" {
				s.variables[name] = unknown
			}
		}
		return "", true
	case "set":
		if len(r.operands) > 0 && !r.has("-o") {
			s.arguments = append([]string{"sh"}, r.operands...)
		}
		return environmentIf(len(args) == 0), true
	case "alias":
		for _, definition := range r.operands {
			_, text, _ := strings.Cut(definition, "=")
			s.apart(func() string { return s.script(text, "") })
		}
	case "printenv":
		return environmentIf(len(r.operands) == 0), true
	case "pwd":
		return s.folder, true
	case "which", "realpath":
		return strings.Join(r.operands, "\n"), true
	case "echo":
		for len(args) > 0 && len(args[0]) > 1 && strings.TrimRight(args[0], "neE") == "-" {
			args = args[1:]
		}
		return decodeEscapes(strings.Join(args, " ")) + "\n", true
	case "printf":
		return s.printf(r.operand(0), r.operands[min(1, len(r.operands)):]), true
	case "cat", "tee", "sort", "uniq", "head", "tail":
		return input, program == "tee" || len(r.operands) == 0
	case "base64":
		text, err := base64.StdEncoding.DecodeString(strings.TrimSpace(input))
		return string(text), err == nil && len(text) > 0 && r.has("-d", "--decode")
	}
	return download, slices.Contains(networkers, program)
}

var conversion = regexp.MustCompile(`%[-\d.]*[a-z]`)

// printf uses its format again for as long as values are left.
func (s *shell) printf(format string, values []string) string {
	var output strings.Builder
	for left := -1; left != len(values) && s.spend(len(format)); {
		left = len(values)
		output.WriteString(conversion.ReplaceAllStringFunc(decodeEscapes(format), func(string) (value string) {
			if len(values) > 0 {
				value, values = values[0], values[1:]
			}
			return value
		}))
		if len(values) == 0 {
			break
		}
	}
	return output.String()
}

func environmentIf(printed bool) string {
	if printed {
		return environment
	}
	return ""
}

// marksIn returns the marks that stay with text through any filter.
func marksIn(texts ...string) (marks string) {
	for _, mark := range []string{download, environment} {
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, mark) }) {
			marks += mark
		}
	}
	return marks
}

// contentOf returns what reading a file would give.
func contentOf(file string) string {
	if content, ok := strings.CutPrefix(file, pipeName); ok {
		return content
	}
	if isSocket(file) {
		return download
	}
	return unknown + marksIn(file)
}

func isSocket(file string) bool {
	return manifests.Within(file, "/dev/tcp") || manifests.Within(file, "/dev/udp")
}

func isStandardInput(file string) bool {
	return slices.Contains([]string{"", "-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"}, file)
}
