package manifests

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const heading = `name = "slow-pages"
version = "1.0.0"
summary = "Finds the slowest pages in the nginx log"
`

const example = "# skill.toml\n" + heading + `
[permissions]            # each optional; absent means none
reads = ["/var/log/nginx"]
commands = ["systemctl status"]
writes = ["/var/cache/nginx"]
root_commands = ["systemctl"]
hosts = ["api.example.com"]
network = false          # for its chores

[settings.log]           # the owner fills it in; kinds: text, number, path, url
kind = "path"

[secrets.api]            # added by the Warden; a run from a folder takes it from AROMBA_SECRET_API
host = "api.example.com" # or the name of a url setting
header = "Authorization"
format = "Bearer {}"
`

func TestExampleInEverySpelling(t *testing.T) {
	want := &Skill{Name: "slow-pages", Version: "1.0.0", Summary: "Finds the slowest pages in the nginx log",
		Permissions: Permissions{Reads: []string{"/var/log/nginx"}, Commands: []string{"systemctl status"},
			Writes: []string{"/var/cache/nginx"}, RootCommands: []string{"systemctl"}, Hosts: []string{"api.example.com"}},
		Settings: map[string]Setting{"log": {Kind: PathSetting}},
		Secrets:  map[string]Secret{"api": {"api.example.com", "Authorization", "Bearer {}"}}}
	for name, changes := range map[string][]string{
		"as it is":       nil,
		"Windows":        {"\n", "\r\n", "# skill", "\ufeff# skill"},
		"bare returns":   {"\n", "\r"},
		"keys":           {"[permissions]", "[Permissions]", "reads", "READS", "name =", "Name ="},
		"values":         {"api.example", "API.Example", `"path"`, `"Path"`},
		"loose paths":    {"/var/log/nginx", " /var//log/./nginx/", "systemctl status", "systemctl  status "},
		"inline, dotted": {"[settings.log] ", "[settings]\nlog = {kind = 'path'}", "kind = \"path\"", ""},
	} {
		got, err := ParseSkill([]byte(strings.NewReplacer(changes...).Replace(example)))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestLimits(t *testing.T) {
	got, err := ParseSkill([]byte(heading + "[limits]\ntime = \"1M 30S\"\nmemory = \"128 mib\"\n"))
	if err != nil || got.Limits.Time.Duration != 90*time.Second || got.Limits.Memory.Bytes != 128<<20 {
		t.Errorf("got %+v, %v", got, err)
	}
}

// Each of these follows the heading, so it begins on line 4.
var faults = []struct{ text, where, nextStep string }{
	{`author = "Ann"`, `line 4: author: "author" is not a known key`, "use one of name, version"},
	{"[permissions]\nread = []", "line 5: permissions.read", "use one of reads, commands"},
	{"[permission]\nreads = []", "line 4: permission", "use one of name"},
	{"[settings.log]\ntype = 'path'", "line 5: settings.log.type", "use one of kind"},
	{`"\u001b[2J" = 1`, `line 4: "\x1b[2J"`, "use one of"},
	{"[permissions]\nreads = []\nReads = ['/']", "line 6: permissions.Reads", "keep one"},
	{"[permissions]\nreads = []\nreads = ['/']", "line 6", "write each key once"},
	{"[permissions]\n[permissions]\nreads = []", "line 5", "under its first heading"},
	{"[permissions]\rreads = '/srv'\r", "line 5: permissions.reads", "write a list"},
	{"[permissions]\nreads = [“/srv”]", "line 5: unexpected character U+201C '“'", "straight quotes"},
	{"[permissions]\n\u00a0reads = []", "line 5: it has a no-break", "plain space"},
	{"[permissions]\nreads\u00a0= []", "line 5: it has a no-break", "plain space"},
	{"[permissions]\nreads = ['/é',\u202f'/b']", "line 5: it has a no-break", "(U+202F)"},
	{"[permissions]\nreads = '/srv'", "line 5: permissions.reads", "write a list"},
	{"[permissions]\nreads = [1]", "line 5: permissions.reads", "text in quotes"},
	{"[permissions]\nnetwork = 'yes'", "line 5: permissions.network", "true or false"},
	{"[[permissions]]", "line 4: permissions", "write a [table]"},
	{"[permissions]\nreads = [\n'/srv',\n'logs',\n]", "line 7: permissions.reads", "write it from the top"},
	{"permissions.writes = ['/srv/../etc']", "line 4: permissions.writes", "write the path that it leads to"},
	{"permissions = {reads = ['/srv/*.log']}", "line 4: permissions.reads", "name the folder"},
	{`permissions.reads = ["/etc\r/srv"]`, "line 4: permissions.reads", "control character"},
	{"permissions.commands = ['df; id']", "line 4: permissions.commands", `write it like "df"`},
	{"permissions.hosts = ['https://example.com']", "line 4: permissions.hosts", "no scheme"},
	{"permissions.hosts = ['example.com:99999']", "line 4: permissions.hosts", "from 1 to 65535"},
	{"[limits]\ntime = 30", "line 5: limits.time", "with its unit"},
	{"[limits]\ntime = 'soon'", "line 5", `write it like "30s"`},
	{"[limits]\ntime = '1h'", "line 5: limits.time", "ask for less"},
	{"[limits]\nmemory = '1,5GB'", "line 5", `write it like "128MiB"`},
	{"[limits]\nmemory = '2GiB'", "line 5: limits.memory", "ask for less"},
	{"[limits]\nmemory.bytes = -1", "line 5: limits.memory.bytes", "with its unit"},
	{"[settings.log]\nkind = 'folder'", "line 5: settings.log.kind", "use text, number"},
	{"[settings.log]\nmany = true", "line 4: settings.log.kind", "use text, number"},
	{"[settings.my-log]\nkind = 'path'", "line 4: settings.my-log", "underscores"},
	{"[secrets.api]\nheader = 'A'\nhost = 'example.com'", "line 6: secrets.api.host", "add it there"},
	{"permissions.hosts = ['a']\n[secrets.api]\nhost = 'a'\nheader = 'A: b'", "line 7: secrets.api.header", "write it like"},
	{"permissions.hosts = ['a']\n[secrets.api]\nhost = 'a'\nheader = 'A'\nformat = \"{}\\nB: c\"", "line 8: secrets.api.format", "one line"},
	{"permissions.hosts = ['2130706433']", "line 4: permissions.hosts", "not a plain IP address"},
	{"permissions.hosts = ['a']\nsecrets.api = {host = 'a:8443', header = 'A'}", "line 5: secrets.api.host", "add it there"},
	{"permissions.hosts = ['a']\nsettings.a.kind = 'url'\nsecrets.api = {host = 'a:443', header = 'A'}", "line 6: secrets.api.host", "rename the setting"},
	{"permissions.reads = [" + strings.Repeat("'/a',", 33) + "]", "line 4: permissions.reads", "more than 32"},
	{"permissions.reads = ['/" + strings.Repeat("a", 260) + "']", "line 4: permissions.reads", "a shorter one"},
	{numbered(33, "settings.s%02d.kind = 'text'\n"), "line 36: settings.s32", "more than 32"},
	{"[settings.log]\nkind = 'path'\ndefault = '/root'", "line 6: settings.log.default", "under [permissions]"},
	{"[settings.site]\nkind = 'url'\ndefault = 'https://example.com'", "line 6: settings.site.default", "under [permissions]"},
	{"[settings.days]\nkind = 'number'\ndefault = 'ten'", "line 6: settings.days.default", "not a number"},
	{"[settings.days]\nkind = 'number'\ndefault = nan", "line 6: settings.days.default", "not a number"},
	{"[settings.word]\nkind = 'text'\ndefault = ['a']", "line 6: settings.word.default", "text in quotes, or a number"},
	{"[settings.word]\nkind = 'text'\ndefault = \"a\\nb\"", "line 6: settings.word.default", "one line"},
	{"permissions.hosts = ['a']\n" + numbered(9, "secrets.s%d = {host = 'a', header = 'A'}\n"), "secrets.s8", "more than 8"},
	{numbered(17, asset("a%02d", "https://a", 1, "")), "assets.a16", "more than 16"},
	{asset("../a", "https://a", 1, ""), "line 4: assets.../a", "plain file name"},
	{asset("a", "http://a", 1, ""), "line 5: assets.a.url", "use an https address"},
	{asset("a", "http://10.0.0.1", 1, ""), "line 5: assets.a.url", "use an https address"},
	{asset("a", "https://ann:pw@a", 1, ""), "line 5: assets.a.url", "no password"},
	{asset("a", "file:///etc/hosts", 1, ""), "line 5: assets.a.url", "like https://"},
	{asset("a", "https://a", 0, ""), "line 6: assets.a.size", "from 1 to"},
	{asset("a", "https://a", MaxAsset+1, ""), "line 6: assets.a.size", "4 GiB"},
	{asset("a", "https://a", 1, "via = ['*.a']"), "line 8: assets.a.via", "no scheme"},
	{asset("a", "https://a", 1, "via = ['a', 'b', 'c', 'd', 'e']"), "line 8: assets.a.via", "more than 4"},
	{"[assets.a]\nurl = 'https://a'\nsha256 = 'abc'", "line 6: assets.a.sha256", "64 hex digits"},
	{"[assets.model.bin]\nurl = 'https://a'", "line 4: assets.model.bin", "a name with a dot needs quotes"},
	{"# caf\xe9", "not UTF-8", "save it as UTF-8"},
	{strings.Repeat("#", MaxSize), "64 KiB", "shorten it"},
}

func numbered(count int, format string) (text string) {
	for i := range count {
		text += fmt.Sprintf(format, i)
	}
	return text
}

func TestFaultsNameTheLineAndTheNextStep(t *testing.T) {
	expect := func(text, where, nextStep string) {
		for _, text := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			if _, err := ParseSkill([]byte(text)); !strings.Contains(fmt.Sprint(err), where) || !strings.Contains(fmt.Sprint(err), nextStep) {
				t.Errorf("%.200q: got %v; want %q and %q", text, err, where, nextStep)
			}
		}
	}
	for _, c := range faults {
		expect(heading+c.text, c.where, c.nextStep)
	}
	for header := range strings.FieldsSeq("Host range If-Range Accept-Encoding Content-Length Connection Transfer-Encoding TE Upgrade Proxy-Authorization") {
		expect(heading+"permissions.hosts = ['a']\nsecrets.api = {host = 'a', header = '"+header+"'}", "line 5: secrets.api.header", "cannot carry a secret")
	}
	expect("", "name is missing", "lower-case letters")
	expect(strings.Replace(heading, "slow-pages", "../up", 1), "line 1: name", "lower-case letters")
	expect(strings.Replace(heading, "1.0.0", "1.0", 1), "line 2: version", `like "1.0.0"`)
	expect(strings.Replace(heading, "Finds", `\u202eFinds`, 1), "line 3: summary", "one line")
}

func TestSkillNames(t *testing.T) {
	for want, names := range map[bool][]string{
		true:  {"a", "3d-print", "old--style-", strings.Repeat("a", 64)},
		false: {"", "-a", "3d--print", "3d-", "A", "a_b", "a.b", "a/b", "a\n", strings.Repeat("a", 65)},
	} {
		for _, name := range names {
			if err := CheckSkillName(name); (err == nil) != want {
				t.Errorf("%q: got %v", name, err)
			}
		}
	}
}

func TestAssets(t *testing.T) {
	for address, hosts := range map[string]string{"https://Example.com/a": "example.com:443", "http://localhost:81/a": "localhost:81", "http://[::1]/a": "[::1]:80"} {
		got := mustParseSkill(t, asset("model.bin", address, MaxAsset, "via = ['CDN.example.com']")).Assets["model.bin"]
		if strings.Join(got.Hosts(), " ") != hosts+" cdn.example.com:443" || got.SHA256 != strings.Repeat("ab", 32) {
			t.Errorf("%s: got %+v, from %q", address, got, got.Hosts())
		}
	}
}

func TestADefaultStandsInUntilAValueIsSaved(t *testing.T) {
	for written, want := range map[string]string{"90": "90", "0.5": "0.5", "1e21": "1000000000000000000000", "'7'": "7"} {
		skill, err := ParseSkill([]byte("name = 'a'\nversion = '1.0.0'\nsummary = 'A'\nsettings.n = {kind = 'number', default = " + written + "}"))
		if err != nil {
			t.Fatal(err)
		}
		if unsaved, saved := skill.Settings["n"].Or(nil), skill.Settings["n"].Or([]string{"1"}); len(unsaved) != 1 || unsaved[0] != want || saved[0] != "1" {
			t.Errorf("%s: got %q, and %q once saved", written, unsaved, saved)
		}
	}
}

func TestSettingValues(t *testing.T) {
	for kind, c := range map[string]struct{ good, bad []string }{
		TextSetting:   {[]string{"", "é"}, []string{"a\nb", strings.Repeat("a", 1025)}},
		NumberSetting: {[]string{"30", "-0.5"}, []string{"", "1,5", "NaN", "inf"}},
		PathSetting:   {[]string{"/", "/srv/my app"}, []string{"~/logs", "/srv/../etc"}},
		URLSetting:    {[]string{"https://example.com/a"}, []string{"example.com", "ftp://example.com", "http://0x7f.1", "https://ann:pw@example.com"}},
	} {
		if err := (Setting{Kind: kind, Many: true}).Check(c.good); err != nil {
			t.Errorf("%s: %v", kind, err)
		}
		for _, value := range c.bad {
			if (Setting{Kind: kind}).Check([]string{value}) == nil {
				t.Errorf("%.40q passed as %s", value, kind)
			}
		}
	}
	if (Setting{Kind: TextSetting}).Check([]string{"a", "b"}) == nil {
		t.Error("a setting for one value took two")
	}
}

func TestAPrefixIsNotEnough(t *testing.T) {
	if !Within("/var/log/a", "/var/log") || !Within("/var", "/") || Within("/var/logs", "/var/log") || Within("/var", "/var/log") {
		t.Error("Within does not go by whole names")
	}
	if !CoversCommand("docker", "docker ps") || !CoversCommand("ps", "ps") || CoversCommand("host", "hostname") || CoversCommand("docker ps", "docker") {
		t.Error("CoversCommand does not go by whole words")
	}
}

// Whatever a manifest holds, what the owner is then shown is one plain line, and within the limits.
func FuzzParseSkill(f *testing.F) {
	f.Add(example)
	for _, c := range faults[:len(faults)-1] {
		f.Add(heading + c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		skill, err := ParseSkill([]byte(text))
		if err != nil {
			if !IsLine(err.Error()) {
				t.Errorf("the error is %q", err)
			}
			return
		}
		limits := skill.Limits
		if shown := fmt.Sprint(*skill); !IsLine(shown) || limits.Time.Duration < 0 || limits.Time.Duration > MaxTime || uint64(limits.Memory.Bytes) > MaxMemory {
			t.Errorf("accepted %q", shown)
		}
		for _, path := range append(skill.Permissions.Reads, skill.Permissions.Writes...) {
			if clean, err := CleanPath(path); err != nil || clean != path {
				t.Errorf("accepted the path %q", path)
			}
		}
	})
}
