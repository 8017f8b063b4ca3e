//go:build system

package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"aromba/internal/layout"
	"aromba/internal/testbed"
)

// Each is given a completion's file and a line, and prints what Tab offers at the end of that.
var completers = map[string]struct{ file, script string }{
	"bash": {layout.BashCompletion, `source "$0"; read -ra COMP_WORDS <<<"$1"; [[ $1 == *" " ]] && COMP_WORDS+=("")
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _aromba aromba "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; printf '%s\n' "${COMPREPLY[@]}"`},
	"zsh": {layout.ZshCompletion, `file=$0; words=("${(@s: :)1}"); CURRENT=$#words; PREFIX=$words[-1]
		_describe() { print -l -- ${(M)${(P)2}:#$PREFIX*}; }; _files() {}; () { source $file; }`},
	"fish": {layout.FishCompletion, `source $argv[1]; complete -C $argv[2]`},
}

func TestSystemManual(t *testing.T) {
	t.Parallel()
	built, err := testbed.Built()
	testbed.Must(t, err)
	run := func(words ...string) string {
		command := exec.Command(words[0], words[1:]...)
		command.Dir = t.TempDir()
		command.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + t.TempDir(), "MANWIDTH=200", "LC_ALL=C.UTF-8"}
		var complaints strings.Builder
		command.Stderr = &complaints
		output, err := command.Output()
		if err != nil || complaints.Len() > 0 {
			t.Errorf("%q: %v\n%s", words, err, &complaints)
		}
		return string(output)
	}
	page := run("man", "--warnings=w", "--local-file", filepath.Join(built.Share(), layout.ManPage))
	testbed.Has(t, page, "aromba skill install SOURCE", "--provider NAME", `biggest '{"path": "/var"}'`)
	testbed.HasNot(t, page, "skill bundle")

	for shell, completer := range completers {
		for line, want := range map[string]string{
			"aromba unin":                   "uninstall",
			"aromba --home /tmp/x skill ke": "keygen",
			"aromba skill install x --wi":   "--wider",
			"aromba status --ho":            "--home",
			"aromba skill bund":             "",
			"aromba --home sta":             "",
		} {
			offered := run(shell, "-c", completer.script, filepath.Join(built.Share(), completer.file), line)
			if first := strings.FieldsFunc(offered, func(r rune) bool { return strings.ContainsRune(":\t\n", r) }); strings.Join(first[:min(1, len(first))], "") != want {
				t.Errorf("after %q, %s offers %q, and not %q", line, shell, offered, want)
			}
		}
	}
}
