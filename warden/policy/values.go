package policy

import (
	"regexp"
	"strings"
	"sync"
)

// A kind is what a flag's value or an operand may look like.
type kind struct {
	meaning  string // completes "it must be ..."
	pattern  string
	compiled func() *regexp.Regexp
}

func newKind(meaning, pattern string) *kind {
	return &kind{meaning, pattern, sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("^(?:" + pattern + ")$")
	})}
}

func (k *kind) accepts(word string) bool { return k.compiled().MatchString(word) }

const (
	namePattern = `\w[\w.@+-]*`

	// A command line in any other column, or with a width, would be cut ahead of redaction.
	commandColumn = `(args|cmd|command)`
	plainColumn   = `(pid|ppid|pgid|sid|tid|lwp|spid|nlwp|thcount|[er]?user|uname|[er]?uid|group|gid|u?comm|` +
		`[p%]cpu|[p%]mem|c|rss|rsz|vsz|vsize|sz|size|s|stat|state|ni|nice|pri|psr|cls|tt|tty|wchan|unit|` +
		`start|lstart|stime|start_time|etimes?|times?|cputimes?|maj_flt|min_flt|oom|oomadj)`

	// No host names: looking one up would send a word of the caller's choosing off the machine.
	socketTerm = `(state|exclude|all|connected|synchronized|established|listening|syn-sent|syn-recv|` +
		`fin-wait-[12]|time-wait|close-wait|last-ack|closing|closed|[sd]port|src|dst|and|or|not|` +
		`eq|ne|[gl][te]|[=!<>]=?|[()]|\d+|:\w+|(\d+\.\d+\.\d+\.\d+|\[[0-9a-f:]+\]|\*)(/\d+)?(:\w+)?)`
)

var pathKind = newKind("an absolute path without ..", `/[^\x00-\x1f]*`)

var kinds = map[string]*kind{
	"BOOT":   newKind("a boot's number or id", `[+-]?\d+|[0-9a-f]{32}|all`),
	"COUNT":  newKind("a number", `\d{1,9}`),
	"COUNTS": newKind("numbers, with commas between", listOf(`\d+`)),
	"COLUMNS": newKind("known columns, with a command line only last and without a width",
		`(`+plainColumn+`(:\d\d?)?=?,)*(`+plainColumn+`(:\d\d?)?|`+commandColumn+`)=?`),
	"CURSOR": newKind("a journal cursor", `[0-9a-z=;]+`),
	"FILTER": newKind("a filter on status, health, name, id or image",
		`(status|health|exited|name|id|ancestor|reference|dangling)=[\w.:/@^$*-]+`),
	"IMAGE": newKind("an image's name", `\w[\w.:/@*-]*`),
	"JSON":  newKind("json, not a template", `json`),
	"LINES": newKind("a number, or all", `\d{1,9}|all`),
	"MATCH": newKind("a match on a unit, program, process, user or priority",
		`(_SYSTEMD_UNIT|UNIT|SYSLOG_IDENTIFIER|SYSLOG_FACILITY|CONTAINER_NAME|_COMM|_PID|_UID|_TRANSPORT|PRIORITY)=`+
			namePattern+`|\+`),
	"NAME":       newKind("a plain name", namePattern),
	"NAMES":      newKind("plain names, with commas between", listOf(namePattern)),
	"ORDER":      newKind("known columns other than the command line", listOf(`[+-]?`+plainColumn)),
	"PATH":       pathKind,
	"PRIORITY":   newKind("a priority, or a range of them", `\w+(\.\.\w+)?`),
	"PROPERTIES": newKind("among the fixed properties", listOf(`(`+strings.ReplaceAll(unitProperties, ",", "|")+`)`)),
	"SIZE":       newKind("a size such as 1, M or 4K", `\d+|\d*[kKMGT](i?B)?`),
	"SOCKETS":    newKind("a filter on states, ports and numeric addresses", ` *`+socketTerm+`( +`+socketTerm+`)* *`),
	"STYLE":      newKind("a plain text style such as short-iso or cat", `short(-[a-z-]+)?|cat|with-unit`),
	"TIME":       newKind("a time", `[\w@+-][\w :.+-]*`),
	"UNIT":       newKind("a unit's name or pattern", `[\w*][\w.:@*?\\-]*`),
}

func listOf(pattern string) string { return pattern + "(," + pattern + ")*" }
