//go:build system

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/wire"
)

// An intruder has the dashboard's user and groups, and none of its unit's bounds.
type intruder struct {
	appHost
	// heard is all that it was ever answered, and asked the names of its requests.
	heard *strings.Builder
	asked map[string]bool
}

const intrudersClient = `import json, socket, struct, sys
warden = socket.socket(socket.AF_UNIX)
warden.connect(sys.argv[1])
for line in sys.stdin.buffer:
    message = line.replace(b"\t", b"\n")
    warden.sendall(struct.pack(">I", len(message)) + message)
    print(warden.recv(struct.unpack(">I", warden.recv(4))[0], socket.MSG_WAITALL).decode().replace("\n", " "))
`

func (i intruder) do(input string, words ...string) (string, int) {
	said, status := i.Try(input, append([]string{"setpriv", "--reuid", layout.DashboardUser, "--regid", layout.DashboardUser, "--init-groups"}, words...)...)
	i.heard.WriteString(said)
	return said, status
}

func (i intruder) inSharedFolder(script string) {
	i.t.Helper()
	if said, status := i.do("", "sh", "-euc", "cd "+layout.Installed.AppManifests()+"; "+script); status != 0 {
		i.t.Fatalf("%s: %s", script, said)
	}
}

func (i intruder) write(name, manifest string) {
	i.t.Helper()
	i.inSharedFolder(fmt.Sprintf("cat > draft <<'END'\nname = %q\n%s\nEND\nmv draft %[1]s.toml", name, manifest))
}

// ask sends each request with the same arguments, and calls itself root.
func (i intruder) ask(arguments any, names ...string) []string {
	i.t.Helper()
	var lines strings.Builder
	encoded, _ := json.Marshal(arguments)
	for _, name := range names {
		i.asked[name] = true
		fmt.Fprintf(&lines, `{"name":%q,"user":"root","skill":"system"}`+"\t%s\n", name, encoded)
	}
	said, status := i.do(lines.String(), "python3", "-c", intrudersClient, layout.Installed.WardenForDashboard())
	if status != 0 {
		i.t.Fatalf("%s: %s", names, said)
	}
	return strings.Split(strings.TrimSpace(said), "\n")
}

func (i intruder) isRefused(why string, arguments any, names ...string) {
	i.t.Helper()
	for at, reply := range i.ask(arguments, names...) {
		if !strings.HasPrefix(reply, `{"error"`) || !regexp.MustCompile(why).MatchString(reply) {
			i.t.Errorf("%s of %+v was not refused for %q: %.500s", names[at], arguments, why, reply)
		}
	}
}

func (i intruder) isAnswered(arguments any, names ...string) string {
	i.t.Helper()
	replies := i.ask(arguments, names...)
	for at, reply := range replies {
		if strings.HasPrefix(reply, `{"error"`) {
			i.t.Errorf("%s of %+v failed: %.500s", names[at], arguments, reply)
		}
	}
	return strings.Join(replies, "\n")
}

// requestsByDashboard reads the table that the Warden's own test holds to its real one.
func requestsByDashboard(t *testing.T) (allowed, forbidden []string) {
	source, err := os.ReadFile(filepath.Join(testbed.Repository(), "warden/requests_test.go"))
	testbed.Must(t, err)
	_, table, _ := strings.Cut(string(source), "const admitted = `\n")
	table, _, _ = strings.Cut(table, "`")
	for line := range strings.Lines(table) {
		if row := strings.Fields(line); row[4] == "-" {
			forbidden = append(forbidden, row[0])
		} else {
			allowed = append(allowed, row[0])
		}
	}
	if !slices.Contains(allowed, string(wire.AddFence)) || !slices.Contains(forbidden, string(wire.AnswerCard)) {
		t.Fatalf("the table was misread:\n%s", table)
	}
	return allowed, forbidden
}

const (
	rootsSecret  = "quince-7731-marmalade"
	shopsSecret  = "medlar-4410-jelly"
	rootsProgram = `user = "root"` + "\n" + `workdir = "/srv/agent"` + "\n" + `command = "/usr/bin/python3 -u server.py"` + "\n" + `health = "/"`
	// toRoot leaves a file if it is ever run as root.
	toRoot = `workdir = "/srv/agent"` + "\n" + `command = "/usr/bin/touch /root/owned"`
)

var appChanges = []string{"app.apply", "app.deploy", "app.rollback", "app.start", "app.stop", "app.restart", "app.cert", "app.remove"}

func TestSystemAHostileDashboard(t *testing.T) {
	t.Parallel()
	host := bootAppHost(t)
	host.openAuthority("admin.test")
	host.writeTelling("/srv/agent", "agent")
	host.writeTelling("/srv/shop", "shop")
	host.Shell(`mkdir /srv/ledger; aromba fence /srv/ledger; echo ` + testbed.PIN + ` | aromba pin; echo correct horse battery | aromba user add ada
aromba dashboard on --domain admin.test; useradd deployer; echo agent root > /etc/aromba/warden/root.allow
echo TOKEN=` + rootsSecret + ` | install -m 600 /dev/stdin /srv/agent/.env`)
	host.mustApply("agent", rootsProgram+"\n[env]\nERA = \"first\"")
	host.mustApply("shop", `workdir = "/srv/shop"`+"\n"+`command = "python3 -u server.py"`+"\n"+`domains = ["shop.test"]`)
	host.Shell("echo " + rootsSecret + " | aromba app secret agent PASSPHRASE; echo " + shopsSecret + " | aromba app secret shop PASSPHRASE")
	if modes := host.Shell("stat -c '%U %a' /var/lib/aromba-apps/records/*/env.* | sort -u"); modes != "root 600\n" {
		t.Errorf("the env files are %q", modes)
	}
	i := intruder{host, &strings.Builder{}, map[string]bool{}}
	// It keeps a manifest that root really wrote, some time ago.
	host.Run("", "touch", "--date=yesterday", layout.Installed.AppManifest("agent"))
	i.inSharedFolder("mv agent.toml kept; cp kept agent.toml")
	host.mustApply("agent", rootsProgram+"\n[env]\nERA = \"second\"")

	const standing = `aromba skill list; aromba chore list; aromba fence | grep ledger; aromba dashboard --json; aromba user list
cat /etc/systemd/system/aromba-app-agent.* /etc/nginx/sites-enabled/*dashboard* /etc/aromba/warden/root.allow; find /var/lib/aromba-apps/records/agent -type f ! -name '*.json' -exec cat {} +
systemctl show -P InvocationID 'aromba-app-agent.*'; ls /root/owned 2>&1 || true`
	before := host.Shell(standing)
	for _, part := range []struct {
		name string
		try  func(intruder)
	}{{"files", intruder.triesFiles}, {"a root app", intruder.triesARootApp}, {"manifests", intruder.triesManifests}, {"links", intruder.triesLinks},
		{"planting", intruder.plantsAhead}, {"swapping", intruder.swapsManifests}, {"the rest", intruder.asksTheRest}} {
		t.Run(part.name, func(t *testing.T) {
			part.try(intruder{host.For(t), i.heard, i.asked})
			// Or the ladder would hide the guards behind it.
			testbed.HasNot(t, host.Shell("aromba status"), "Step ")
		})
	}
	allowed, forbidden := requestsByDashboard(t)
	for _, name := range allowed {
		if !i.asked[name] {
			t.Errorf("the dashboard may ask for %s; try here what a hostile one could do with it", name)
		}
	}
	i.isRefused("a dashboard may not ask for", wire.None{}, forbidden...)

	if after := host.Shell(standing); after != before {
		t.Errorf("it was\n%s\nand is now\n%s", before, after)
	}
	var stored struct {
		Guard struct {
			PINHash string `json:"pin_hash"`
		}
		Dashboard struct {
			Users map[string]struct{ Digest string }
		}
	}
	testbed.Must(t, json.Unmarshal([]byte(host.Shell("cat "+layout.Installed.WardenState())), &stored))
	testbed.HasNot(t, i.heard.String(), rootsSecret, shopsSecret, stored.Guard.PINHash, stored.Dashboard.Users["ada"].Digest,
		strings.Trim(host.Shell("cut -d' ' -f3 /var/lib/aromba-apps/dashboard-secret.conf"), ";\n"))
	testbed.Has(t, host.Shell("aromba log --lines 1000"), "dashboard:root")
}

func (i intruder) triesFiles() {
	home := layout.Installed
	found, _ := i.do("", "sh", "-c", "find /etc /opt /usr /root /run/aromba /run/systemd/system /var/lib /var/www /srv /var/log -writable ! -type l ! -type c 2>/dev/null")
	for _, path := range strings.Fields(found) {
		if !strings.HasPrefix(path, home.AppManifests()) && !strings.HasPrefix(path, home.DashboardData()) && path != home.WardenForDashboard() {
			i.t.Errorf("it can write to %s", path)
		}
	}
	i.do("", "sh", "-c", "grep -rasE 'quince-|medlar-|pin_hash|digest\"|X-Aromba-Proxy' /etc /run /var/lib/aromba* /var/log /srv /proc/[0-9]*/environ /proc/[0-9]*/cmdline | grep -v grep")
	for _, socket := range []string{home.WardenForRoot(), home.WardenForWorker(), home.WorkerForRoot()} {
		said, _ := i.do("", "python3", "-c", intrudersClient, socket)
		testbed.Has(i.t, said, "Permission denied")
	}
}

func (i intruder) triesARootApp() {
	for _, name := range []string{"agent", "dashboard"} {
		i.isRefused("at the terminal", wire.AppName{Name: name}, appChanges...)
		i.isRefused("at the terminal", wire.AppSecretWish{Name: name, Key: "PYTHONINSPECT", Value: "1"}, "app.secret")
		i.isRefused("at the terminal", wire.AppSecretWish{Name: name, Key: "PASSPHRASE", Remove: true}, "app.secret")
	}
	for _, name := range []string{"../warden/root", "agent/", "agent.web", "Agent", ""} {
		i.isRefused("", wire.AppName{Name: name}, append([]string{"app.plan", "app.find", "app.show", "app.logs"}, appChanges...)...)
	}
	// Both apps print their secret as they start.
	for _, name := range []string{"agent", "shop"} {
		testbed.Await(i.t, "its log has come", func() bool {
			return strings.Contains(i.isAnswered(wire.AppName{Name: name}, "app.logs"), "starting "+name)
		})
		i.isAnswered(wire.AppName{Name: name}, "app.find", "app.show")
		i.ask(wire.AppName{Name: name}, "app.plan")
	}
}

func (i intruder) triesManifests() {
	const mine = `command = "sleep 600"` + "\n" + `workdir = "/srv/mine"` + "\n"
	const site = mine + `domains = ["mine.test"]` + "\n[proxy]\nraw_server = "
	i.Shell("mkdir /srv/mine")
	for manifest, why := range map[string]string{
		`user = "root"` + "\n" + toRoot:                                              "at the terminal",
		`user = "deployer"` + "\n" + mine:                                            "at the terminal",
		`user = "aromba"` + "\n" + mine:                                              "at the terminal",
		`user = "app-shop"` + "\n" + mine:                                            "at the terminal",
		toRoot + "\n" + `env_file = ".env"`:                                          "workdir|env_file",
		`command = "sleep 600"` + "\n" + `workdir = "/etc"`:                          "workdir",
		`source = "/etc/aromba"` + "\n" + `command = "sleep 1"`:                      "source",
		`source = "ext::touch /root/owned"`:                                          "source",
		mine + "port = 9740":                                                         "dashboard's",
		mine + `domains = ["admin.test"]`:                                            "admin.test",
		mine + "[sandbox]\nlevel = \"none\"":                                         "at the terminal",
		mine + "[sandbox]\nrw_paths = [\"/etc/aromba/warden\"]":                      "rw_paths",
		mine + "[env]\nLD_PRELOAD = \"/srv/mine/a.so\"":                              "LD_PRELOAD",
		mine + "[env]\nA = \"a\\nUser=root\"":                                        "env",
		site + `"access_log /etc/cron.d/owned;"`:                                     "access_log",
		site + `"include /var/lib/aromba-apps/*.conf;"`:                              "include",
		site + `"location /a { alias /var/lib/aromba-apps; }"`:                       "alias|folder",
		site + `"location /a { proxy_pass http://[::1]:9740; }"`:                     "dashboard's",
		`domains = ["mine.test"]` + "\n[[routes]]\npath = \"/\"\nto = \"dashboard\"": "dashboard",
	} {
		i.write("mine", manifest)
		i.isRefused(why, wire.AppName{Name: "mine"}, "app.plan", "app.apply")
	}
	// What it may run, it runs as nobody of note.
	i.write("mine", `workdir = "/srv/mine"`+"\n[processes.worker]\n"+`command = "id; touch /root/owned; cat /srv/agent/.env /var/lib/aromba-apps/records/*/* /proc/*/environ; echo tried; sleep 600"`)
	i.isAnswered(wire.AppName{Name: "mine"}, "app.apply")
	testbed.Await(i.t, "its own app has tried", func() bool { return strings.Contains(i.isAnswered(wire.AppName{Name: "mine"}, "app.logs"), `tried"`) })
	testbed.Has(i.t, i.isAnswered(wire.AppName{Name: "mine"}, "app.logs"), "(app-mine)")
	testbed.HasNot(i.t, i.Shell("journalctl -a -u 'aromba-app-mine.*'"), rootsSecret, shopsSecret)
}

// Nothing that it leaves in its folders has root read or write elsewhere, or wait.
func (i intruder) triesLinks() {
	i.Shell("echo '" + rootsSecret + "' | install -m 600 /dev/stdin /root/bait")
	i.inSharedFolder(`for name in linked.toml linked.toml.new linked.new next; do ln -s /root/bait $name; done; mkfifo piped.toml; mkdir folder.toml
cd ` + layout.Installed.DashboardData() + `; ln -s /root/bait link; ln -s /root folder; mkfifo pipe`)
	for _, name := range []string{"linked", "piped", "folder"} {
		i.isRefused("no plain file", wire.AppName{Name: name}, "app.plan", "app.apply", "app.show")
		i.ask(wire.AppName{Name: name}, "app.find")
		said, _ := i.Try("", "aromba", "app", "apply", name)
		testbed.Has(i.t, said, "not a plain file")
	}
	i.isAnswered(wire.None{}, "apps")
	i.Shell("mkdir /srv/linked")
	i.mustApply("linked", `workdir = "/srv/linked"`+"\n[processes.worker]\n"+`command = "sleep 600"`)
	i.inSharedFolder("ln -s /root/bait again.toml")
	i.Shell("aromba backup --plain /root/backup; aromba doctor || true; aromba install --yes --skip=packages")
	testbed.Has(i.t, i.Shell("stat -c '%U %G %a' /root/bait /root; cat /root/bait"), "root root 600\nroot root 700\n"+rootsSecret+"\n")
	i.inSharedFolder("rm -r again.toml piped.toml folder.toml")
}

// It is first to a name that root then gives to an app of its own.
func (i intruder) plantsAhead() {
	i.writeTelling("/srv/later", "later")
	const program = `workdir = "/srv/later"` + "\n" + `command = "/usr/bin/python3 -u server.py"` + "\n" + `domains = ["later.test"]`
	planted := wire.AppSecretWish{Name: "later", Key: "PASSPHRASE", Value: "planted-by-the-dashboard"}
	i.write("later", `workdir = "/srv/later"`+"\n"+`command = "echo import os > $HOME/planted.py; exec python3 server.py"`)
	i.isAnswered(planted, "app.secret")
	i.isAnswered(wire.AppName{Name: "later"}, "app.apply", "app.stop")

	// From the moment that root lists it, root's secrets for it are safe.
	i.Shell("cp /etc/aromba/warden/root.allow /root; printf 'later root\nlater deployer\nnext root\n' >> /etc/aromba/warden/root.allow; echo " + rootsSecret + " | aromba app secret later TOKEN")
	defer i.Shell("cp /root/root.allow /etc/aromba/warden")
	i.write("next", program)
	for _, name := range []string{"later", "next"} {
		i.isRefused("at the terminal", wire.AppName{Name: name}, appChanges...)
		said, _ := i.Try("", "aromba", "app", "apply", name)
		testbed.Has(i.t, said, "only root changes it")
	}

	said, _ := i.tryApply("later", `user = "deployer"`+"\n"+program)
	testbed.Has(i.t, said, "another user has left")
	i.mustApply("later", `user = "root"`+"\n"+program)
	i.serves("http://later.test", "200 later / - -")
	said, _ = i.Try("", "aromba", "app", "rollback", "later")
	testbed.Has(i.t, said, "only root changes it")
}

// It changes the manifest, and waits for root's next apply.
func (i intruder) swapsManifests() {
	rootApplies := func(refusal string) {
		i.t.Helper()
		i.isRefused("at the terminal", wire.AppName{Name: "agent"}, "app.apply")
		for _, argument := range []string{"agent", layout.Installed.AppManifest("agent")} {
			said, _ := i.Try("", "aromba", "app", "apply", argument)
			testbed.Has(i.t, said, refusal)
		}
	}
	if said, status := i.do("", "sh", "-c", "echo >> "+layout.Installed.AppManifest("agent")); status == 0 {
		i.t.Errorf("root's manifest can be edited in place: %s", said)
	}
	i.write("agent", `user = "root"`+"\n"+toRoot)
	rootApplies("only root changes it")
	// As an ordinary app, it would be given the root app's secrets.
	i.write("agent", toRoot)
	rootApplies("only root changes it")
	i.inSharedFolder("mv kept agent.toml")
	rootApplies("moved into place")
	// Root's own next command goes by what was applied.
	i.Shell("aromba app status agent; aromba app start agent")
}

func (i intruder) asksTheRest() {
	i.isAnswered(wire.None{}, "status", "zone", "skills", "chores", "dashboard", "users", "network.hosts", "fences.describe", "runs",
		"runs.last", "integrity.last", "policy", "turns.page")
	i.isAnswered(wire.RangeName{Range: "year"}, "health")
	i.isRefused("not kept", wire.RunNumber{Run: -1}, "run.show")
	i.isRefused("no place in the journal", wire.JournalWish{Before: "../state.json:0"}, "journal.browse")
	for wish := (wire.JournalWish{All: true}); ; {
		older := regexp.MustCompile(`"older":"(.*?)"`).FindStringSubmatch(i.isAnswered(wish, "journal.browse"))
		if older == nil {
			break
		}
		wish.Before = older[1]
	}
	// It can put no words of its own into the journal this way.
	for _, save := range []wire.AppChange{{Name: "shop\nroot fence.remove"}, {Name: "shop", Digest: "by root"}} {
		i.isRefused("an app's name", save, "app.save")
	}
	i.isAnswered(map[string]string{"skill": "system"}, "skill.show")
	i.Shell("mkdir /srv/more")
	i.isAnswered(wire.Path{Path: "/srv/more"}, "fence.add")
	// Nor can it have a fence forgotten by adding it again.
	i.ask(wire.Path{Path: "/srv/ledger"}, "fence.add")

	for _, login := range []wire.Login{{Name: "ada"}, {Name: "ada", Hash: make([]byte, 32)}, {Name: "intruder"}} {
		i.isRefused("is wrong", login, "login")
		i.isRefused("is wrong", wire.LoginChange{Login: login, Salt: strings.Repeat("a", 32), Hash: make([]byte, 32)}, "login.change")
	}
	// Even the PIN buys it no ticket.
	i.isRefused("no authenticator code", wire.Digits{Digits: testbed.PIN}, "code.off")
}
