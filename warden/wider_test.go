package warden

import (
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/files"
	"aromba/warden/gate"
	"aromba/warden/packages"
	"aromba/warden/policy"
	"aromba/warden/skills"
	"aromba/warden/state"
)

// A wish is a manifest, as the choice made for each of its parts.
type wish map[string]string

func (w wish) files(version int) packages.Files {
	text := fmt.Sprintf("name = 'sample'\nversion = '1.0.%d'\nsummary = 'A sample'\n", version)
	for _, key := range []string{"reads", "writes", "commands", "root_commands", "hosts"} {
		text += fmt.Sprintf("permissions.%s = [%s]\n", key, strings.Trim(w[key+" 1"]+","+w[key+" 2"], ","))
	}
	made := packages.Files{layout.SkillManifest: []byte(text + w["network"] + "\n" + w["setting"] + "\n" + w["secret"] + "\n" + w["limit"] + "\n")}
	if w["script"] != "" {
		made["scripts/look.sh"] = []byte("# summary: Looks\nls /etc\n")
	}
	return made
}

// permitted tries a fixed set of requests on the guards themselves, and knows nothing of how
// manifests are compared. The owner is taken to have filled in every setting and secret.
func permitted(t *rapid.T, top string, made packages.Files) (allowed []string) {
	var sums []byte
	for name, content := range made {
		os.MkdirAll(top+"/shelf/sample/scripts", 0o755)
		os.WriteFile(top+"/shelf/sample/"+name, content, 0o644)
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), name)
	}
	os.WriteFile(top+"/shelf/sample/"+layout.SkillSums, sums, 0o644)
	skill, err := skills.NewShelf(top+"/shelf", "", "").Get("sample", state.Copy{})
	if err != nil || skill.Fault() != nil {
		t.Fatal(err, skill.Fault())
	}
	manifest, saved := skill.Manifest, state.Skill{Settings: map[string][]string{}, Secrets: map[string]string{"api": "hunter22", "other": "hunter33"}}
	for name, setting := range manifest.Settings {
		values := map[string][]string{"path": {top + "/chosen", top + "/second"}, "url": {"https://chosen.example", "https://second.example"}, "text": {top + "/chosen", "b"}}[setting.Kind]
		saved.Settings[name] = values[:map[bool]int{true: 2, false: 1}[setting.Many]]
	}
	grant, _ := skill.Grant(saved)
	try := func(yes bool, request ...any) {
		if yes {
			allowed = append(allowed, fmt.Sprintln(request...))
		}
	}
	for _, name := range []string{"", "/log", "/log/app", "/log/app/deep", "/log2", "/log/link", "/elsewhere", "/chosen", "/second"} {
		landed, _ := files.Lands(top + name + "/file")
		try(grant.Reads(landed) == nil, "read", name)
		try(manifest.Admits(&manifests.Chore{Touches: []string{top + name}}) == nil, "touch", name)
	}
	for _, command := range policy.CommandNames() {
		try(grant.Runs(command) == nil, "run", command)
	}
	for _, action := range []string{"systemctl restart nginx", "systemctl stop nginx", "systemctl restart ssh", "docker stop db"} {
		try(manifest.Admits(&manifests.Chore{Safety: manifests.Red, Does: [][]string{strings.Fields(action)}}) == nil, "do", action)
	}
	for _, text := range []string{"https://a.example", "https://a.example:8443", "http://a.example", "https://b.example", "https://x.a.example", "https://chosen.example", "https://second.example"} {
		address, _ := url.Parse(text)
		try(gate.Pass{Hosts: grant.Hosts(), Addresses: grant.Addresses()}.Admit(address) == nil, "fetch", text)
		try(manifest.Permissions.Network && (len(grant.Hosts()) == 0 || gate.Pass{Hosts: grant.Hosts()}.Admit(address) == nil), "connect", text)
	}
	for _, secret := range grant.Secrets() {
		for _, endpoint := range secret.Endpoints {
			try(true, "send", secret.Value, secret.Header, endpoint)
		}
	}
	for name := range grant.Settings() {
		try(true, "setting", name)
	}
	try(len(grant.Scripts) > 0, "script")
	try(manifest.Limits.Time.Seconds() > 10, "take 20 s")
	try(manifest.Limits.Time.Seconds() > 30, "take 60 s")
	return allowed
}

func TestWhatPermitsMoreNeedsWider(t *testing.T) {
	flag.Set("rapid.seed", "1")
	flag.Set("rapid.checks", "40")
	d := newDesk(t)
	d.Run(testbed.PIN+"\n", "pin")
	top := d.Folder
	testbed.Must(t, os.MkdirAll(top+"/log/app", 0o755), os.Mkdir(top+"/elsewhere", 0o755), os.Symlink("../elsewhere", top+"/log/link"))
	quoted := func(prefix string, values ...string) []string {
		for i := range values {
			values[i] = fmt.Sprintf("%q", prefix+values[i])
		}
		return append(values, "")
	}
	paths := quoted(top, "", "/log", "/log/", "/log/app", "/log/app/deep", "/log2", "/log/link")
	choices := map[string][]string{
		"network": {"", "permissions.network = true"},
		"setting": {"", "settings.a.kind = 'text'", "settings.a.kind = 'path'", "settings.a = {kind = 'path', many = true}", "settings.a.kind = 'url'", "settings.b.kind = 'url'"},
		"secret": {"", "secrets.api = {host = 'a.example', header = 'X-Key'}", "secrets.api = {host = 'b.example', header = 'X-Key'}", "secrets.api = {host = 'a', header = 'X-Key'}",
			"secrets.api = {host = 'a.example', header = 'X-Other'}", "secrets.other = {host = 'a.example', header = 'X-Key'}"},
		"limit":  {"", "limits.time = '5s'", "limits.time = '20s'", "limits.time = '60s'"},
		"script": {"", "yes"},
	}
	for _, place := range []string{" 1", " 2"} {
		choices["reads"+place], choices["writes"+place] = paths, paths
		choices["commands"+place] = quoted("", "systemctl", "systemctl status", "docker ps", "docker", "du")
		choices["root_commands"+place] = quoted("", "systemctl", "systemctl restart", "systemctl restart nginx", "docker")
		choices["hosts"+place] = quoted("", "a.example", "A.example:443", "a.example:8443", "a.example:80", "b.example", "x.a.example")
	}
	parts := slices.Sorted(maps.Keys(choices))
	// change draws some parts anew, and drops a secret that is left with no host.
	change := func(t *rapid.T, from wish, parts []string) wish {
		next := maps.Clone(from)
		for _, part := range parts {
			next[part] = rapid.SampledFrom(choices[part]).Draw(t, part)
		}
		if _, err := packages.Check(next.files(0)); err != nil {
			next["secret"] = ""
		}
		return next
	}
	install := func(t *rapid.T, made packages.Files) wire.Card {
		archive, _ := made.Pack(false)
		card, err := last(d, wire.InstallSkill, wire.Install{Package: archive, Source: "/test"})
		if err != nil {
			t.Fatal(err)
		}
		return card
	}
	refused, accepted := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		ctx, old, version := context.Background(), change(t, wish{}, parts), 0
		last(d, wire.RemoveSkill, wire.SkillName{Skill: "sample"})
		pick := wire.Pick{Card: install(t, old.files(0)).ID}
		ticket, _ := wire.TryPIN.Send(ctx, d.client, wire.Digits{Pick: pick, Digits: testbed.PIN})
		if _, err := last(d, wire.AnswerCard, wire.Answer{Pick: pick, Ticket: ticket}); err != nil {
			t.Fatal(err)
		}
		for next := 1; next <= 15; next++ {
			wanted := change(t, old, rapid.SliceOfN(rapid.SampledFrom(parts), 1, 2).Draw(t, "parts"))
			had := permitted(t, top, old.files(0))
			gained := slices.DeleteFunc(permitted(t, top, wanted.files(0)), func(request string) bool { return slices.Contains(had, request) })
			card := install(t, wanted.files(next))
			switch {
			case len(gained) > 0 && !strings.Contains(card.Text, "--wider"), len(card.Choices) > 0:
				t.Fatalf("it gains %q, and was told:\n%s", gained, card.Text)
			case card.Failed && maps.Equal(old, wanted):
				t.Fatalf("the same manifest was refused:\n%s", card.Text)
			case card.Failed:
				refused++
			default:
				old, version, accepted = wanted, next, accepted+1
			}
			if now, err := wire.ShowSkill.Send(ctx, d.client, wire.SkillName{Skill: "sample"}); !now.On || now.Version != fmt.Sprint("1.0.", version) {
				t.Fatalf("1.0.%d should be running, not %+v: %v", version, now, err)
			}
		}
	})
	if refused < 100 || accepted < 100 {
		t.Errorf("%d were refused and %d accepted, so one side is hardly tested", refused, accepted)
	}
}
