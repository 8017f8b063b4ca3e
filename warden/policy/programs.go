package policy

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A wrapper is a program that runs the command in its arguments.
type wrapper struct {
	valued string // its flags that take a value
	skips  int    // operands that come before the command
	script string // its flags whose value is a line of shell
	folder string // its flags whose value is the folder to start in
	joins  bool   // its operands are joined and given to a shell
}

var wrappers = map[string]wrapper{
	"builtin": {}, "busybox": {}, "toybox": {}, "command": {}, "nohup": {}, "setsid": {}, "unshare": {},
	"chroot":      {skips: 1},
	"chrt":        {skips: 1},
	"doas":        {valued: "-u -C"},
	"env":         {valued: "-u --unset -a --argv0", script: "-S --split-string", folder: "-C --chdir"},
	"exec":        {valued: "-a"},
	"flock":       {valued: "-w --timeout -E", skips: 1, script: "-c --command"},
	"ionice":      {valued: "-c --class -n --classdata"},
	"nice":        {valued: "-n --adjustment"},
	"nsenter":     {valued: "-t --target"},
	"pkexec":      {valued: "--user"},
	"runuser":     {valued: "-u --user -g -s", script: "-c --command"},
	"script":      {skips: 1, script: "-c --command"},
	"ssh":         {valued: "-b -c -D -E -F -i -J -l -L -o -p -R -S -W", skips: 1, joins: true},
	"stdbuf":      {valued: "-i -o -e --input --output --error"},
	"strace":      {valued: "-e -o -p -s"},
	"su":          {valued: "-s --shell -g --group", skips: 1, script: "-c --command --session-command"},
	"sudo":        {valued: "-u --user -g --group -p --prompt -h --host -C -r -t -T -U", folder: "-D --chdir"},
	"systemd-run": {valued: "-u --unit -p --property -E --setenv --uid --on-active --on-calendar"},
	"taskset":     {skips: 1},
	"time":        {valued: "-f --format -o --output"},
	"timeout":     {valued: "-s --signal -k --kill-after", skips: 1},
	"watch":       {valued: "-n --interval", joins: true},
}

var (
	shells       = strings.Fields("sh bash dash ash zsh ksh mksh fish csh tcsh rbash source .")
	interpreters = strings.Fields("python python#* perl ruby node nodejs php php#* lua")
	// networkers' output is a download, and their input leaves the machine.
	networkers = strings.Fields("curl wget wget2 fetch aria2c http https lynx nc ncat netcat socat telnet")
	senders    = slices.Concat(networkers, strings.Fields("ssh mail mailx sendmail"))
)

// run follows one program, and through it any command that it would start.
func (s *shell) run(argv []string, input string) string {
	if len(argv) == 0 || !s.spend(stepCost+len(argv)) {
		return ""
	}
	program, args := path.Base(argv[0]), argv[1:]
	carried := marksIn(input) + marksIn(args...)
	if strings.Contains(argv[0], download) {
		s.deny(runsDownload)
	}
	if strings.Contains(carried, environment) && slices.Contains(senders, program) {
		s.deny(sendsSecret)
	}
	s.checkWord(argv[0], false)
	s.noteHost(program, args)

	if follow := s.follower(program); follow != nil {
		return s.nested(func() string { return follow(args, input) })
	}
	s.checkDenials(program, args)
	s.checkArguments(program, args)
	if matchAny(interpreters, program) {
		s.interpret(args, input)
	}
	if output, known := s.imitate(program, args, input); known {
		return output
	}
	return unknown + carried
}

// follower returns the step for a program that starts other commands, or nil.
func (s *shell) follower(program string) func(args []string, input string) string {
	if w, ok := wrappers[program]; ok {
		return func(args []string, input string) string {
			if program == "command" || program == "builtin" {
				return s.unwrap(program, w, args, input)
			}
			return s.apart(func() string { return s.unwrap(program, w, args, input) })
		}
	}
	switch {
	case slices.Contains(shells, program):
		return s.subshell
	case program == "find":
		return s.find
	case program == "xargs", program == "parallel":
		return s.xargs
	case program == "eval":
		return func(args []string, input string) string {
			return s.script(strings.Join(skim(args, "", false).operands, " "), input)
		}
	case program == "trap":
		return func(args []string, _ string) string { return s.script(skim(args, "", false).operand(0), "") }
	case program == "at", program == "batch":
		return func(_ []string, input string) string { return s.script(input, "") }
	}
	return nil
}

func (s *shell) unwrap(program string, w wrapper, args []string, input string) string {
	valued := w.valued + " " + w.script + " " + w.folder
	r := skim(args, valued, false)
	for skips := w.skips; len(r.operands) > 0 && (skips > 0 || r.operands[0] == "-"); {
		if r.operands[0] != "-" {
			skips--
		}
		rest := skim(r.operands[1:], valued, false)
		r = reading{append(r.options, rest.options...), rest.operands}
	}
	if program == "runuser" && !r.has("-u", "--user") {
		return s.unwrap("su", wrappers["su"], args, input)
	}
	scripts := r.values(strings.Fields(w.script)...)
	command := r.operands
	for !w.joins && len(command) > 0 && assignment.MatchString(command[0]) {
		name, value, _ := strings.Cut(command[0], "=")
		s.set(name, value)
		command = command[1:]
	}
	for _, word := range args[:len(args)-len(command)] {
		if len(scripts) == 0 || !strings.HasSuffix(word, scripts[0]) {
			s.checkWord(word, looksLikeFile(word))
		}
	}
	for _, folder := range r.values(strings.Fields(w.folder)...) {
		s.folder = s.resolve(folder)
	}

	switch {
	case program == "command" && r.has("-v", "-V"):
		return strings.Join(command, "\n")
	case program == "sudo" && r.has("-e", "--edit"):
		return s.run(append([]string{"sudoedit"}, command...), input)
	case len(scripts)+len(command) == 0 && program == "env":
		return environment
	case len(scripts)+len(command) == 0: // su, sudo -i and their kin start a shell
		return s.script(input, "")
	case len(scripts) == 0 && program == "su":
		return s.subshell(command, input)
	case len(scripts) > 0 || w.joins:
		return s.script(strings.Join(append(scripts, command...), " "), input)
	}
	return s.run(command, input)
}

var assignment = regexp.MustCompile(`^\w+=`)

// subshell follows a shell to wherever its script comes from.
func (s *shell) subshell(args []string, input string) string {
	args = slices.Clone(args)
	for i, word := range args {
		if word == "+o" || word == "+e" || word == "+x" || word == "+u" {
			args[i] = "-" + word[1:]
		}
	}
	r := skim(args, "-o -O --rcfile --init-file", false)
	return s.apart(func() string {
		s.arguments = r.operands
		switch file := r.operand(0); {
		case r.has("-c"):
			s.arguments = s.parameters()
			return s.script(file, input)
		case r.has("-s") || isStandardInput(file):
			return s.script(input, "")
		default:
			s.checkArguments("", args)
			s.checkPath(file, true)
			return s.script(contentOf(file), input)
		}
	})
}

// interpret cannot read another language, but can tell where the program comes from.
func (s *shell) interpret(args []string, input string) {
	r := skim(args, "-c -e -E -r -m", false)
	code := r.values("-c", "-e", "-E", "-r", "-m")
	if len(code) == 0 && isStandardInput(r.operand(0)) {
		code = []string{input}
	} else if len(code) == 0 {
		code = []string{contentOf(r.operand(0))}
	}
	if strings.Contains(marksIn(code...), download) {
		s.deny(runsDownload)
	}
}

func (s *shell) xargs(args []string, input string) string {
	r := skim(args, "-a --arg-file -d --delimiter -E -I -j -L -n --max-args -P --max-procs -s", false)
	for _, file := range r.values("-a", "--arg-file") {
		s.checkPath(file, true)
	}
	input = strings.ReplaceAll(input, gap, "\n")
	if len(r.operands) == 0 {
		return input
	}
	placeholder := "{}"
	for _, given := range r.values("-I") {
		placeholder = given
	}
	switch {
	case r.has("-I", "-i", "--replace"):
		return s.runEach(r.operands, placeholder, strings.Split(strings.TrimSpace(input), "\n"))
	case r.has("-0", "--null", "-d", "--delimiter"):
		return s.run(slices.Concat(r.operands, strings.Split(strings.TrimSpace(input), "\n")), "")
	}
	return s.run(slices.Concat(r.operands, strings.Fields(input)), "")
}

// runEach runs a command once for each item, which takes the placeholder's place.
func (s *shell) runEach(command []string, placeholder string, items []string) (output string) {
	for _, item := range items {
		if item == "" {
			item = unknown
		}
		argv := make([]string, len(command))
		for i, word := range command {
			if !s.spend(len(word) + len(item)*strings.Count(word, placeholder)) {
				return ""
			}
			argv[i] = strings.ReplaceAll(word, placeholder, item)
		}
		output += s.run(argv, "")
	}
	return output
}
