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
	p.actions()
	p.cage()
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
	p.kinds(kinds)
}

func (p *page) kinds(kinds map[string]*kind) {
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

func (p *page) actions() {
	for _, f := range actionTable {
		p.table("[[action]]", "")
		p.text("command", f.command)
		p.list("other_spellings", f.also)
		p.list("ignored", strings.Fields(f.ignored))
		p.text("operands", f.operands)
		p.list("forced", strings.Fields(f.forced))
		p.list("environment", f.env)
		p.text("time_limit", f.limit.String())
		p.text("cannot_be_undone", f.lasting)
	}
	p.table("[actions]", "Any other package must be installed already.")
	p.list("new_packages", newPackages)
	p.list("time_services", timeServices)
	p.kinds(actionKinds)
	for _, kept := range keptServices {
		p.table("[[kept_service]]", "")
		p.text("because", kept.reason)
		p.text("from_verb", kept.verbs)
		p.list("names", strings.Fields(kept.names))
	}
}

func (p *page) cage() {
	p.table("[cage]", "No cage writes these, nor a secret place, a fence or what is unreachable.\n"+
		"# A one-off command may not name a whole system folder.")
	p.list("protected", slices.Concat(guardedPlaces.patterns, ownPrograms.patterns, mailSpools.patterns))
	p.list("system_folders", systemFolders)
	p.table("[root_trusts]", "A run that touches these, or a folder that holds them, cannot be undone.")
	for _, trusted := range trustedPlaces {
		p.list(strconv.Quote(trusted.what), trusted.places.patterns)
	}
	p.table("[needs_host]", "These cannot work in a cage, by what they need.")
	for _, row := range hostPrograms {
		p.list(strconv.Quote(row.needs), strings.Fields(row.programs))
	}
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
