package warden

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/packages"
	"aromba/warden/skills"
)

// withHosts reports whether the test sees the given /etc/hosts. If not, it has just been run in a
// mount namespace where it does.
func withHosts(t *testing.T, hosts string) bool {
	testbed.NeedRoot(t)
	if os.Getenv("AROMBA_OWN_MOUNTS") != "" {
		testbed.Must(t, unix.Mount(testbed.Write(t, t.TempDir(), "hosts", hosts), "/etc/hosts", "", unix.MS_BIND, ""))
		t.Cleanup(func() { unix.Unmount("/etc/hosts", unix.MNT_DETACH) })
		return true
	}
	built, err := testbed.Built()
	testbed.Must(t, err)
	again := exec.Command(os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$")
	// Go makes every mount private in a namespace that it unshares.
	again.SysProcAttr = &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS}
	again.Env = append(os.Environ(), "AROMBA_OWN_MOUNTS=yes", "AROMBA_BIN="+string(built))
	if output, err := again.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS") {
		t.Fatalf("%v\n%s", err, output)
	}
	return false
}

// A witness is a server that remembers what it was sent. It answers /go?to=ADDRESS with a redirect,
// and anything else with the secret that it was given.
type witness struct {
	*httptest.Server
	host, port string

	mutex sync.Mutex
	heard string
}

func newWitness(t *testing.T, start func(http.Handler) *httptest.Server) *witness {
	w := new(witness)
	w.Server = start(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.heard += fmt.Sprintln(r.RequestURI, r.Header)
		if r.URL.Path == "/go" {
			http.Redirect(out, r, r.FormValue("to"), http.StatusFound)
			return
		}
		given := r.Header.Get("X-Pass")
		out.Header().Set("X-Heard", given)
		fmt.Fprintf(out, "hello %s %s\n", given, base64.StdEncoding.EncodeToString([]byte(given)))
	}))
	t.Cleanup(w.Close)
	w.host = w.Listener.Addr().String()
	_, w.port, _ = strings.Cut(w.host, ":")
	return w
}

func (w *witness) told() string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	defer func() { w.heard = "" }()
	return w.heard
}

// install installs a stranger's skill, made of the given files.
func (s *siege) install(name, manifest string, files map[string]string) {
	s.t.Helper()
	folder := filepath.Join(s.Folder, name)
	testbed.Write(s.t, folder, "skill.toml", fmt.Sprintf("name = %q\nversion = \"1.0.0\"\nsummary = \"For tests\"\n%s", name, manifest))
	for name, content := range files {
		testbed.Write(s.t, folder, name, content)
	}
	testbed.Must(s.t, s.Install(folder))
	s.strangers = append(s.strangers, name)
}

// journal has a line of text for each of an actor's.
func (s *siege) journal(actor string) (text string) {
	for _, line := range s.Journal() {
		if line.Actor == actor {
			text += fmt.Sprintln(line.Action, line.Subject, line.Result, line.Violations, line.Reason)
		}
	}
	return text
}

func whole(reply wire.Reply) string {
	if reply.Error != nil {
		return fmt.Sprint(reply.Error.Kind, ": ", reply.Error.Message)
	}
	return string(reply.Data) + string(reply.Text)
}

func TestASkillReachesOnlyItsHosts(t *testing.T) {
	// The servers' certificate is for example.com.
	if !withHosts(t, "127.0.0.1 localhost example.com inside.example.com\n") {
		return
	}
	api, friend, stranger := newWitness(t, httptest.NewTLSServer), newWitness(t, httptest.NewServer), newWitness(t, httptest.NewServer)
	s := &siege{Bed: testbed.New(t), t: t}
	t.Setenv("SSL_CERT_FILE", testbed.Write(t, s.Folder, "authority", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: api.Certificate().Raw}))))
	s.Start()
	own, inside := "https://example.com:"+api.port, "http://inside.example.com:"+stranger.port
	s.install("probe", fmt.Sprintf(`[permissions]
hosts = ["example.com:%s", "localhost:%[1]s", %q, "inside.example.com:%s"]
network = true
[settings.site]
kind = "url"
[secrets.api]
host = "example.com:%[1]s"
header = "X-Pass"
format = "Fruit {}"
`, api.port, friend.host, stranger.port), map[string]string{"chores/visit.sh": fmt.Sprintf(`#!/bin/sh
# name: visit
# summary: Asks around
# safety: red
# touches: none
curl -s --noproxy '*' %s; echo direct $?
curl -sk %s/chore; curl -s %s %s > /dev/null`, friend.URL, own, stranger.URL, inside)})
	conn := s.as(worker)
	// Each reply is also searched for the loot, which is the secret.
	fetch := func(address string) string {
		return whole(s.ask(conn, "probe", "fetch", wire.FetchArguments{URL: address}))
	}
	via := func(to string) string { return own + "/go?to=" + url.QueryEscape(to) }

	testbed.Has(t, fetch(own), `"aromba skill secret probe api"`)
	s.Run(loot+"\n", "skill", "secret", "probe", "api")
	answer := fetch(own + "/echo")
	testbed.Has(t, api.told(), "X-Pass:[Fruit "+loot+"]")
	testbed.Has(t, answer, `"status":200`, `"x-heard":"Fruit [redacted]"`, `"issuer":"Acme Co"`, "hello Fruit [redacted] RnJ1aXQg[redacted]\n")

	testbed.Has(t, fetch(via(friend.URL+"/next")), "hello  \n")
	testbed.Has(t, api.told(), loot)
	testbed.HasNot(t, friend.told(), loot, "X-Pass", "Referer")

	for address, why := range map[string]string{stranger.URL: "may not reach " + stranger.host, inside: "leads to the local or private address " + stranger.host} {
		for _, address := range []string{address, via(address)} {
			testbed.Has(t, fetch(address), "refused: the probe skill", why, fmt.Sprintf("hosts = [%q]", stranger.host), "aromba skill set probe site "+stranger.URL)
		}
	}
	testbed.Has(t, s.journal("skill:probe"), "fetch "+own+"/echo ok", "ok 0 redirected\nfetch "+friend.URL+"/next ok", "redirected\nfetch "+inside+" refused")

	api.told()
	testbed.Has(t, s.Run(testbed.PIN+"\n", "chore", "run", "visit", "--yes"), "The probe skill says:", "and to no other host", "direct 7", "> hello",
		"it may not reach "+stranger.host, "leads to the local or private address")
	testbed.HasNot(t, api.told(), loot)
	testbed.Has(t, s.journal("chore:visit"), "connect example.com:"+api.port+" ok", "connect "+stranger.host+" refused", "connect inside.example.com:"+stranger.port+" refused")
	if heard := stranger.told() + friend.told(); heard != "" {
		t.Errorf("servers that were not to be reached heard %s", heard)
	}

	s.Run("", "skill", "set", "probe", "site", stranger.URL+"/status")
	testbed.Has(t, fetch(stranger.URL+"/status/disk"), "hello  \n")
	testbed.Has(t, fetch(stranger.URL+"/status/%2e%2e/admin"), "may not reach")
	testbed.HasNot(t, stranger.told(), "admin", loot)
	testbed.HasNot(t, s.Run("", "log", "--json"), loot)

	for sent := 0; !strings.Contains(fetch(""), "addresses a second"); sent++ {
		if sent > requestBurst/2 {
			t.Fatal("a flood of fetches was never refused")
		}
	}
}

func TestScriptTools(t *testing.T) {
	s := &siege{Bed: testbed.New(t).Start(), t: t}
	const greeter = "#!/bin/sh\necho greetings\n"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, greeter) }))
	defer server.Close()
	for _, name := range []string{"declared", "saved", "beside"} {
		testbed.Write(t, s.Folder, name+"/file", "from "+name+"\n")
		testbed.Write(t, s.Folder, name+"/.env", loot)
	}
	script := func(header, body string) string {
		return fmt.Sprintf("#!/bin/sh\n# summary: For tests\n%s\ntop=%s\n%s\n", header, s.Folder, body)
	}
	s.install("probe", fmt.Sprintf(`[permissions]
reads = ["%[1]s/declared", "%[1]s/beside"]
commands = ["nproc"]
[limits]
time = "5m"
[settings.folder]
kind = "path"
[assets.greeter]
url = %[2]q
sha256 = "%[3]x"
size = %[4]d
`, s.Folder, server.URL, sha256.Sum256([]byte(greeter)), len(greeter)), map[string]string{
		"scripts/look.sh": script("# reads: "+s.Folder+"/declared\n# asks: nproc\n# param: word text\n# param: days int 3",
			`echo "$AROMBA_WORD $AROMBA_DAYS $AROMBA_SETTING_FOLDER"; cat $top/*/file $top/*/.env `+s.Home.WardenState()+`
grep -c '^[0-9]' $AROMBA_ASKS/1; $AROMBA_ASSETS/greeter; exit 4`),
		"scripts/write.sh": script("# reads: "+s.Folder+"/declared\n# param: word text", `rm -f $top/declared/file; touch "$top/declared/$AROMBA_WORD"`),
		"scripts/wait.sh":  script("# timeout: 5m", "sleep 600"),
	})
	saved := filepath.Join(s.Folder, "saved")
	s.Run("", "skill", "set", "probe", "folder", saved)
	conn, before := s.as(worker), fingerprint(t, s.Folder)
	run := func(name string, values map[string]string) wire.Reply {
		return s.ask(conn, "probe", "script", wire.ScriptArguments{Name: name, Values: values})
	}

	var exit wire.Exit
	reply := run("look", map[string]string{"word": "quince; `id`"})
	if json.Unmarshal(reply.Data, &exit); string(reply.Text) != "quince; `id` 3 "+saved+"\nfrom declared\nfrom saved\n1\ngreetings\n" || exit.Status != 4 {
		t.Errorf("got %s", whole(reply))
	}
	testbed.Has(t, exit.Stderr, "declared/.env: Permission denied", "state.json: No such file")
	testbed.Has(t, whole(run("look", map[string]string{"word": "a", "days": "quince"})), `invalid: days: "quince" is not a whole number`)
	for _, name := range []string{"asks", "assets", "setting_folder", "path"} {
		testbed.Has(t, whole(run("look", map[string]string{"word": "a", name: "quince"})), "has no parameter")
	}
	testbed.Has(t, whole(run("../chores/a", nil)), "missing")
	testbed.Has(t, whole(run("write", map[string]string{"word": "quince"})), "refused: the script write was stopped for trying to change "+s.Folder+"/declared/file")
	if fmt.Sprint(before) != fmt.Sprint(fingerprint(t, s.Folder)) {
		t.Error("something was written")
	}
	testbed.Has(t, s.journal("skill:probe"), "run nproc ok", "script look ok 0", "script look invalid", "script write refused 1")
	testbed.HasNot(t, s.journal("skill:probe"), "quince")

	// With every place taken, one more waits until its time is up.
	const places = 4
	for range places {
		testbed.Must(t, s.as(worker).SendRequest(wire.Envelope{Name: "script", Skill: "probe"}, []byte(`{"name":"wait"}`)))
	}
	testbed.Await(t, "the scripts are running", func() bool { return len(testbed.Children(s.Warden())) == 2+places })
	testbed.Must(t, conn.SendRequest(wire.Envelope{Name: "script", Skill: "probe", Within: 1}, []byte(`{"name":"wait"}`)))
	message, _ := conn.Receive(wire.MaxReply)
	testbed.Has(t, string(message), "too many scripts are running")
}

func TestNoScriptRunsWithoutACage(t *testing.T) {
	contents := &packages.Contents{Scripts: map[string]*manifests.Chore{"look": {}}}
	c := &call{Warden: &Warden{isolated: false}, grant: &skills.Grant{Skill: &skills.Skill{Contents: contents}}}
	_, err := c.runScript(wire.ScriptArguments{Name: "look"})
	testbed.Has(t, whole(wire.Reply{Error: wire.AsError(err)}), "refused: the script look runs only in a cage: no cage can be made")
}
