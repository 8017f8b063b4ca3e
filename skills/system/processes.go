package main

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

const mostProcesses = 8

type processesInput struct {
	By   string `json:"by,omitempty" enum:"cpu,memory"`
	Name string `json:"name,omitempty"`
}

type ranking struct {
	By        string    `json:"by"`
	Name      string    `json:"name,omitempty"`
	Processes []process `json:"processes"`
	More      bool      `json:"more,omitempty"`
	Unread    unread    `json:"unread,omitzero"`
}

type process struct {
	PID  int    `json:"pid"`
	User string `json:"user"`
	// CPUPercent is of one core, and an average over the life of the process.
	CPUPercent  float64 `json:"cpu_percent"`
	MemoryBytes int64   `json:"memory_bytes"`
	Command     string  `json:"command"`
}

func topCommand(server *sdk.Server, words []string) (any, error) {
	return processes(server, processesInput{Name: strings.Join(words, " ")})
}

func processes(server *sdk.Server, input processesInput) (ranking, error) {
	by := cmp.Or(input.By, "cpu")
	order, known := map[string]string{"cpu": "--sort=-pcpu", "memory": "--sort=-rss"}[by]
	if !known {
		return ranking{}, sdk.Errorf(sdk.ErrInvalid, "processes cannot be ranked by %q; use cpu or memory", by)
	}
	// The extra lines are the header, ps itself, and one to show that there are more.
	filter := sdk.Filter{Head: mostProcesses + 3}
	if input.Name != "" {
		filter.Pattern = `^ *PID |(?i)` + regexp.QuoteMeta(input.Name)
	}
	const columns = "pid,user:32,pcpu,rss,args"
	output, err := run(server, filter, "ps", "axo", columns, order)
	if err != nil {
		return ranking{}, err
	}
	found, skipped := parseProcesses(output.Text)
	// Having only just started, ps always looks busy to itself.
	found = slices.DeleteFunc(found, func(p process) bool { return strings.Contains(p.Command, columns) })
	for i := range found {
		found[i].Command = shorten(found[i].Command, input.Name)
	}
	return ranking{by, input.Name, first(found, mostProcesses), len(found) > mostProcesses, skipped}, nil
}

func parseProcesses(text string) ([]process, unread) {
	header, body := splitHeader(text)
	return parseLines(body, func(line string) (process, bool) {
		fields := splitFields(line, len(header))
		pid, badPID := strconv.Atoi(cell(header, fields, "PID"))
		cpu, badCPU := strconv.ParseFloat(cell(header, fields, "%CPU"), 64)
		kibibytes, badRSS := strconv.ParseInt(cell(header, fields, "RSS"), 10, 64)
		found := process{pid, cell(header, fields, "USER"), cpu, kibibytes * 1024, cell(header, fields, "COMMAND")}
		return found, errors.Join(badPID, badCPU, badRSS) == nil
	})
}

func (r ranking) String() string {
	var p phrase.Page
	switch {
	case len(r.Processes) == 0:
		p.Line("No process matches %q.", r.Name)
	case r.By == "memory":
		p.Line("Most memory first")
	default:
		p.Line("Most CPU first, as an average since each one started")
	}
	for _, one := range r.Processes {
		p.Paragraph("%s", phrase.Cut(withoutFolder(one.Command), 76))
		p.Line("%.0f%% CPU, %s, %s, pid %d", one.CPUPercent, phrase.Size(one.MemoryBytes), one.User, one.PID)
	}
	if r.More && r.Name != "" {
		p.Paragraph("More match, and use less.")
	}
	r.Unread.tell(&p)
	return p.String()
}

// withoutFolder turns "/usr/bin/node /srv/app.js" into "node /srv/app.js".
func withoutFolder(command string) string {
	program, _, _ := strings.Cut(command, " ")
	if !path.IsAbs(program) {
		return command
	}
	return path.Base(program) + command[len(program):]
}
