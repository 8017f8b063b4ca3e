package main

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"

	"aromba/internal/dashboard"
	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/wire"
)

// A kind is one sort of thing that can be timed.
type kind struct {
	name string
	use  func(*server, row) error
	// offered asks the product for the names of all that it has.
	offered func(*server) []string
}

var (
	commands = kind{"cli", typed("aromba "), func(s *server) []string {
		return matches(`(?m)^\\fB\\&aromba ([a-z ]+)\\fR`, s.Shell("cat /opt/aromba/current/share/man/man1/aromba.1"))
	}}
	chatCommands = kind{"chat", said, func(s *server) []string { return matches(`(?m)^(/\w+)`, s.Chat("/help")) }}
	tools        = kind{"tool", typed("aromba skill call "), ofOurSkills(func(skill wire.Skill) (names []string) {
		for _, tool := range skill.Tools() {
			names = append(names, skill.Name+" "+tool.Name)
		}
		return names
	})}
	watchers = kind{"watcher", typed("aromba skill call "), ofOurSkills(func(skill wire.Skill) (names []string) {
		for _, watcher := range skill.Offer.Watchers {
			names = append(names, skill.Name+" "+watcher.Name)
		}
		return names
	})}
	rehearsals = kind{"chore", typed("aromba chore run --dry-run "), ofOurSkills(func(skill wire.Skill) []string { return skill.Chores })}
	// The model's own tools are those with no skill's name and underscore in front.
	modelTools = kind{"model", said, func(s *server) []string {
		s.Shell("aromba web on")
		defer s.Shell("aromba web off")
		found := s.Chat(`findTools {"query": "calendar"}`)
		requests := s.model.Requests()
		return matches(`"name":"([A-Za-z-]+)","description"|(?m)^(calendar-\w+):`, requests[len(requests)-1].Body+found)
	}}
	dashboardPages = kind{"page", func(s *server, r row) error { _, err := s.get(r.run); return err }, func(*server) []string { return pagePatterns() }}
)

func typed(prefix string) func(*server, row) error {
	return func(s *server, r row) error {
		if r.as != "" {
			return s.expect(r.as, r.input, r.says)
		}
		return s.expect(prefix+r.run, r.input, r.says)
	}
}

func said(s *server, r row) error {
	return s.expect("aromba chat", strings.TrimSpace(r.run+"\n"+r.input), r.says)
}

func matches(pattern, text string) (names []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		names = append(names, strings.Join(match[1:], ""))
	}
	return names
}

func ofOurSkills(namesIn func(wire.Skill) []string) func(*server) []string {
	return func(s *server) (names []string) {
		var skills []wire.Skill
		testbed.Must(s.t, json.Unmarshal([]byte(s.Shell("aromba skill list --json")), &skills))
		for _, skill := range skills {
			if skill.Ours {
				names = append(names, namesIn(skill)...)
			}
		}
		return names
	}
}

// pagePatterns leaves out the dashboard's changes, each of which makes the request of a command.
func pagePatterns() (patterns []string) {
	for _, route := range dashboard.Routes(layout.Installed, nil) {
		if pattern, isPage := strings.CutPrefix(route.Pattern, "GET "); isPage {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// covers returns the one of some names that a row times: the pattern of its page, or else the longest that it begins with.
func (r row) covers(names []string) (name string) {
	if r.kind.name == dashboardPages.name {
		routes := http.NewServeMux()
		for _, pattern := range names {
			routes.Handle(pattern, routes)
		}
		_, name = routes.Handler(httptest.NewRequest("GET", r.run, nil))
		return name
	}
	for _, other := range names {
		if strings.HasPrefix(r.run+" ", other+" ") && len(other) > len(name) {
			name = other
		}
	}
	return name
}

// checkRows ends the benchmark unless all that the product offers has a row or a reason, and each reason is for something that it offers.
func (s *server) checkRows() {
	var lacking []string
	reasons := maps.Clone(untimed)
	for _, group := range table {
		offered := group.kind.offered(s)
		if len(offered) == 0 {
			s.t.Fatalf("the product offers nothing of the kind %s; mend how that list is read", group.kind.name)
		}
		for _, name := range offered {
			key := group.kind.name + "/" + name
			delete(reasons, key)
			if untimed[key] == "" && !slices.ContainsFunc(everything(), func(r row) bool {
				return r.kind.name == group.kind.name && r.covers(offered) == name
			}) {
				lacking = append(lacking, key)
			}
		}
	}
	if len(lacking)+len(reasons) > 0 {
		s.t.Fatalf("nothing times %q, and reasons are left over for %q; give each a row or a reason in cmd/bench/everything_table.go", lacking, slices.Sorted(maps.Keys(reasons)))
	}
}
