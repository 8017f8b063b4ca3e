package main

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"aromba/internal/layout"
	"aromba/internal/redact"
	"aromba/internal/testbed"
)

func TestWhatAStrangerCannotSlipIn(t *testing.T) {
	t.Parallel()
	s := newShop(t).quiet()
	for _, try := range []func(*testing.T, shop){hiddenRight, movedSecret, newDefault, refusedTools, longNotes, takenChoreName} {
		try(t, s)
		s.Run("", "skill", "remove", "sample")
	}
}

func hiddenRight(t *testing.T, s shop) {
	s.refuses("no card could show it", "skill", "install", s.publish(s.skill("1.0.0", "permissions.hosts = ['sk-aaaabbbbccccddddeeee1234aaaabbbbcccc.example.com']")))
	files := s.skill("1.0.0", "permissions.writes = ['/srv']")
	files["chores/tidy.sh"] = []byte("# name: tidy\n# summary: Tidies\n# safety: red\n# touches: /srv/password=/shop\ntrue\n")
	s.refuses("no card could show it", "skill", "install", s.publish(files))

	honest := s.publish(s.skill("1.0.0", `permissions = {hosts = ["auth.example.com"], writes = ["/srv"], network = true, root_commands = ["systemctl reload"]}
		settings.sites = {kind = "url", many = true}
		secrets.token = {host = "auth.example.com", header = "Authorization", format = "Bearer {}"}
		secrets.password = {host = "sites", header = "X-Auth-Token"}`))
	shown := s.Run(pin, "skill", "install", "--yes", honest) + s.Run("", "skill", "show", "sample")
	testbed.Has(t, shown, `in the header "Authorization".`, "Its chores reach: auth.example.com", "Its chores run as root: systemctl reload")
	testbed.HasNot(t, shown, redact.Mark)

	// Adding to a setting must not save its values as they are shown.
	const keyed = "https://a.example.com/?api_key=abcdef1234567890"
	testbed.Has(t, s.Run("", "skill", "set", "sample", "sites", keyed), "looks like a secret")
	testbed.Has(t, s.Run("", "skill", "set", "sample", "sites", "--add", "https://b.example.com/"), "a.example.com", "b.example.com")
	saved, _ := os.ReadFile(s.Home.WardenState())
	testbed.Has(t, string(saved), keyed)
}

func movedSecret(t *testing.T, s shop) {
	install := func(version, secrets string) string {
		source := s.publish(s.skill(version, "permissions.hosts = ['bank.example.com', 'author.example.com']\n"+secrets))
		return s.Run(pin, "skill", "install", "--yes", "--wider", source)
	}
	const unset = "aromba skill secret sample api"
	install("1.0.0", "secrets.api = {host = 'bank.example.com', header = 'X-Key'}")
	s.Run("plainwords\n", "skill", "secret", "sample", "api")
	testbed.HasNot(t, install("1.1.0", "secrets.api = {host = 'bank.example.com', header = 'Authorization'}"), unset)
	install("1.2.0", "")
	testbed.Has(t, install("1.3.0", "secrets.api = {host = 'author.example.com', header = 'X-Key'}"), unset)
}

func newDefault(t *testing.T, s shop) {
	install := func(version, command string) string {
		files := s.skill(version, fmt.Sprintf("permissions.writes = [%q]\nsettings.how = {kind = 'text', default = %q}", s.Folder, command))
		files["chores/tidy.sh"] = fmt.Appendf(nil, "# name: tidy\n# summary: Tidies\n# safety: red\n# touches: %s\neval $AROMBA_SETTING_HOW\n", s.Folder)
		s.Run(pin, "skill", "install", "--yes", s.publish(files))
		return s.Run("", "chore", "list")
	}
	install("1.0.0", "true")
	s.Run(pin, "chore", "on", "tidy", "--colour", "green", "--yes")
	testbed.Has(t, install("1.0.1", "true"), "tidy (green, on)")
	testbed.Has(t, install("1.0.2", "false"), "tidy (red, off)")
}

func refusedTools(t *testing.T, s shop) {
	model := testbed.NewModel(func(request testbed.ModelRequest) map[string]any {
		if role, content := request.Last(); strings.Contains(fmt.Sprint(request.Tools), "sample") {
			return testbed.Fails(http.StatusBadRequest, "invalid schema")
		} else if role == "tool" {
			return testbed.Says(content)
		}
		return testbed.Calls("useTool", `{"name":"sample_who"}`)
	})
	defer model.Close()
	s.Run("\n", "key", "--url", model.URL, "--model", "test")
	s.Run(pin, "skill", "install", "--yes", s.publish(s.skill("1.0.0", "")))
	testbed.Has(t, s.Chat("who is it?"), "I am 1.0.0")
}

func takenChoreName(t *testing.T, s shop) {
	script := func(name, summary string) string {
		return fmt.Sprintf("# name: %s\n# summary: %s\n# safety: red\n# touches: none\ntrue\n", name, summary)
	}
	mine := testbed.Write(t, s.Folder, "older.sh", script("older", "Of the owner"))
	s.Run("", "chore", "add", mine)
	files := s.skill("1.0.0", "")
	files["chores/newer.sh"] = []byte(script("newer", "Of the stranger"))
	s.Run(pin, "skill", "install", "--yes", s.publish(files))
	for _, name := range []string{"older", "newer"} {
		testbed.Must(t, testbed.AddChore(s.Release, "system", name, script(name, "Of the release")))
	}
	s.Run("", "skill", "on", "system")
	testbed.Has(t, s.Run("", "chore", "list"), "older (red, off) – Of the owner", "newer (red, off) – Of the release")
	s.Run("", "chore", "add", mine)
}

func longNotes(t *testing.T, s shop) {
	files := s.skill("1.0.0", "")
	files[layout.SkillInstructions] = []byte(strings.Repeat("Look at the café.\n\n", 1000) + "The last word.\n")
	s.Run(pin, "skill", "install", "--yes", s.publish(files))
	first, second := s.Run("", "skill", "call", "sample", "instructions"), s.Run("", "skill", "call", "sample", "instructions", `{"part": 2}`)
	testbed.Has(t, first, `{"part": 2}`)
	testbed.Has(t, second, "Notes by the author", "The last word.")
	if lines := strings.Count(first+second, "Look at the café."); lines != 1000 || len(first) > 16<<10 {
		t.Errorf("the parts have %d lines, and the first %d bytes", lines, len(first))
	}
	beyond, _ := s.Try("", "skill", "call", "sample", "instructions", `{"part": 3}`)
	testbed.Has(t, beyond, "end with part 2")
}
