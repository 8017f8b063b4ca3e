//go:build system

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/warden/state"
)

// A clinic breaks an instance, and follows the doctor's orders.
type clinic struct {
	*testbed.Bed
	t *testing.T
	// private is what no report may hold.
	private []string
	// input and flags complete a fix that needs the owner's secrets.
	input, flags string
	wait         string
}

func newClinic(t *testing.T, bed *testbed.Bed) *clinic {
	t.Parallel()
	host, _ := os.Hostname()
	bed.Home += "/marker-user"
	bed.Modules = nil // the doctor would rightly find fault with their owner
	c := &clinic{Bed: bed.Start(), t: t, private: []string{"marker", "127.0.0.1", filepath.Dir(bed.Folder)}}
	if len(host) > 8 {
		c.private = append(c.private, host)
	}
	saved, err := state.Load(bed.Home.WardenState())
	testbed.Must(t, err)
	c.private = append(c.private, saved.Decoys.Files.Tags()...)
	return c
}

// diagnose returns a check's first finding of a level, if it has one.
func diagnose(t *testing.T, output string, status int, check string, level wire.Level) (found wire.Diagnosis) {
	t.Helper()
	var checkup wire.Checkup
	if err := json.Unmarshal([]byte(output), &checkup); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if anyWrong := strings.Contains(output, `"level": "wrong"`); status != map[bool]int{true: 1}[anyWrong] {
		t.Errorf("it ended with %d:\n%s", status, output)
	}
	if at := slices.IndexFunc(checkup.Findings, func(one wire.Diagnosis) bool { return one.Check == check && one.Level == level }); at >= 0 {
		return checkup.Findings[at]
	}
	return found
}

func (c *clinic) finding(check string, level wire.Level) wire.Diagnosis {
	c.t.Helper()
	output, status := c.Try("", "doctor", "--json", "--wait", cmp.Or(c.wait, "1m"))
	testbed.HasNot(c.t, output, c.private...)
	return diagnose(c.t, output, status, check, level)
}

func (c *clinic) shell(script string) {
	c.t.Helper()
	command := c.Command()
	command.Path, command.Args, command.Stdin = "/bin/sh", []string{"sh", "-ec", script}, strings.NewReader(c.input)
	command.Env = append(command.Env, "PATH="+string(c.Release)+":"+os.Getenv("PATH"))
	if output, err := command.CombinedOutput(); err != nil {
		c.t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

// cures waits for a fault with some words, makes its fix as it is printed, and waits until the check is sound.
func (c *clinic) cures(check, words string) {
	c.t.Helper()
	var found wire.Diagnosis
	testbed.Await(c.t, "the doctor finds: "+words, func() bool {
		found = c.finding(check, wire.Wrong)
		return strings.Contains(found.Text, words)
	})
	for _, fix := range found.Fix {
		if fix == "aromba up" { // which stays in the foreground
			c.Stop(0)
			c.Start()
		} else {
			c.shell(fix + " " + c.flags)
		}
	}
	c.input, c.flags, c.wait = "", "", ""
	testbed.Await(c.t, "the fix has cleared: "+words, func() bool { return c.finding(check, wire.Sound).Text != "" })
}

func (c *clinic) isWell() {
	c.t.Helper()
	testbed.Has(c.t, c.Run("", "doctor", "--wait", "1m"), "Nothing is wrong")
}

func TestSystemDoctorOnFiles(t *testing.T) {
	c := newClinic(t, testbed.New(t))
	home := c.Home
	c.isWell()
	for _, fault := range [][3]string{
		{"chmod 755 " + home.WardenData(), "files", "with mode 755, and should be"},
		{"chown 0:0 " + home.WorkerData(), "files", "is 0:0"},
		{"chown 0 " + home.WorkerDatabase(), "files", "another owner"},
		{"chmod 644 " + home.WorkerDatabase(), "files", "mode is not 600"},
		{"chgrp 0 " + home.Journal() + "/*", "files", "another owner"},
		{"ln -s /marker " + home.WorkerConfig() + "/marker-name", "files", "holds a link"},
		{"chmod 777 " + string(home), "files", "Another user can change"},
		{"rmdir " + home.Mine(), "files", "is gone"},
		{"chmod 666 " + home.WardenForWorker(), "sockets", "with mode 666"},
		{"rm " + home.WardenForRoot(), "sockets", "is gone"},
		{"echo marker >> " + home.PolicyFile(), "integrity", "policy.toml was edited"},
		{"sed -i 's/\"start\"/\"marker\"/' " + home.Journal() + "/*", "journal", "chain is broken"},
	} {
		c.shell(fault[0])
		c.cures(fault[1], fault[2])
		if c.finding("ladder", wire.Wrong).Text != "" { // the Warden's own check has seen the edit too
			c.cures("ladder", "Cut")
		}
	}
	c.isWell()
}

func TestSystemDoctorOnAHomeThatDoesNotStart(t *testing.T) {
	c := newClinic(t, testbed.New(t))
	home, author := c.Home, shop{c.Bed, t, newKey()}
	testbed.Must(t, c.Install(author.publish(author.skill("1.0.0", ""))))
	stopped := func(script string) {
		testbed.Must(t, c.Stop(syscall.SIGTERM))
		c.shell(script)
	}
	stopped("")
	c.cures("warden", "not running")

	// It changes nothing, though the Warden's own check would set this edit aside.
	stopped(`sed -i 's/"format"/"marker": 1, &/' ` + home.WardenState())
	listing := func() string {
		output, _ := exec.Command("find", string(home), "-printf", "%p %m %U %s %C@\n").Output()
		return string(output)
	}
	if before := listing(); c.finding("integrity", wire.Wrong).Text == "" || before != listing() {
		t.Error("the doctor has missed the edit, or changed the home")
	}
	c.cures("integrity", "state.json was edited")
	c.cures("ladder", "Cut")
	c.shell("echo marker | tee -a " + home.Skills() + "/sample-*/skill.toml")
	c.cures("integrity", "The skill sample")
	if c.finding("ladder", wire.Wrong).Text != "" {
		c.cures("ladder", "Cut")
	}
	c.Run("", "panic")
	c.cures("ladder", "disarmed")

	testbed.Must(t, c.Stop(syscall.SIGTERM))
	saved, _ := state.Load(home.WardenState())
	_, err := saved.Edit(home.WardenState(), func(s *state.State) { s.Survey.At = time.Now().AddDate(0, 0, -20) })
	testbed.Must(t, err, os.Remove(saved.Decoys.Files[0].Path))
	testbed.Has(t, c.finding("scan", wire.Wrong).Text+c.finding("decoys", wire.Noted).Text, "20 days ago", "2 of 3")
	_, err = saved.Edit(home.WardenState(), func(*state.State) {})
	testbed.Must(t, err)

	c.shell("umask 077; cd " + home.WorkerConfig() + "; echo 'key = marker' > secrets.toml; chown --reference=. secrets.toml")
	c.cures("data", "secrets.toml is damaged")
	stopped("echo marker > " + home.WorkerDatabase())
	c.cures("data", "state.db is damaged")
	stopped("echo marker | tee " + home.WardenState() + " " + home.WardenState() + ".spare")
	c.cures("data", "state.json is damaged")

	// A pipe blocks whoever opens it, as a disk that hangs does.
	stopped("rm " + home.WardenState() + "; mkfifo " + home.WardenState())
	c.wait = "1s"
	testbed.Has(t, c.finding("data", wire.Wrong).Text, "did not end")
	testbed.Must(t, os.Remove(c.Release.Warden()))
	testbed.Has(t, c.finding("programs", wire.Wrong).Text, "aromba-warden is missing")
}

func TestSystemDoctorOnProcesses(t *testing.T) {
	c := newClinic(t, testbed.New(t))
	for check, process := range map[string]func() int{"worker": c.Worker, "warden": c.Warden} {
		testbed.Must(t, syscall.Kill(process(), syscall.SIGSTOP))
		c.wait = "2s"
		c.cures(check, "running, but does not answer")
	}

	// Without the lookout, and with a port that a careless parent has left open.
	testbed.Must(t, c.Stop(syscall.SIGTERM), os.Rename(c.Release.Lookout(), c.Folder+"/lookout"))
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	testbed.Must(t, err)
	defer listener.Close()
	port, _ := listener.File()
	defer port.Close()
	up := c.Command("up")
	up.ExtraFiles, up.SysProcAttr.Pdeathsig = []*os.File{port}, syscall.SIGKILL
	testbed.Must(t, up.Start())
	defer up.Wait()
	defer up.Process.Kill()
	testbed.Await(t, "it is up", func() bool { _, status := c.Try("", "status"); return status == 0 })
	testbed.Has(t, c.finding("programs", wire.Wrong).Text+c.finding("decoys", wire.Wrong).Text, "aromba-lookout is missing", "not watched")
	testbed.Must(t, os.Rename(c.Folder+"/lookout", c.Release.Lookout()))
	c.cures("ports", fmt.Sprint("TCP port ", listener.Addr().(*net.TCPAddr).Port))
	c.isWell()

	// A Warden that may make no namespaces gives its Worker none.
	testbed.Must(t, c.Stop(syscall.SIGTERM))
	weak := []string{"--bounding-set", "-sys_admin", "--inh-caps", "-all", c.Command().Path, "--home", string(c.Home)}
	bare := exec.Command("setpriv", append(weak, "up")...)
	testbed.Must(t, bare.Start())
	defer bare.Wait()
	defer bare.Process.Kill()
	output, _ := exec.Command("setpriv", append(weak, "doctor", "--json")...).Output()
	testbed.Has(t, diagnose(t, string(output), 1, "cage", wire.Wrong).Text, "No cage can be made")
	c.cures("isolation", "shares the machine's net namespace")

	// A bubblewrap that cannot mount from a handle, in this one command's sight.
	testbed.Write(t, c.Folder, "old", `#!/bin/sh
case "$*" in *--ro-bind-fd*) echo "bwrap: Unknown option --ro-bind-fd" >&2; exit 1; esac
exec `+c.Folder+`/bwrap "$@"`)
	output, _ = exec.Command("unshare", "--mount", "sh", "-c",
		`cp /usr/bin/bwrap $0 && chmod +x $0/old && mount --bind $0/old /usr/bin/bwrap && exec "$1" --home "$2" doctor --json`, c.Folder, c.Command().Path, string(c.Home)).Output()
	testbed.Has(t, diagnose(t, string(output), 1, "cage", wire.Wrong).Text, "lacks its security updates")

	// A line from the future.
	testbed.Must(t, c.Stop(syscall.SIGTERM))
	c.shell(`sed -i '$s/"time":"2/"time":"3/' ` + c.Home.Journal() + "/*")
	testbed.Has(t, c.finding("clock", wire.Wrong).Text, "in the future")
	if c.Start(); c.finding("clock", wire.Wrong).Text != "" {
		t.Error("a new line has not cleared it")
	}
}

func TestSystemDoctorOnTheChatAndTheModel(t *testing.T) {
	c := newClinic(t, testbed.New(t))
	phone, model := testbed.NewPhone(t, "marker-group").As("marker-person"), newMoody(t)
	pair := []string{"--telegram", "--telegram-url", phone.Telegram.URL, "--name", "marker-host"}
	c.private = append(c.private, phone.Telegram.Token, "aromba_test_bot", fmt.Sprint(phone.User.ID))
	phone.PairWith(c.Bed, phone.Telegram.Token, pair...)
	c.Run("", "fence", "/srv/marker.example.com")
	working := testbed.NewModel(nil)
	defer working.Close()
	model.mood.Store(&mood{503, `{"error":{"message":"marker-words"}}`})
	c.Run("marker-key-0123456789\n", "key", "--url", model.URL+"/marker", "--model", "marker-model")
	testbed.Has(t, c.finding("model", wire.Wrong).Text, "cannot be reached, or is busy")
	model.mood.Store(&mood{401, `{"error":{"message":"marker-key-0123456789 is wrong"}}`})
	c.input, c.flags = "marker-key-9876543210\n", "--url "+working.URL
	c.cures("model", "refused a test call")
	c.isWell()

	testbed.Must(t, syscall.Kill(c.Relay(), syscall.SIGSTOP))
	c.wait = "2s"
	c.cures("chat", "relay is running, but does not answer")
	c.Chat("/panic")
	c.input = "marker-key-9876543210\n"
	c.cures("model", "removed at a Cut")
	c.isWell()

	// A backup is restored while its server runs on.
	twin := testbed.New(t)
	c.Run("", "backup", "--plain", c.Folder+"/backup")
	twin.Run("", "restore", "--yes", c.Folder+"/backup")
	startUnscanned(t, twin)
	finds := func(words string) {
		testbed.Await(t, "the doctor finds: "+words, func() bool { return strings.Contains(c.finding("chat", wire.Wrong).Text, words) })
	}
	finds("the server that a backup came from")
	testbed.Must(t, twin.Stop(syscall.SIGTERM))
	phone.Telegram.Revoke()
	finds("no longer accepts")
}

func TestSystemDoctorForAnOrdinaryUser(t *testing.T) {
	c := newClinic(t, asOrdinaryUser(t))
	c.isWell()
	testbed.Has(t, c.finding("users", wire.Noted).Text+c.finding("isolation", wire.Sound).Text, "stand in for root", "user 65534")
	c.shell("chmod 400 " + c.Home.WorkerDatabase())
	c.cures("files", "mode is not 600")

	// The limit is set in a user namespace of the test's own, not on the machine.
	command := exec.Command("sh", "-ec", `echo 0 > /proc/sys/user/max_user_namespaces
doctor() { setpriv --reuid 65534 --regid 65534 --clear-groups "$0" doctor --home "$1" | grep -A1 ' cage '; }
doctor "$1"; eval "$(doctor "$1" | sed -n 's/.*\$ sudo //p')"; doctor "$1"`, c.Command().Path, string(c.Home))
	everyone := []syscall.SysProcIDMap{{Size: 65536}}
	command.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: everyone, GidMappings: everyone, GidMappingsEnableSetgroups: true}
	output, _ := command.CombinedOutput()
	testbed.Has(t, string(output), "make no user namespace", "A cage was made")

	roots := testbed.New(t).Start()
	fails(t, c.Bed, "", []string{"doctor", "--home", string(roots.Home)}, "Only root", "sudo")
	fails(t, c.Bed, "", []string{"doctor", "--home", c.Folder}, "never been started")
}

func TestSystemDoctorOnAFullDisk(t *testing.T) {
	if t.Parallel(); !testbed.OwnMounts(t) {
		return
	}
	bed := testbed.New(t)
	disk := testbed.Mount(t, "tmpfs", bed.Folder+"/disk", "tmpfs", 0, "size=64m,mode=755")
	bed.Home, bed.Modules = layout.Home(disk+"/home"), nil
	c := &clinic{Bed: bed.Start(), t: t}
	defer c.Stop(syscall.SIGTERM)
	var room unix.Statfs_t
	if testbed.Must(t, unix.Statfs(disk, &room)); int64(room.Blocks)*room.Bsize != 64<<20 {
		t.Fatal("that is not the small disk")
	}
	c.shell(fmt.Sprintf("fallocate --length %d %s/filler", int64(room.Bavail)*room.Bsize-1<<20, disk))
	c.Run("", "fence", "/srv/spends-the-reserve")
	testbed.Has(t, c.finding("space", wire.Wrong).Text, "MiB and")
	c.Run("", "backup", "--plain", c.Folder+"/backup")
	restore := []string{"restore", "--yes", c.Folder + "/backup"}
	fails(t, bed, "", append(restore, "--home", disk+"/other"), "nothing was changed", "no room")
	testbed.Must(t, os.Remove(disk+"/filler"))
	testbed.Has(t, c.finding("space", wire.Noted).Text, "A start fills it")
	c.Stop(syscall.SIGTERM)
	c.Start()
	testbed.Has(t, c.finding("space", wire.Sound).Text, "reserve for a full disk is whole")

	testbed.Must(t, c.Stop(syscall.SIGTERM))
	testbed.Mount(t, "tmpfs", c.Home.WorkerData(), "tmpfs", 0, "size=1m")
	fails(t, bed, "", restore, "nothing was changed", "on a mount of its own")
}

func TestSystemDoctorAndRestoreInAnInstall(t *testing.T) {
	root := bootBare(t)
	root.Install("")
	finding := func(check string, level wire.Level) wire.Diagnosis {
		output, status := root.Try("", "aromba", "doctor", "--json", "--wait", "1m")
		return diagnose(t, output, status, check, level)
	}
	testbed.Has(t, root.Run("", "aromba", "doctor", "--wait", "1m"), "an install", "Nothing is wrong", "ok      isolation", "ok      units", "ok      decoys")
	const loosen = "mkdir /etc/systemd/system/aromba-worker.service.d; printf '[Service]\\nPrivateNetwork=no\\n' > /etc/systemd/system/aromba-worker.service.d/open.conf"
	for _, fault := range [][3]string{
		{"systemctl stop aromba-warden", "warden", "not running"},
		{"systemctl disable aromba-warden", "units", "does not start with the server"},
		{"rm /etc/systemd/system/aromba-relay.service", "units", "is gone"},
		{loosen + "; systemctl daemon-reload; systemctl restart aromba-warden", "isolation", "net namespace"},
		{"usermod --append --groups adm aromba", "users", "not its own"},
		{"rm /opt/aromba/current/aromba-relay", "programs", "aromba-relay is missing"},
		{"echo >> /opt/aromba/current/skills/system/skill.toml", "integrity", "not what was installed"},
		{"aromba panic", "ladder", "disarmed"},
	} {
		root.Shell(fault[0])
		found := finding(fault[1], wire.Wrong)
		testbed.Has(t, found.Text, fault[2])
		// The root has no network to add packages from.
		root.Shell("cd " + testbed.Unpacked + "\n" + strings.ReplaceAll(strings.Join(found.Fix, "\n"), "install --yes", "install --yes --skip=packages"))
		if finding(fault[1], wire.Sound).Text == "" {
			t.Errorf("%q has not cleared: %s", found.Fix, found.Text)
		}
	}

	root.Shell("aromba fence /srv/first; aromba backup --plain /root/backup; aromba fence remove /srv/first")
	testbed.Has(t, root.Shell("aromba restore --yes /root/backup; aromba fence; aromba integrity; aromba scan; aromba doctor --wait 1m"),
		"Restored.", "/srv/first", "Nothing differs", "Nothing is wrong")
}
