package policy

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Render returns the tables as TOML, for people to read. Nothing reads it back.
func Render() string {
	var p page
	p.WriteString("# Aromba's command policy. These tables are compiled in: editing this file changes nothing.\n" +
		"# A command is allowed if it fits [[allow]], denied if it fits [[deny]] or names a secret or\n" +
		"# a fenced path, and otherwise asked.\n")
	p.table("[limits]", "Past these, a command is denied.")
	fmt.Fprintf(&p, "length = %d\nnesting = %d\nunfolded = %d\n", MaxLength, MaxNesting, maxWork)
	p.allowed()
	p.denied()
	p.places()
	return p.String()
}

type page struct{ strings.Builder }

func (p *page) allowed() {
	for _, f := range allowed {
		p.table("[[allow]]", "")
		p.text("command", f.name)
		p.list("other_verbs", f.also)
		p.list("flags", strings.Fields(f.flags))
		p.text("operands", f.operands)
		p.text("needs", f.needs)
		p.list("forced", f.forced)
		p.text("unless_given", f.fallback.String())
		p.list("denied_if_fenced", f.reads)
	}
	p.table("[cat]", "All that cat reads.")
	p.list("files", slices.Concat(systemFiles, kernelFiles))
	p.table("[programs]", "Where allowed programs are looked for.")
	p.list("folders", programFolders)
	for _, program := range slices.Sorted(maps.Keys(otherFolders)) {
		p.list(program, otherFolders[program])
	}
	p.table("[values]", "What each kind of value must match, as a whole.")
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		fmt.Fprintf(p, "# %s\n%s = '%s'\n", kinds[name].meaning, name, kinds[name].pattern)
	}
}

func (p *page) denied() {
	deny := func(reason string) {
		p.table("[[deny]]", "")
		p.text("because", reason)
	}
	for _, d := range denied {
		deny(d.reason)
		p.list("programs", strings.Fields(d.programs))
		p.text("when", d.when)
	}
	deny(runsDownload)
	p.list("from", networkers)
	p.list("into", slices.Concat(shells, interpreters))
	deny(sendsSecret)
	p.list("into", senders)
	deny(writesGuarded)
	p.list("writes", guardedPlaces.patterns)
	deny(shutsDown)
	p.list("writes", powerPlaces.patterns)
	deny(writesDevice)
	p.list("except", harmlessDevices.patterns)
	deny(clearsHistory)
	p.list("empties", historyVariables)

	p.table("[shell]", "What the deny list knows of other programs and folders.")
	p.list("wrappers", slices.Sorted(maps.Keys(wrappers)))
	p.list("writers", slices.Compact(slices.Sorted(slices.Values(slices.Concat(
		strings.Fields(writesEvery+" "+writesLast+" "+writesInPlace+" dd"), slices.Collect(maps.Keys(outputFlags)))))))
	p.list("never_removed", vitalFolders)
}

func (p *page) places() {
	p.table("[secrets]", "A place covers all below it, and without a leading slash is found at any depth.\n"+
		"# In a name, * is any text and # is a digit. Names apply to files, not folders.")
	p.list("places", secretPlaces.patterns)
	p.list("names", secretNames)
	p.table("[unreachable]", "No permission reaches these.")
	p.list("places", unreachablePlaces.patterns)
	p.list("names", unreachableNames)
	p.list("except", slices.Concat(kernelFiles, kernelLinks.patterns))
	p.table("[public]", "Where a file's name counts for nothing.")
	p.list("dependencies", dependencyPlaces.patterns)
	p.list("system", systemPlaces.patterns)
	p.list("not_system", ownersPlaces.patterns)
}

func (p *page) table(header, comment string) {
	if comment != "" {
		p.WriteString("\n# " + comment)
	}
	p.WriteString("\n" + header + "\n")
}

func (p *page) text(key, value string) {
	if value != "" {
		fmt.Fprintf(p, "%s = %q\n", key, value)
	}
}

// list writes an array on one line if it fits, and otherwise filled like a paragraph.
func (p *page) list(key string, values []string) {
	const width = 100
	var lines []string
	for _, value := range values {
		value = strconv.Quote(value)
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(value) < width {
			lines[last] += ", " + value
		} else {
			lines = append(lines, value)
		}
	}
	if len(lines) == 1 {
		fmt.Fprintf(p, "%s = [%s]\n", key, lines[0])
	} else if len(lines) > 1 {
		fmt.Fprintf(p, "%s = [\n  %s,\n]\n", key, strings.Join(lines, ",\n  "))
	}
}
