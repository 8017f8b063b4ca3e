package apps

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// A unitText is a unit being written. It keeps a fault rather than write a value that systemd
// would read as more than one setting.
type unitText struct {
	strings.Builder
	fault error
}

func (u *unitText) section(name string) { fmt.Fprintf(u, "\n[%s]\n", name) }

func (u *unitText) set(key, value string) {
	if strings.ContainsFunc(value, unicode.IsControl) || strings.HasSuffix(value, `\`) {
		u.fault = fmt.Errorf("%.80q cannot be written as a unit's %s; use plain text", value, key)
		return
	}
	fmt.Fprintf(u, "%s=%s\n", key, strings.ReplaceAll(value, "%", "%%"))
}

func (u *unitText) environment(name, value string) { u.set("Environment", quoted(name+"="+value)) }

func (u *unitText) start(words ...string) { u.run("ExecStart", words...) }

func (u *unitText) run(key string, words ...string) {
	// Any other first letter could be a prefix, such as the + that keeps root's rights.
	if len(words) == 0 || !filepath.IsAbs(words[0]) {
		u.fault = fmt.Errorf("the command %.80q must begin with its program's whole path", strings.Join(words, " "))
		return
	}
	line := quoted(words[0])
	for _, word := range words[1:] {
		line += " " + quoted(strings.ReplaceAll(word, "$", "$$"))
	}
	u.set(key, line)
}

var wordEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

// quoted returns text as one word of a unit.
func quoted(text string) string { return `"` + wordEscapes.Replace(text) + `"` }

var envEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "`", "\\`", "$", `\$`)

// EnvText renders an [EnvFile], whose quoting is not a unit's.
func EnvText(variables map[string]string) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		fmt.Fprintf(&text, "%s=\"%s\"\n", name, envEscapes.Replace(variables[name]))
	}
	return text.String()
}
