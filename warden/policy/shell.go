package policy

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A shell follows a command as bash would, taking every branch and running nothing, and notes what
// the deny list forbids. Each step is given its standard input and returns its standard output,
// with a mark in place of whatever only a real run could tell.
type shell struct {
	policy    *Policy
	folder    string
	variables map[string]string
	arguments []string // $0, $1 and so on
	functions map[string]*syntax.Stmt

	nesting, work int
	denial        *Verdict
	needsHost     string // a program that cannot work in a cage
}

// Marks are private-use characters, so they pass through quoting, variables and nested parsing.
const (
	unknown     = "\uE000"
	download    = "\uE001" // text from the network
	environment = "\uE002" // what env prints
	everything  = "\uE003" // as a file's name: all that is below its folder
	pipeName    = "\uE004" // begins the name that <(...) stands for; its content follows
)

var withoutMarks = strings.NewReplacer(unknown, "…", download, "…", environment, "…", everything, "…", pipeName, "")

// stepCost is the work that a statement or a word counts as, however short it is.
const stepCost = 8

func newShell(p *Policy) *shell {
	return &shell{
		policy: p, folder: startFolder, functions: map[string]*syntax.Stmt{},
		variables: map[string]string{
			"HOME": "/root", "USER": "root", "LOGNAME": "root", "HISTFILE": "/root/.bash_history",
			"IFS": " ", "SHELL": "/bin/sh", "BASH": "/bin/bash",
			"RANDOM": unknown, "HOSTNAME": unknown, "UID": "0", "$": "1", "PPID": "1", "?": "0", "!": unknown,
		},
	}
}

func (s *shell) verdict(notAllowed error) Verdict {
	if s.denial != nil {
		return *s.denial
	}
	return Verdict{Decision: Ask, Reason: notAllowed.Error()}
}

func (s *shell) deny(reason string) { s.denyPath(reason, Open) }

// denyPath keeps the gravest denial. Callers treat a file's name and a fence more lightly than the
// rest, so neither may hide something worse on the same line.
func (s *shell) denyPath(reason string, standing Standing) {
	gravity := [...]int{SecretName: 1, Fenced: 2, Open: 3, Secret: 3}
	if s.denial == nil || gravity[standing] > gravity[s.denial.Standing] {
		s.denial = &Verdict{Decision: Deny, Reason: reason, Standing: standing}
	}
}

// spend counts work, and reports whether there is any left.
func (s *shell) spend(work int) bool {
	s.work += work
	if s.work > maxWork {
		s.deny("it unfolds into too much to check: split it into simpler commands")
	}
	return s.work <= maxWork
}

// nested takes a step one level down.
func (s *shell) nested(step func() string) string {
	if s.nesting >= MaxNesting {
		s.deny(fmt.Sprintf("it is nested too deeply to check: keep it to %d levels", MaxNesting))
		s.work = maxWork + 1
		return ""
	}
	s.nesting++
	defer func() { s.nesting-- }()
	return step()
}

// apart takes a step as another process would, whose cd and variables end with it.
func (s *shell) apart(step func() string) string {
	folder, variables, arguments := s.folder, maps.Clone(s.variables), s.arguments
	defer func() { s.folder, s.variables, s.arguments = folder, variables, arguments }()
	s.spend(len(variables))
	return step()
}

// parse denies what it cannot read: bash runs the lines that come before a mistake.
func (s *shell) parse(script string) []*syntax.Stmt {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		s.deny("it is not valid shell, so it cannot be checked: " + quote(err.Error()))
		return nil
	}
	return file.Stmts
}

// script follows text that is handed to a shell.
func (s *shell) script(text, input string) string {
	if strings.Contains(text, download) {
		s.deny(runsDownload)
	}
	if !s.spend(len(text)) {
		return ""
	}
	return s.list(s.parse(text), input)
}

func (s *shell) list(statements []*syntax.Stmt, input string) string {
	return s.nested(func() string {
		var output strings.Builder
		for _, statement := range statements {
			output.WriteString(s.statement(statement, input))
		}
		return output.String()
	})
}

func (s *shell) statement(statement *syntax.Stmt, input string) string {
	if !s.spend(stepCost + len(input)) {
		return ""
	}
	for _, redirect := range statement.Redirs {
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			input = s.document(redirect)
		case syntax.WordHdoc:
			input = s.text(redirect.Word, input)
		case syntax.RdrIn, syntax.DplIn:
			file := s.text(redirect.Word, input)
			s.checkPath(file, true)
			input = contentOf(file)
		}
	}
	output := s.command(statement.Cmd, input)
	for _, redirect := range statement.Redirs {
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc, syntax.RdrIn, syntax.DplIn:
		default:
			for _, file := range s.fields([]*syntax.Word{redirect.Word}, output) {
				if redirect.Op == syntax.DplOut && strings.Trim(file, "0123456789-") == "" {
					continue
				}
				s.checkWrite(file)
				s.checkPath(file, true)
				if isSocket(file) && strings.Contains(output, environment) {
					s.deny(sendsSecret)
				}
			}
		}
	}
	return output
}

func (s *shell) command(command syntax.Command, input string) (output string) {
	switch command := command.(type) {
	case nil:
		return input // as in $(<file)
	case *syntax.CallExpr:
		argv := s.fields(command.Args, input)
		run := func() string {
			s.assign(command.Assigns, input)
			return s.call(argv, input)
		}
		if len(argv) > 0 && len(command.Assigns) > 0 {
			return s.apart(run)
		}
		return run()
	case *syntax.DeclClause:
		s.assign(command.Args, input)
		return environmentIf(!slices.ContainsFunc(command.Args, func(a *syntax.Assign) bool { return a.Name != nil }))
	case *syntax.BinaryCmd:
		if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
			input = s.apart(func() string { return s.statement(command.X, input) })
			return s.apart(func() string { return s.statement(command.Y, input) })
		}
		return s.statement(command.X, input) + s.statement(command.Y, input)
	case *syntax.Subshell:
		return s.apart(func() string { return s.list(command.Stmts, input) })
	case *syntax.FuncDecl:
		if command.Name != nil {
			s.functions[command.Name.Value] = command.Body
		}
		// It may be called in a way that is not followed here, so look at it once with unknown arguments.
		return s.apart(func() string { return s.function(command.Body, slices.Repeat([]string{unknown}, 10), "") })
	case *syntax.ForClause:
		if loop, ok := command.Loop.(*syntax.WordIter); ok && loop.Name != nil {
			items := s.fields(loop.Items, input)
			if len(items) == 0 {
				items = append([]string{unknown}, s.parameters()...)
			}
			for _, item := range items {
				s.variables[loop.Name.Value] = item
				output += s.list(command.Do, input)
			}
			return output
		}
	}
	return s.inside(command, input)
}

// inside follows every statement and word in a node that needs no handling of its own.
func (s *shell) inside(parent syntax.Node, input string) string {
	return s.nested(func() string {
		var output strings.Builder
		syntax.Walk(parent, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.Stmt:
				output.WriteString(s.statement(node, input))
			case *syntax.Word:
				s.checkWord(s.text(node, input), false)
			default:
				return true
			}
			return false
		})
		return output.String()
	})
}

func (s *shell) call(argv []string, input string) string {
	if len(argv) == 0 {
		return ""
	}
	// The function may have been defined on a branch that is not taken, so the program is judged too.
	var output string
	if body := s.functions[argv[0]]; body != nil {
		output = s.function(body, argv, input)
	}
	return output + s.run(argv, input)
}

func (s *shell) function(body *syntax.Stmt, argv []string, input string) string {
	outer := s.arguments
	defer func() { s.arguments = outer }()
	s.arguments = argv
	return s.list([]*syntax.Stmt{body}, input)
}

func (s *shell) assign(assigns []*syntax.Assign, input string) {
	for _, assign := range assigns {
		value := s.text(assign.Value, input)
		if assign.Index != nil {
			s.inside(assign.Index, input)
		}
		if assign.Array != nil {
			for _, element := range assign.Array.Elems {
				value += strings.Join(s.fields([]*syntax.Word{element.Value}, input), " ") + " "
			}
		}
		switch {
		case assign.Name == nil: // as in export "NAME=value"
			if name, value, ok := strings.Cut(value, "="); ok {
				s.set(name, value)
			}
		case assign.Append:
			s.set(assign.Name.Value, s.variables[assign.Name.Value]+value)
		case !assign.Naked:
			s.set(assign.Name.Value, value)
		}
	}
}

func (s *shell) set(name, value string) {
	if slices.Contains(historyVariables, name) && slices.Contains([]string{"", "0", "/dev/null"}, value) {
		s.deny(clearsHistory)
	}
	s.checkWord(value, false)
	s.variables[name] = value
}

// variable returns "" for one that was never set, as it will be: commands start with no environment.
func (s *shell) variable(name string) string {
	if index, err := strconv.Atoi(name); err == nil && index >= 0 && index < len(s.arguments) {
		return s.arguments[index]
	}
	switch name {
	case "@", "*":
		return strings.Join(s.parameters(), " ")
	case "0":
		return "sh"
	case "PWD":
		return s.folder
	}
	return s.variables[name]
}

func (s *shell) parameters() []string { return s.arguments[min(1, len(s.arguments)):] }
