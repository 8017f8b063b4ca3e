package adoption

import (
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"aromba/warden/nginx"
)

const (
	maxIncludes = 100
	maxNesting  = 8
)

// A directive is a statement of a site, and where it stands.
type directive struct {
	words   []string
	isBlock bool
	// within is its block or, for an include, what that draws in.
	within directives
	place
}

type directives []directive

func (d directive) name() string { return d.words[0] }

// value is its first argument.
func (d directive) value() string { return append(slices.Clip(d.words), "")[1] }

// all yields the directives at every depth.
func (ds directives) all() iter.Seq[directive] {
	return func(yield func(directive) bool) {
		for _, d := range ds {
			if !yield(d) {
				return
			}
			for inner := range d.within.all() {
				if !yield(inner) {
					return
				}
			}
		}
	}
}

// find returns the first directive, at any depth, whose name is among the patterns.
func (ds directives) find(patterns string) (directive, bool) {
	for d := range ds.all() {
		if among(patterns, d.name()) {
			return d, true
		}
	}
	return directive{}, false
}

// named is like find, but returns them all, and looks into no block.
func (ds directives) named(patterns string) directives {
	return slices.DeleteFunc(ds.inlined(), func(d directive) bool { return !among(patterns, d.name()) })
}

// inlined replaces each include with what it draws in.
func (ds directives) inlined() (flat directives) {
	for _, d := range ds {
		d.within = d.within.inlined()
		if d.name() == "include" {
			flat = append(flat, d.within...)
		} else {
			flat = append(flat, d)
		}
	}
	return flat
}

func (ds directives) statements() (statements []nginx.Statement) {
	for _, d := range ds {
		statements = append(statements, d.statement())
	}
	return statements
}

func (d directive) statement() nginx.Statement {
	if d.isBlock {
		return nginx.Say(d.words...).With(d.within.statements()...)
	}
	return nginx.Say(d.words...)
}

// Ports returns the ports of this machine that a site leads to.
func Ports(site File, read func(pattern string) ([]File, error)) (ports []int) {
	c := conversion{Originals: Originals{Site: site, Read: read}}
	found, _ := c.parse(site, 0)
	for _, target := range found.targets() {
		ports = append(ports, localPort(target.value()))
	}
	return ports
}

// targets returns the directives that name a port of this machine.
func (ds directives) targets() (targets directives) {
	for d := range ds.all() {
		if among("proxy_pass server", d.name()) && localPort(d.value()) != 0 {
			targets = append(targets, d)
		}
	}
	return targets
}

// readSite reads the site with all that it includes, and refuses what no app's site can have.
func (c *conversion) readSite() (directives, error) {
	site, err := c.parse(c.Site, 0)
	if err != nil {
		return nil, err
	}
	for _, d := range site {
		if !among("server upstream map geo split_clients log_format limit_req_zone limit_conn_zone proxy_cache_path", d.name()) {
			return nil, d.refuse("%s is for all of nginx, and not for one site; adopt a file that has only the site", d.name())
		}
	}
	for d := range site.all() {
		host, _, _ := strings.Cut(strings.Replace(d.value(), "://", "", 1), "/")
		switch {
		case among("*_by_lua* lua_* perl perl_* js_*", d.name()):
			return nil, d.refuse("%s runs code inside nginx, which no app may; leave this site as it is", d.name())
		case among("fastcgi_pass uwsgi_pass scgi_pass grpc_pass memcached_pass", d.name()):
			return nil, d.refuse("%s leads to a program that no manifest can describe; leave this site as it is", d.name())
		case d.name() == "upstream" && len(d.within.named("server")) > 1:
			return nil, d.refuse("it shares the requests among %d servers, and a route leads to one; leave this site as it is", len(d.within.named("server")))
		case d.name() == "proxy_pass" && strings.Contains(host, "$") && localPort(d.value()) == 0:
			return nil, d.refuse("where this leads is known only with each request; write the address out")
		case among("proxy_pass server", d.name()) && reachesDashboard(d.value()):
			return nil, d.refuse("this is the dashboard's port, or nginx's own, which no app may lead to; use another")
		}
	}
	return site, nil
}

func (c *conversion) parse(file File, depth int) (directives, error) {
	statements, err := nginx.Parse(file.Text)
	if err != nil {
		return nil, fmt.Errorf("%s, %w; mend that first", file.Path, err)
	}
	return c.resolve(statements, file.Path, depth)
}

// resolve reads the includes. One stays an include unless it has what later versions must see or change.
func (c *conversion) resolve(statements []nginx.Statement, file string, depth int) (resolved directives, err error) {
	for _, statement := range statements {
		d := directive{words: statement.Words, isBlock: statement.IsBlock, place: place{file, statement.Line}}
		if d.name() == "include" {
			d.within, err = c.include(d, depth+1)
		} else {
			d.within, err = c.resolve(statement.Block, file, depth)
		}
		if err != nil {
			return nil, err
		}
		if _, matters := d.within.find("server* listen location proxy_pass root alias ssl_certificate* *_log disable_symlinks"); matters && d.name() == "include" {
			c.note("%s is copied in, so later edits of it do not reach this app.", d.value())
			resolved = append(resolved, d.within...)
		} else {
			resolved = append(resolved, d)
		}
	}
	return resolved, nil
}

func (c *conversion) include(d directive, depth int) (within directives, err error) {
	pattern := d.value()
	if !path.IsAbs(pattern) {
		pattern = path.Join("/etc/nginx", pattern)
	}
	files, err := c.Read(pattern)
	c.includes += max(1, len(files))
	switch {
	case err != nil:
		return nil, d.refuse("%v", err)
	case len(files) == 0 && !strings.ContainsAny(pattern, "*?["):
		return nil, d.refuse("there is no %s to include; mend that first", pattern)
	case c.includes > maxIncludes || depth > maxNesting:
		return nil, d.refuse("a site includes up to %d files, %d deep; use fewer", maxIncludes, maxNesting)
	}
	for _, file := range files {
		more, err := c.parse(file, depth)
		within = append(within, more...)
		if err != nil {
			return nil, err
		}
	}
	return within, nil
}
