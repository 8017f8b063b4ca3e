package apps

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"aromba/manifests"
	"aromba/warden/nginx"
)

func (r *rawText) location(statement *nginx.Statement, in scope) (scope, error) {
	values := statement.Words[1:]
	inner := scope{level: inLocation, path: values[len(values)-1]}
	if len(values) == 2 {
		inner.match = values[0]
	} else if at := slices.IndexFunc(gluedMatches, func(match string) bool { return strings.HasPrefix(inner.path, match) }); at >= 0 {
		inner.match, inner.path = gluedMatches[at], inner.path[len(gluedMatches[at]):]
	}
	var err error
	switch {
	case len(values) > 2 || !matches(`|=|\^~|~\*?`, inner.match):
		err = errors.New("it takes a path or a pattern, after at most one of =, ^~, ~ and ~*; put a pattern in quotes")
	case inner.isPattern():
		err = r.pattern(&inner.path)
	case !matches(`/.*|@\w+`, inner.path):
		err = errors.New("a location begins with / or @; write it like /docs/")
	case manifests.Within(inner.path, manifests.ChallengePath):
		err = errors.New("this path is kept for getting certificates; take the location out")
	case in.level == inServer && slices.ContainsFunc(r.App.Routes, inner.repeats):
		err = fmt.Errorf("a route serves %s already; keep one of the two", inner.path)
	}
	statement.Words = []string{"location", inner.match, inner.path}
	if inner.match == "" {
		statement.Words = []string{"location", inner.path}
	}
	return inner, err
}

// gluedMatches may be written with no space after them.
var gluedMatches = []string{"=", "~*", "~"}

func (s scope) isPattern() bool { return strings.HasPrefix(s.match, "~") }

// repeats reports whether a location is one of the two that a route is rendered as, or would lie unused beside them.
func (s scope) repeats(route manifests.Route) bool {
	at := Mount{Route: route}.At()
	return s.path == at || s.path == at+"/" && s.match != "="
}

func (r *rawText) condition(statement *nginx.Statement, in scope) (inner scope, err error) {
	words := slices.Clone(statement.Words[1:])
	last := len(words) - 1
	words[0] = strings.TrimPrefix(words[0], "(")
	if words[last] = strings.TrimSuffix(words[last], ")"); words[last] == "" {
		words = words[:last]
	}
	if len(words) > 0 && words[0] == "" {
		words = words[1:]
	}
	hasVariable := len(words) > 0 && matches(`\$[A-Za-z_]\w*`, words[0])
	switch {
	// A test of any other file would tell what lies outside the app's folder.
	case len(words) == 2 && matches(`!?-[fde]`, words[0]) && words[1] == "$request_filename":
	case hasVariable && (len(words) == 1 || len(words) == 3 && matches(`!?=`, words[1])):
		err = r.texts(words, in)
	case hasVariable && len(words) == 3 && matches(`!?~\*?`, words[1]):
		err = cmp.Or(r.texts(words[:1], in), r.pattern(&words[2]))
	default:
		err = errors.New("a condition compares a variable, or is -f, -d or -e of $request_filename; write it like ($request_method = POST)")
	}
	statement.Words = slices.Concat([]string{"if", "("}, words, []string{")"})
	in.level = inIf
	return in, err
}

// The entries of types and map are no directives, but nginx obeys an include among them.

func (r *rawText) types(statement *nginx.Statement, _ scope) (scope, error) {
	for _, entry := range statement.Block {
		if entry.IsBlock || !matches(aType+`( \w+)+`, strings.Join(entry.Words, " ")) {
			return scope{}, fmt.Errorf("line %d is not a type and its endings; write it like: application/wasm wasm;", entry.Line)
		}
	}
	return scope{}, nil
}

func (r *rawText) mapping(statement *nginx.Statement, _ scope) (scope, error) {
	if len(statement.Words) != 3 || !matches(`\$\w+`, statement.Words[2]) {
		return scope{}, errors.New("it takes one word to look up and a variable; put the first in quotes")
	} else if err := r.storedText(&statement.Words[1]); err != nil {
		return scope{}, err
	}
	for _, entry := range statement.Block {
		if err := r.mapEntry(entry); err != nil {
			return scope{}, fmt.Errorf("line %d: %w", entry.Line, err)
		}
	}
	name, err := r.declare(statement.Words[2][1:], fromMap)
	statement.Words[2] = "$" + name
	return scope{}, err
}

func (r *rawText) mapEntry(entry nginx.Statement) error {
	switch words := entry.Words; {
	case !entry.IsBlock && slices.Equal(words, []string{"hostnames"}):
		return nil
	case entry.IsBlock || len(words) != 2 || strings.EqualFold(words[0], "include") || !arePlain("", words):
		return errors.New("an entry is a key and a value, and no include; write it like: default 0;")
	case strings.HasPrefix(words[0], "~"):
		return cmp.Or(r.pattern(&words[0]), r.storedText(&words[1]))
	}
	return r.storedText(&entry.Words[1])
}

func (r *rawText) upstream(statement *nginx.Statement, _ scope) (inner scope, err error) {
	written := statement.Words[1]
	statement.Words[1], err = r.ownName(written)
	r.upstreams[written] = statement.Words[1]
	return scope{level: inUpstream}, err
}
