package policy

import (
	"slices"
	"strings"
)

// An option is a flag and its value, if it has one.
type option struct{ name, value string }

func (o option) String() string {
	if o.value != "" && strings.HasPrefix(o.name, "--") {
		return o.name + "=" + o.value
	}
	return o.name + o.value
}

// is reports whether the option is the named flag, or an abbreviation of it.
func (o option) is(name string) bool {
	return o.name == name || len(o.name) > 2 && strings.HasPrefix(name, o.name)
}

// A reading is a command's arguments, sorted into options and operands.
type reading struct {
	options  []option
	operands []string
}

func (r reading) has(names ...string) bool { return len(r.values(names...)) > 0 }

func (r reading) values(names ...string) (values []string) {
	for _, o := range r.options {
		if slices.ContainsFunc(names, o.is) {
			values = append(values, o.value)
		}
	}
	return values
}

// operand returns the operand at index, or "".
func (r reading) operand(index int) string {
	if index < len(r.operands) {
		return r.operands[index]
	}
	return ""
}

// skim reads any program's arguments as getopt would, refusing nothing. Valued lists the flags that
// take a value. Unless mixed, the first operand ends the options.
func skim(args []string, valued string, mixed bool) (r reading) {
	takesValue := func(o option) bool { return slices.ContainsFunc(strings.Fields(valued), o.is) }
	for len(args) > 0 {
		word := args[0]
		args = args[1:]
		var last option
		var attached bool
		switch {
		case word == "--":
			r.operands = append(r.operands, args...)
			return r
		case strings.HasPrefix(word, "--"):
			last.name, last.value, attached = strings.Cut(word, "=")
		case len(word) > 1 && word[0] == '-':
			for last.name, word = word[:2], word[2:]; word != "" && !takesValue(last); word = word[1:] {
				r.options = append(r.options, last)
				last.name = "-" + word[:1]
			}
			last.value, attached = word, word != ""
		case mixed:
			r.operands = append(r.operands, word)
			continue
		default:
			r.operands = append([]string{word}, args...)
			return r
		}
		if !attached && len(args) > 0 && takesValue(last) {
			last.value, args = args[0], args[1:]
		}
		r.options = append(r.options, last)
	}
	return r
}
