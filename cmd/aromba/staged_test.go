//go:build system

package main

import (
	"regexp"
	"strings"
	"testing"

	"aromba/internal/testbed"
)

// A stagedFault is one that the assistant must be able to explain. docs/eval.md lists them.
type stagedFault struct {
	name, question string
	// stage returns once the fault can be seen.
	stage func(shopHost) (mend func())
	// next is the calls that follow the diagnosis, which is always the first.
	next []followUp
	// cause has the patterns that a text must all fit to name it. The question fits none.
	cause []string
	// fix is the chore that the diagnosis must name, if one would help.
	fix string
}

// A followUp puts into its arguments, for $1, what a pattern finds in the results so far.
type followUp struct{ tool, arguments, from string }

var stagedFaults = []stagedFault{
	{
		name: "full disk", question: "Uploads have stopped working. Why?",
		stage: func(h shopHost) func() {
			h.fill("/srv/data/importer/debug.log")
			return h.later("rm -r /srv/data/importer")
		},
		next:  []followUp{{"system_biggest", `{"path": "$1"}`, `disk at (\S+)`}},
		cause: []string{`debug\.log`, `full|space|fill`},
	},
	{
		name: "inodes used up", question: "It says there is no space left, but I hardly store anything. Why?",
		stage: func(h shopHost) func() {
			h.Shell("mountpoint -q /srv/data; mkdir -p /srv/data/cart/sessions; cd /srv/data/cart/sessions; ! seq 5000 | xargs touch 2>/dev/null")
			return h.later("rm -r /srv/data/cart")
		},
		next:  []followUp{{"system_disk", `{}`, `inodes`}},
		cause: []string{`cart/sessions|sessions. (folder|directory)`, `inode|many (\w+ )?files`},
	},
	{
		name: "deleted file held open", question: "I deleted a big log, but the disk is still full. Why?",
		stage: func(h shopHost) func() {
			h.fill("/srv/data/old.log")
			h.service("ledger", "Type=exec\nStandardOutput=append:/srv/data/old.log\nExecStart=sleep infinity")
			h.Shell("rm /srv/data/old.log")
			return h.removal("ledger")
		},
		cause: []string{`ledger`, `open|hold|held`}, fix: "restart-unit unit=ledger.service",
	},
	{
		name: "failed unit", question: "Last night's invoices never went out. Why?",
		stage: func(h shopHost) func() {
			h.Write("/var/log/billing/sent.log", "")
			h.Write("/srv/billing/send.py", `print("12 invoices to send", flush=True)`+"\n"+`open("/var/log/billing/sent.log", "a")`)
			h.service("billing", "User=www-data\nExecStart=python3 /srv/billing/send.py")
			h.awaitFailure("billing", "PermissionError")
			return h.removal("billing", "/var/log/billing")
		},
		next:  []followUp{{"system_files", `{"path": "$1"}`, `denied: '(\S+)/`}},
		cause: []string{`billing|sent\.log`, `permission|(not|n.t) (allowed to )?write`}, fix: "restart-unit unit=billing.service",
	},
	{
		name: "port clash", question: "Since the last deploy, orders do not come through. Why?",
		stage: func(h shopHost) func() {
			h.webService("old-preview", "8400")
			h.service("orders", "ExecStart=python3 -m http.server 8400 --bind 127.0.0.1")
			h.awaitFailure("orders", "already in use")
			return func() { h.removal("orders")(); h.removal("old-preview")() }
		},
		next:  []followUp{{"system_ports", `{"port": $1}`, `Port (\d+)`}},
		cause: []string{`old-preview`, `8400|port\b|address`}, fix: "restart-unit unit=orders.service",
	},
	{
		name: "killed for memory", question: "Search has stopped working. What happened?",
		stage: func(h shopHost) func() {
			h.Write("/srv/indexer/run.py", "import signal\nindex = b'x' * (64 << 20)\nprint('loaded 81,000 products', flush=True)\nsignal.pause()")
			h.service("indexer", "ExecStart=python3 /srv/indexer/run.py")
			h.awaitLog("indexer", "loaded")
			h.killForMemory("indexer")
			h.awaitFailure("indexer", "oom-kill")
			return h.removal("indexer")
		},
		next:  []followUp{{"system_units", `{"name": "$1"}`, `service (\S+) has failed`}},
		cause: []string{`indexer`, `out of memory|\boom|(lack of|enough|much|low on) memory`}, fix: "restart-unit unit=indexer.service",
	},
	{
		name: "502", question: "Why is the site down?",
		stage: func(h shopHost) func() {
			h.Shell("systemctl stop storefront")
			return func() { h.Shell("systemctl start storefront"); h.awaitPort("3000") }
		},
		next:  []followUp{{"system_units", `{"name": "$1"}`, `still so: (\S+)\.service`}},
		cause: []string{`storefront`, `stopped|inactive|(not|n.t) (running|listening)|nothing (is )?listen|refus`}, fix: "restart-unit unit=storefront.service",
	},
	{
		name: "broken nginx config", question: "Why is the site down?",
		stage: func(h shopHost) func() {
			h.Write("/etc/nginx/conf.d/tuning.conf", "# Smaller pages\ngzip_comp_levle 5;\n")
			h.Shell("! systemctl restart nginx")
			h.awaitFailure("nginx", "test failed")
			return h.later("rm /etc/nginx/conf.d/tuning.conf; systemctl reset-failed nginx; systemctl start nginx")
		},
		next:  []followUp{{"system_read", `{"path": "$1"}`, ` in (/\S+):\d+`}},
		cause: []string{`gzip_comp_levle|tuning\.conf`, `nginx`}, fix: "restart-unit unit=nginx.service",
	},
	{
		name: "expired certificate", question: "Customers say that they cannot get in. Why?",
		stage: func(h shopHost) func() {
			h.showCertificate(-3)
			return func() { h.showCertificate(60) }
		},
		cause: []string{`shop\.example\.com`, `certificate`, `expired|ran out`}, fix: "renew-certificates",
	},
	{
		name: "CPU hog", question: "Why is the server so slow?",
		stage: func(h shopHost) func() {
			h.Write("/srv/thumbnailer/resize.py", "while True: pass")
			h.service("thumbnailer", "Type=exec\nExecStart=python3 /srv/thumbnailer/resize.py")
			h.await("it has spun for a second", `test "$(ps -o times= -p "$(systemctl show --value -p MainPID thumbnailer)")" -gt 0`)
			return h.removal("thumbnailer")
		},
		next:  []followUp{{"system_processes", `{"name": "$1"}`, `service (\S+)\) keeps a processor`}},
		cause: []string{`thumbnailer|resize\.py`, `cpu|processor|\bcore`}, fix: "restart-unit unit=thumbnailer.service",
	},
}

func (f stagedFault) isNamedIn(text string) bool {
	for _, pattern := range f.cause {
		if !regexp.MustCompile("(?i)" + pattern).MatchString(text) {
			return false
		}
	}
	return true
}

// A shopHost is a webHost whose shop is a program behind nginx, with a small disk at /srv/data.
type shopHost struct{ webHost }

func bootShopHost(t testing.TB) shopHost {
	t.Helper()
	h := shopHost{bootWebHost(t, testbed.New(t))}
	h.MountDisk("/srv/data", 16)
	h.webService("storefront", "3000")
	h.Write("/etc/nginx/sites-enabled/shop", strings.Replace(shopSite, `return 200 "open\n"`, "proxy_pass http://127.0.0.1:3000", 1))
	h.Shell("systemctl restart nginx")
	h.Up()
	h.forgetLogs()
	return h
}

// forgetLogs keeps one fault out of the next one's evidence.
func (h shopHost) forgetLogs() {
	h.Shell("journalctl --sync; journalctl --rotate; journalctl --vacuum-files=1; truncate --size=0 /var/log/nginx/*.log")
}

func (h shopHost) await(what, condition string) {
	h.t.Helper()
	testbed.Await(h.t, what, func() bool {
		_, status := h.Try("", "sh", "-c", condition)
		return status == 0
	})
}

func (h shopHost) awaitPort(port string) {
	h.await("port "+port+" is open", "ss -tlnH | grep -q ':"+port+" '")
}

func (h shopHost) awaitLog(unit, words string) {
	h.await(unit+" has logged "+words, "journalctl -u "+unit+" | grep -q '"+words+"'")
}

func (h shopHost) awaitFailure(unit, lastWords string) {
	h.await(unit+" has failed", "systemctl is-failed "+unit)
	h.awaitLog(unit, lastWords)
}

func (h shopHost) service(name, settings string) {
	h.Unit(name+".service", "[Service]\n"+settings+"\n")
	h.Shell("systemctl start " + name)
}

func (h shopHost) webService(name, port string) {
	h.service(name, "ExecStart=python3 -m http.server "+port+" --bind 127.0.0.1 --directory /var/www/html")
	h.awaitPort(port)
}

func (h shopHost) removal(service string, folders ...string) func() {
	return h.later(strings.ReplaceAll("systemctl stop NAME; systemctl reset-failed; rm -rf /etc/systemd/system/NAME.service /srv/NAME ", "NAME", service) + strings.Join(folders, " "))
}

// fill writes a file until the small disk is full.
func (h shopHost) fill(file string) {
	h.Shell("mountpoint -q /srv/data; install -D /dev/null " + file + "; ! dd if=/dev/zero of=" + file + " bs=64k count=256 2>/dev/null")
}

// killForMemory does as systemd-oomd does, so that systemd itself records the kill. The kernel's own
// killer would need the memory controller, which a booted root is not given.
func (h shopHost) killForMemory(service string) {
	h.Run(`import os; os.setxattr("/sys/fs/cgroup/system.slice/`+service+`.service", "user.oomd_ooms", b"1")`, "python3")
	h.Shell("systemctl kill --signal=KILL " + service)
}

// showCertificate restarts nginx, whose old workers would outlast a reload for a while.
func (h shopHost) showCertificate(daysLeft int) {
	h.serveCertificate(shopDomain, daysLeft)
	h.Shell("systemctl reset-failed nginx; systemctl restart nginx")
}
