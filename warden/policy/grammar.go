package policy

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A form is the grammar of one allowed command.
//
// The caller's words are never passed on. They are read into options and operands, and those are
// written out afresh: each flag alone, in its last spelling, with its value attached. So a program
// cannot read a cluster, an abbreviation or a value in some way that was not foreseen here.
type form struct {
	name        string   // the program and its verb
	also        []string // other spellings of the verb; with "" there is none, and no operand
	flags       string
	operands    string   // a kind, then ? for at most one, * for any number, + for at least one
	needs       string   // a flag that must be given
	count       string   // the flag that -20 is short for
	bsd         bool     // flags may come without a dash
	forced      []string // always passed
	fallback    option   // passed unless that flag is given
	reads       []string // what it reads without being told to
	mergeErrors bool
	finish      func(reading, *Command) error

	// Derived from the above.
	program     string
	programs    []string
	verbs       [][]string
	spellings   map[string]knownFlag
	operandKind *kind
}

type knownFlag struct {
	name     string
	kind     *kind // nil if it takes no value
	optional bool
}

// forms holds the allow list by program.
var forms = map[string][]*form{}

func init() {
	for _, f := range allowed {
		program, verb, _ := strings.Cut(f.name, " ")
		f.program, f.programs = program, programPaths(program)
		for _, verb := range append([]string{verb}, f.also...) {
			f.verbs = append(f.verbs, strings.Fields(verb))
		}
		f.operandKind = kinds[strings.TrimRight(f.operands, "?*+")]
		f.spellings = map[string]knownFlag{}
		for _, entry := range strings.Fields(f.flags) {
			names, value, _ := strings.Cut(strings.TrimSuffix(entry, "]"), "=")
			names, optional := strings.CutSuffix(names, "[")
			spellings := strings.Split(names, "|")
			for _, spelling := range spellings {
				f.spellings[spelling] = knownFlag{spellings[len(spellings)-1], kinds[value], optional}
			}
		}
		forms[program] = append(forms[program], f)
	}
}

// CommandNames returns the Name of every allowed command.
func CommandNames() []string {
	names := make([]string, len(allowed))
	for i, f := range allowed {
		names[i] = f.name
	}
	return names
}

// errOtherVerb means that a form is not the one that was meant.
var errOtherVerb = errors.New("another verb")

// allow returns the command that argv stands for, or why it is not on the allow list.
func (p *Policy) allow(argv []string) (Command, error) {
	program, args := path.Base(argv[0]), argv[1:]
	candidates := forms[program]
	if len(candidates) == 0 || argv[0] != program && !slices.Contains(candidates[0].programs, argv[0]) {
		return Command{}, fmt.Errorf("%s is not on the allow list", quote(argv[0]))
	}
	for _, f := range candidates {
		for _, verb := range f.verbs {
			if !containsAll(args, verb) {
				continue
			}
			if r, err := f.read(verb, args); err == nil {
				return p.command(f, r)
			} else if err != errOtherVerb {
				return Command{}, err
			}
		}
	}
	return Command{}, fmt.Errorf("%s is not on the allow list", quote(strings.Join(argv[:min(len(argv), 3)], " ")))
}

// read sorts args into options and operands, and refuses whatever the form does not name.
func (f *form) read(verb, args []string) (r reading, err error) {
	for len(args) > 0 && err == nil {
		word := args[0]
		args = args[1:]
		switch {
		case word == "--":
			r.operands, args = append(r.operands, args...), nil
		case strings.HasPrefix(word, "--"):
			spelling, value, attached := strings.Cut(word, "=")
			args, err = f.take(&r, spelling, value, attached, args)
		case f.count != "" && strings.HasPrefix(word, "-") && kinds["COUNT"].accepts(word[1:]):
			r.options = append(r.options, option{f.count, word[1:]})
		case f.bsd && bsdCluster.MatchString(word):
			args, err = f.takeCluster(&r, "", strings.TrimPrefix(word, "-"), args)
		case len(word) > 1 && word[0] == '-':
			args, err = f.takeCluster(&r, "-", word[1:], args)
		default:
			r.operands = append(r.operands, word)
		}
	}
	given := r.operands[:min(len(verb), len(r.operands))]
	verbLeftOut := len(verb) == 0 && len(f.verbs[0]) > 0
	if verbLeftOut && len(r.operands) > 0 || !slices.Equal(given, verb[:len(given)]) {
		return r, errOtherVerb
	}
	if err != nil {
		return r, err
	}
	if len(given) < len(verb) {
		return r, errOtherVerb
	}
	r.operands = r.operands[len(verb):]
	return r, f.checkOperands(r.operands)
}

// bsdCluster also matches -aux and -ax, which ps reads as if they had no dash.
var bsdCluster = regexp.MustCompile(`^([A-Za-z]|-[aufw]*x)`)

func (f *form) takeCluster(r *reading, dash, letters string, args []string) (rest []string, err error) {
	for ; letters != "" && err == nil; letters = letters[1:] {
		spelling := dash + letters[:1]
		if f.spellings[spelling].kind != nil {
			return f.take(r, spelling, letters[1:], len(letters) > 1, args)
		}
		args, err = f.take(r, spelling, "", false, args)
	}
	return args, err
}

// take adds one flag to r, and returns what is left of args once it has its value.
func (f *form) take(r *reading, spelling, value string, attached bool, args []string) ([]string, error) {
	flag, known := f.spellings[spelling]
	switch {
	case !known:
		return nil, fmt.Errorf("%s is not an allowed flag of %s", quote(spelling), f.name)
	case flag.kind == nil && attached:
		return nil, fmt.Errorf("%s of %s takes no value", spelling, f.name)
	case flag.kind == nil, flag.optional && !attached && (len(args) == 0 || !flag.kind.accepts(args[0])):
		r.options = append(r.options, option{name: flag.name})
		return args, nil
	case !attached && len(args) > 0:
		value, args = args[0], args[1:]
	}
	if !flag.kind.accepts(value) {
		return nil, fmt.Errorf("%s is not allowed after %s of %s: it must be %s", quote(value), spelling, f.name, flag.kind.meaning)
	}
	r.options = append(r.options, option{flag.name, value})
	return args, nil
}

func (f *form) checkOperands(operands []string) error {
	many := strings.ContainsAny(f.operands, "*+")
	for i, operand := range operands {
		if f.operandKind == nil || i > 0 && !many {
			return fmt.Errorf("%s is not allowed after %s", quote(operand), f.name)
		}
		if !f.operandKind.accepts(operand) || f.operandKind == pathKind && strings.Contains(operand+"/", "/../") {
			return fmt.Errorf("%s is not allowed after %s: it must be %s", quote(operand), f.name, f.operandKind.meaning)
		}
	}
	if len(operands) == 0 && f.operandKind != nil && !strings.ContainsAny(f.operands, "?*") {
		return fmt.Errorf("%s needs %s", f.name, f.operandKind.meaning)
	}
	return nil
}

// command writes out what was read, unless it would reach a place that is not open.
func (p *Policy) command(f *form, r reading) (Command, error) {
	if fence, fenced := p.fencedForms[f]; fenced {
		return Command{}, fmt.Errorf("%s reads the fenced path %s", f.name, quote(fence))
	}
	if f.needs != "" && !r.has(f.needs) {
		return Command{}, fmt.Errorf("%s is allowed only with %s", f.name, f.needs)
	}
	if f.operandKind == pathKind {
		for i, operand := range r.operands {
			r.operands[i] = path.Clean(operand)
			standing := p.Path(r.operands[i], !looksLikeFile(operand))
			if standing != Open && !(standing == Fenced && f.program == measurer) {
				return Command{}, fmt.Errorf("%s is %s", quote(operand), standing)
			}
		}
	}
	if f.fallback.name != "" && !r.has(f.fallback.name) {
		r.options = append(r.options, f.fallback)
	}

	args := append(make([]string, 0, 4+len(r.options)+len(r.operands)), f.verbs[0]...)
	args = append(args, f.forced...)
	for _, o := range r.options {
		if !slices.Contains(f.forced, o.name) {
			args = append(args, o.String())
		}
	}
	command := Command{Name: f.name, Programs: f.programs, Args: append(args, r.operands...), MergeErrors: f.mergeErrors}
	if f.finish != nil {
		if err := f.finish(r, &command); err != nil {
			return Command{}, err
		}
	}
	return command, nil
}

func containsAll(words, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(words, word) })
}

func programPaths(program string) (paths []string) {
	for _, folder := range slices.Concat(programFolders, otherFolders[program]) {
		paths = append(paths, folder+"/"+program)
	}
	return paths
}
