package manual

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"
)

// The page has no date, so that every build of it is the same.
const pageHead = `.TH AROMBA 1 "" Aromba
.SH NAME
aromba \- %s
.SH SYNOPSIS
.B aromba
.I command
.RI [ options ]
.RI [ arguments ]
.SH DESCRIPTION
Aromba watches a server, says in Telegram or the terminal what is wrong, and fixes it on one tap.
Its abilities are sandboxed skills, which can only ask a root process, the Warden, for what their manifests name.
Every change is rehearsed first, runs in a cage, and can be undone.
.PP
A secret is prompted for, or read as a line of standard input, and never taken as an argument.
.SH OPTIONS
`

const pageFoot = `.SH ENVIRONMENT
.TP
.B AROMBA_HOME
stands for
.BR \-\-home .
.SH FILES
.TP
.I /etc/aromba
settings and secrets
.TP
.I /var/lib/aromba
the journal, skills, and what undo needs
.TP
.I /opt/aromba
the current release, and the one before it
.SH EXIT STATUS
0 means done, 1 failed or refused, and 2 misused.
.SH SEE ALSO
.BR bwrap (1),
.BR systemctl (1)
`

func page(root *cli.Command) string {
	var text strings.Builder
	fmt.Fprintf(&text, pageHead, roff(root.Usage))
	describe := func(command *cli.Command) {
		for _, option := range options(command) {
			fmt.Fprintf(&text, ".TP\n%s\n%s\n", heading(option.name, option.value), roff(option.usage))
		}
	}
	describe(root)
	text.WriteString(".SH COMMANDS\n")
	for _, command := range commands(root)[1:] {
		fmt.Fprintf(&text, ".TP\n%s\n%s\n.RS\n", heading(command.FullName(), command.ArgsUsage), roff(command.Usage))
		describe(command)
		for line := range strings.Lines(command.Description) {
			if line = strings.TrimSpace(line); line != "" {
				fmt.Fprintf(&text, ".PP\n%s\n", roff(line))
			}
		}
		text.WriteString(".RE\n")
	}
	return text.String() + pageFoot
}

func heading(name, arguments string) string {
	if arguments == "" {
		return `\fB` + roff(name) + `\fR`
	}
	return `\fB` + roff(name) + `\fR \fI` + roff(arguments) + `\fR`
}

// escapes keeps hyphens and quotes as typed, so that an example can be pasted.
var escapes = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "\n", " ")

// roff returns one line, which is never taken for a request.
func roff(text string) string { return `\&` + escapes.Replace(text) }
