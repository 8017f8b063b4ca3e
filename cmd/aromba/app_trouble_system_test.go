//go:build system

package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"aromba/internal/layout"
	"aromba/internal/testbed"
)

func TestSystemAppsInTrouble(t *testing.T) {
	t.Parallel()
	host := bootAppHost(t)
	for name, test := range map[string]func(appHost){
		"interrupted": appHost.endsAtCtrlC, "upload": appHost.finishesAnUpload, "worker": appHost.putsAWorkerBack,
		"secrets": appHost.hidesFormerSecrets, "rollback": appHost.givesNothingBack, "advice": appHost.saysTheNextStep,
		"long domain": appHost.servesALongDomain, "dropped domain": appHost.namesADroppedDomain,
	} {
		t.Run(name, func(t *testing.T) { test(host.For(t)) })
	}
}

func (h appHost) servesALongDomain() {
	domain := strings.Repeat(strings.Repeat("long", 15)+".", 4) + "test"
	manifest := "workdir = '/srv/long'\ndomains = ['" + domain + "']\nroutes = [{path = '/', static = 'public'}]"
	h.Write("/srv/long/public/index.html", "long")
	said, _ := h.tryApply("long", manifest)
	advised := strings.Split(said+`""`, `"`)[1]
	testbed.Has(h.t, advised, "server_names_hash_bucket_size")
	h.Run("", "sed", "-i", "/^http {/a "+advised, "/etc/nginx/nginx.conf")
	h.mustApply("long", manifest)
}

func (h appHost) namesADroppedDomain() {
	const site = "workdir = '/srv/moved'\nroutes = [{path = '/', static = 'public'}]\n"
	h.Write("/srv/moved/public/index.html", "moved")
	said, _ := h.tryApply("moved", site+"domains = ['old.test', 'new.test']")
	testbed.HasNot(h.t, said, "no longer")
	said, _ = h.tryApply("moved", site+"domains = ['new.test']")
	testbed.Has(h.t, said, "no longer served at old.test, which")
}

func (h appHost) endsAtCtrlC() {
	h.Shell("git init -q /srv/silent; git -C /srv/silent -c user.name=Ann -c user.email=ann@example.com commit -q --allow-empty -m first")
	h.Write("/root/silent.toml", "name = 'silent'\nsource = '/srv/silent'\nbuild = 'sleep 1d'\ncommand = 'true'\n")
	apply := h.Command("aromba", "app", "apply", "/root/silent.toml")
	testbed.Must(h.t, apply.Start())
	testbed.Await(h.t, "it builds", func() bool { _, status := h.Try("", "pgrep", "-u", "app-silent", "sleep"); return status == 0 })
	process, err := os.FindProcess(testbed.Children(apply.Process.Pid)[0])
	testbed.Must(h.t, err)
	testbed.Must(h.t, process.Signal(os.Interrupt))
	apply.Wait()
	testbed.Has(h.t, h.Shell("aromba app history silent"), "it was interrupted")
	h.refuses("pgrep -u app-silent")
}

// nginx gathers a body before it connects, to the port that it knew when the request began.
func (h appHost) finishesAnUpload() {
	h.writeTelling("/srv/upload", "upload")
	h.Shell(`sed -i 's/def do_GET(self):/&\n        self.rfile.read(int(self.headers.get("Content-Length", 0)))/' /srv/upload/server.py`)
	h.mustApply("upload", "workdir = '/srv/upload'\ndomains = ['upload.test']\ncommand = 'python3 server.py'")
	visitor, err := h.Dial(h.t.Context(), "", "upload.test:80")
	testbed.Must(h.t, err)
	defer visitor.Close()
	half := strings.Repeat("a", 100_000)
	fmt.Fprintf(visitor, "GET / HTTP/1.0\r\nHost: upload.test\r\nContent-Length: %d\r\n\r\n%s", 2*len(half), half)

	// The upload outlasts what a leaving worker is otherwise given.
	restart := h.Command("aromba", "app", "restart", "upload")
	testbed.Must(h.t, restart.Start())
	h.Shell("until [ $(ls /etc/systemd/system/multi-user.target.wants | grep -c aromba-app-upload) = 2 ]; do sleep 0.05; done; sleep 2.5")
	io.WriteString(visitor, half)
	answer, err := io.ReadAll(visitor)
	testbed.Must(h.t, err, restart.Wait())
	testbed.Has(h.t, string(answer), "200 OK")
}

// The change fails when nginx leads to the new web process already, and the old worker is stopped.
func (h appHost) putsAWorkerBack() {
	h.writeTelling("/srv/both", "both")
	h.Write("/srv/both/closed/index.html", "closed")
	h.Shell("chmod 700 /srv/both/closed")
	const both = "workdir = '/srv/both'\ndomains = ['both.test']\nprocesses.web.command = 'python3 server.py'\nprocesses.jobs.command = 'sleep 1d'\n"
	h.mustApply("both", both)
	end := h.load("http://both.test/")
	said, _ := h.tryApply("both", both+"env.MORE = 'yes'\nroutes = [{path = '/closed', static = 'closed'}]")
	testbed.Has(h.t, said, "nginx cannot read", "still being served")
	h.onlyAnswers(end(), "200 both")
}

func (h appHost) hidesFormerSecrets() {
	h.writeTelling("/srv/keeper", "keeper")
	h.Shell("echo quince-1234 | aromba app secret keeper PASSPHRASE")
	const keeper = "workdir = '/srv/keeper'\ncommand = 'python3 server.py'\n"
	h.mustApply("keeper", keeper)
	h.mustApply("keeper", keeper+"env.MORE = 'yes'")
	logged := h.Shell("echo medlar-5678 | aromba app secret keeper PASSPHRASE; journalctl --sync; aromba app logs keeper")
	testbed.Has(h.t, logged, "starting keeper with [redacted]")
	logged += h.Shell("aromba app remove --yes keeper; aromba app logs keeper; cat /var/lib/aromba-apps/records/keeper/*")
	testbed.HasNot(h.t, logged, "quince", "medlar")
	// It would come back with no password.
	h.refuses("aromba app rollback keeper", "no app named keeper is applied")
}

func (h appHost) givesNothingBack() {
	h.writeTelling("/srv/loose", "loose")
	const loose = "workdir = '/srv/loose'\ncommand = 'python3 server.py'\n"
	h.mustApply("loose", loose+"sandbox.level = 'none'")
	h.mustApply("loose", loose)
	said := h.Run(`{"name":"app.rollback"}`+"\t"+`{"name":"loose"}`+"\n", "runuser", "-u", layout.DashboardUser, "--", "python3", "-c", intrudersClient, layout.Installed.WardenForDashboard())
	testbed.Has(h.t, said, "with no sandbox", "at the terminal")
	testbed.Has(h.t, h.Shell("aromba app rollback loose"), "running version 1")
}

func (h appHost) saysTheNextStep() {
	h.Write("/srv/writer/dist/index.html", "deeper")
	said, _ := h.tryApply("writer", "workdir = '/srv/writer'\ncommand = 'touch data'")
	testbed.Has(h.t, said, "Permission denied", "chown -R app-writer")
	testbed.Has(h.t, h.mustApply("writer", "workdir = '/srv/writer'\ndomains = ['writer.test']"), "has no index.html")
}
