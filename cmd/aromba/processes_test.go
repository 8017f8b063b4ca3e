package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/manifests"
)

func checkWorkerIsConfined(t *testing.T, bed *testbed.Bed) {
	t.Helper()
	worker := bed.Worker()
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", worker))
	if len(threads) == 0 {
		t.Fatal("there is no Worker")
	}
	for _, thread := range threads {
		for field, want := range map[string]string{"Uid": strconv.Itoa(testbed.Owner(t, bed.Home.WorkerData())),
			"CapEff": "0000000000000000", "CapPrm": "0000000000000000", "NoNewPrivs": "1", "Seccomp": "2"} {
			if got := testbed.ProcessField(worker, "task/"+thread.Name()+"/status", field); got != want || field == "Uid" && got == "0" {
				t.Errorf("the Worker's %s is %q, want %q", field, got, want)
			}
		}
	}
	for _, kind := range []string{"net", "mnt", "pid", "ipc"} {
		ours, _ := os.Readlink("/proc/self/ns/" + kind)
		if its, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/%s", worker, kind)); its == ours {
			t.Errorf("the Worker shares our %s namespace", kind)
		}
	}
	inside := layout.Installed
	visible := append([]string{inside.WorkerConfig(), inside.WorkerData(), inside.Journal(), inside.WardenForWorker()}, layout.PublicData...)
	testbed.Must(t, fs.WalkDir(os.DirFS(fmt.Sprintf("/proc/%d/root", worker)), ".", func(path string, _ fs.DirEntry, err error) error {
		if path = filepath.Join("/", path); slices.Contains(visible, path) && path != inside.WardenForWorker() {
			if info, _ := os.Stat(fmt.Sprintf("/proc/%d/root%s", worker, path)); info.IsDir() {
				return fs.SkipDir
			}
		}
		if !slices.ContainsFunc(visible, func(shown string) bool { return manifests.Within(shown, path) }) {
			t.Fatalf("the Worker sees %s", path)
		}
		return err
	}))
	if environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", worker)); len(environment) > 0 {
		t.Errorf("the Worker has an environment: %q", environment)
	}
}

func TestStartedByRoot(t *testing.T) {
	bed := testbed.New(t)
	// Too long for a socket's address, and with characters that mean something in a URL.
	bed.Home = layout.Home(filepath.Join(string(bed.Home), strings.Repeat("long ", 20), "50%?#"))
	bed.Start()
	checkWorkerIsConfined(t, bed)
	testbed.Has(t, bed.Run("", "status"), "all hold")
	output, _ := bed.Try("", "up")
	testbed.Has(t, output, "already running in")

	worker := bed.Worker()
	bed.Stop(syscall.SIGKILL)
	testbed.Await(t, "the Worker has died with the Warden", func() bool {
		return slices.Contains([]string{"", "Z"}, testbed.ProcessField(worker, "status", "State"))
	})
}

func asOrdinaryUser(t *testing.T) *testbed.Bed {
	bed := testbed.New(t)
	bed.User = &syscall.Credential{Uid: 65534, Gid: 65534}
	testbed.Must(t, os.Mkdir(string(bed.Home), 0o700), os.Chown(string(bed.Home), 65534, 65534))
	return bed
}

func TestStartedByAnOrdinaryUser(t *testing.T) {
	bed := asOrdinaryUser(t)
	testbed.Has(t, bed.Run("/disk\n", "try"), "You stand in for root", "sudo", "% full")
	checkWorkerIsConfined(t, bed.Start())
	private := testbed.Write(t, bed.Folder, "roots.log", "marmalade")
	testbed.Must(t, os.Chmod(private, 0o600))
	bed.Run("", "skill", "set", "system", "folders", bed.Folder)
	testbed.Has(t, bed.Chat("/show "+private), "Your user may not read")
	if _, err := os.Stat(string(bed.Home) + "/var/www"); err == nil {
		t.Error("an ordinary user has got a decoy")
	}
}

func TestTryKeepsItsHomeForOtherCommands(t *testing.T) {
	bed := asOrdinaryUser(t)
	run := func(input string, arguments ...string) string {
		command := bed.Command(arguments...)
		command.Env, command.Stdin = []string{"HOME=" + string(bed.Home)}, strings.NewReader(input)
		output, _ := command.CombinedOutput()
		return string(output)
	}
	testbed.Has(t, run("", "fence"), "not running", "aromba try")
	tried := testbed.Instance{Home: bed.Home + "/.local/state/aromba", User: bed.User}
	testbed.Must(t, tried.Settle())
	testbed.Has(t, run("/fence /srv/precious\nyes\n", "try"), ".local/state/aromba", "Fenced")
	testbed.Has(t, run("", "fence"), "/srv/precious")
	testbed.Has(t, run("", "status"), "not running")

	// Whichever starts it, it lasts until the last of them is done.
	var commands sync.WaitGroup
	for range 6 {
		commands.Go(func() { testbed.Has(t, run("/disk\n/fence\n", "chat"), "% full", "/srv/precious") })
	}
	commands.Wait()
	testbed.Await(t, "it has stopped", func() bool { return strings.Contains(run("", "status"), "not running") })
}

// This is how root finds things in a container.
func TestWithoutNamespaces(t *testing.T) {
	bed := testbed.New(t)
	command := exec.Command("setpriv", "--bounding-set", "-sys_admin", "--inh-caps", "-all", bed.Command().Path, "try", "--home", string(bed.Home))
	command.Stdin = strings.NewReader("/disk\n")
	output, err := command.CombinedOutput()
	testbed.Has(t, string(output), "No cage can be made here", "% full")
	if err != nil || testbed.Owner(t, bed.Home.WorkerDatabase()) == 0 {
		t.Errorf("the Worker must still have its own user: %v", err)
	}
}

// This is how an ordinary user finds things on Ubuntu 24.04.
func TestOrdinaryUserWithoutNamespaces(t *testing.T) {
	bed := asOrdinaryUser(t)
	// The limit is set in a user namespace of the test's own, not on the machine.
	command := exec.Command("sh", "-ec", `echo 0 > /proc/sys/user/max_user_namespaces
exec setpriv --reuid 65534 --regid 65534 --clear-groups "$0" try --home "$1"`, bed.Command().Path, string(bed.Home))
	everyone := []syscall.SysProcIDMap{{Size: 65536}}
	command.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: everyone, GidMappings: everyone, GidMappingsEnableSetgroups: true}
	command.Stdin = strings.NewReader("/disk\n/run rotated-logs --dry-run\n")
	output, _ := command.CombinedOutput()
	testbed.Has(t, string(output), "No cage can be made here", "% full", "nothing is changed without one; start Aromba with sudo")
}

func TestRootRefusesAHomeThatOthersCanChange(t *testing.T) {
	bed := asOrdinaryUser(t)
	bed.User = nil
	output, status := bed.Try("", "try")
	if testbed.Has(t, output, "other users can change"); status != 1 {
		t.Errorf("it ended with %d", status)
	}
}

func TestWorkerRefusesToRunAsRoot(t *testing.T) {
	output, _ := exec.Command(testbed.New(t).Release.Worker(), "/", "0").CombinedOutput()
	testbed.Has(t, string(output), "never runs as root")
}
