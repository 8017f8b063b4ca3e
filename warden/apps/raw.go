package apps

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"aromba/manifests"
	"aromba/warden/nginx"
)

// maxRawWord is half of what nginx takes, since quoting can double a word.
const maxRawWord = 2000

// raw returns the statements of a version's raw_server and raw_http as they are rendered.
func raw(v Version) (server, http []nginx.Statement, err error) {
	r, err := readRaw(v)
	return r.server, r.http, err
}

// A rawText is an app's raw nginx, judged statement by statement and changed in place.
type rawText struct {
	Version
	server, http []nginx.Statement

	// key is the manifest's, for the text being read.
	key       string
	variables map[string]origin
	// zones and upstreams lead from a name as written to the one rendered.
	zones, upstreams map[string]string

	// What it names is for [Check] to judge against the machine.
	paths      []named[string]
	ports      []named[int]
	hasSockets bool
}

// named is a value with the keys that lead to it in the manifest.
type named[Value any] struct {
	value Value
	place []string
}

// A scope is the block that a statement stands in.
type scope struct {
	level level
	// match and path are the innermost location's.
	match, path string
}

type level int

const (
	inHTTP level = 1 << iota
	inServer
	inLocation
	inIf
	inLimit // limit_except
	inUpstream

	inSite = inServer | inLocation | inIf
)

func readRaw(v Version) (r *rawText, err error) {
	r = &rawText{Version: v, variables: map[string]origin{}, zones: map[string]string{}, upstreams: map[string]string{}}
	if r.http, err = r.read("raw_http", v.App.Proxy.RawHTTP, inHTTP); err == nil {
		r.server, err = r.read("raw_server", v.App.Proxy.RawServer, inServer)
	}
	if err != nil {
		return &rawText{}, err
	}
	return r, nil
}

func (r *rawText) read(key, text string, level level) ([]nginx.Statement, error) {
	r.key = key
	statements, err := nginx.Parse(text)
	if err != nil {
		err = fmt.Errorf("its %w; mend that", err)
	} else {
		err = r.block(statements, scope{level: level})
	}
	return statements, r.App.FaultAt(err, r.place()...)
}

func (r *rawText) place() []string { return []string{"proxy", r.key} }

func (r *rawText) block(statements []nginx.Statement, in scope) error {
	for i := range statements {
		statement := &statements[i]
		inner, err := r.statement(statement, in)
		if err != nil {
			return fmt.Errorf("its line %d, %.40q: %w", statement.Line, statement.Name(), err)
		} else if inner.level == 0 {
			continue
		} else if err := r.block(statement.Block, inner); err != nil {
			return err
		}
	}
	return nil
}

// statement returns the scope of a block whose statements are still to be judged.
func (r *rawText) statement(statement *nginx.Statement, in scope) (inner scope, err error) {
	name, values := statement.Name(), statement.Words[1:]
	rule, known := directives()[name]
	switch {
	case !known:
		return inner, errors.New("this is not among the directives known to be harmless; take it out, or serve this site from an nginx file of your own")
	case rule.levels&in.level == 0 && rule.levels == inHTTP:
		return inner, errors.New("it belongs at the top of raw_http; move it there")
	case in.level == inHTTP && rule.levels != inHTTP:
		return inner, errors.New("raw_http is shared with every site, and takes only map, upstream, limit_req_zone and limit_conn_zone; move this to raw_server")
	case rule.levels&in.level == 0:
		return inner, errors.New("it cannot stand in this block; move it, or take it out")
	case slices.ContainsFunc(values, func(value string) bool { return len(value) > maxRawWord }):
		return inner, fmt.Errorf("it has a word of over %d bytes; shorten that", maxRawWord)
	case statement.IsBlock != (rule.opens != nil) || !matches(rule.shape, strings.Join(values, " ")) || !arePlain(name, values):
		return inner, fmt.Errorf("this form of it is not allowed; write it like: %s %s", name, rule.example)
	case rule.opens != nil:
		return rule.opens(r, statement, in)
	case rule.judge != nil:
		return inner, rule.judge(r, values, in)
	}
	return inner, nil
}

// arePlain refuses a newline that an escape has made, which could end a header. A page's text may have one.
func arePlain(directive string, values []string) bool {
	isPage := directive == "return" && len(values) == 2 && !strings.HasPrefix(values[0], "3")
	return isPage || manifests.IsLine(strings.Join(values, " "))
}

// patterns are compiled when first used, so that a Warden with no apps holds none of them.
var patterns sync.Map

func compiled(pattern string) *regexp.Regexp {
	found, known := patterns.Load(pattern)
	if !known {
		found, _ = patterns.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return found.(*regexp.Regexp)
}

// matches reports whether a pattern fits the whole of a text.
func matches(pattern, text string) bool { return compiled(`^(?s:` + pattern + `)$`).MatchString(text) }
